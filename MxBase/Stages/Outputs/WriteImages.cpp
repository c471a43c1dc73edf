#include <map>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Media/Read/StillImage.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/Results/OutputPath.h"
#include "MxBase/Pipeline/Sources/FileNames.h"
#include "MxBase/Stages/Builtins.h"

namespace MxBase {
namespace {

class WriteImages final : public Stage {
 public:
  explicit WriteImages(const StageSetup& setup)
      : path_(setup.Output({"frame", "stem"})),
        ending_(Lowercase(std::filesystem::path(path_.Typed()).extension().string())),
        quality_(setup.keys.Int("quality")) {
    if (!IsImageName(path_.Typed()) || ending_ == ".jfif" || ending_ == ".pbm" || ending_ == ".pgm") {
      setup.Refuse("path", fmt::format("'{}' must end in .jpg, .png, .webp, .bmp, .tif or .ppm", path_.Typed()));
    }
  }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    // Stems need only differ within what the rest of the path leaves alike.
    std::map<std::string, std::vector<std::string>> filesOfScope;
    for (const SourceSpec* source : sources) {
      std::vector<std::string>& files = filesOfScope[ScopeOf(source->name)];
      files.insert(files.end(), source->files.begin(), source->files.end());
    }
    for (const auto& [scope, files] : filesOfScope) {
      const std::vector<std::string> stems = DistinctNames(files);
      const std::scoped_lock lock(stemsMutex_);
      for (size_t i = 0; i < files.size(); ++i) stems_.emplace(std::pair(scope, files[i]), stems[i]);
    }
    for (const SourceSpec* source : sources) Claim(*source);
  }

  void Process(Frame& frame, StageContext& context) override {
    if (path_.IsPaused()) return;
    const Image picture = OnHost(ToBgr(frame.picture, plans_, context.GetStream()), context.GetStream());
    context.Offload([this, path = PathOf(frame.source, frame.frame.value_or(0), frame.file),
                     bytes = EncodeImage(picture, ending_, quality_)] {
      OutputFile file(path_.FreshPath(path), OutputFile::Mode::Replace);
      file.Write(bytes);
      file.Close();
    });
  }

 private:
  std::string ScopeOf(const std::string& source) const { return path_.Uses("source") ? source : ""; }

  std::filesystem::path PathOf(const std::string& source, int64_t frame, const std::string& file) const {
    const std::scoped_lock lock(stemsMutex_);
    const auto stem = stems_.find({ScopeOf(source), file});
    return path_.Resolve({source, frame, stem != stems_.end() ? stem->second : source});
  }

  void Claim(const SourceSpec& source) const {
    const bool stills = source.kind == SourceSpec::Kind::Images;
    if (!path_.Uses("frame") && !(stills && (path_.Uses("stem") || source.files.size() == 1))) {
      Fail(ErrorCode::InvalidArgument, "each frame of '{}' would overwrite the last: put {{frame}}{} in the path '{}'",
           source.name, stills ? " or {stem}" : "", path_.Typed());
    }
    // A video's length is not known yet. Its first frame stands for all, and each file is checked again as it is
    // opened.
    for (size_t i = 0; i < (stills ? source.files.size() : 1); ++i) {
      path_.Claim(PathOf(source.name, static_cast<int64_t>(i), source.files.empty() ? "" : source.files[i]),
                  source.name);
    }
  }

  OutputPath& path_;
  std::string ending_;
  int quality_;
  mutable std::mutex stemsMutex_;  // Admit may come during the run.
  std::map<std::pair<std::string, std::string>, std::string> stems_;
  PlanCache plans_;
};

}  // namespace

StageType WriteImagesStageType() {
  return {{"write_images",
           "Writes each picture to a file of its own, in the format that the ending names.",
           {OutputPath::PathParam("It may hold {source}, {stem} (the input's name without its ending), and {frame} or, "
                                  "padded, {frame:06}.")
                .Default("{source}/{frame:06}.jpg"),
            OutputPath::IfExistsParam("keeps the old file and writes one such as 000007.2.jpg"),
            Param("quality", Param::Type::Int, "For JPEG and WebP.").Range(1, 100).Default(90)}},
          {.needsPixels = true, .showsPixels = true, .writes = Traits::Writes::FilePerSource},
          &Create<WriteImages>};
}

}  // namespace MxBase

#include "MxBase/Pipeline/TextOutput.h"

#include "MxBase/Core/Files.h"
#include "MxBase/Pipeline/Results/OutputPath.h"

namespace MxBase {
namespace {

struct OpenFile {
  std::shared_ptr<std::optional<OutputFile>> file = std::make_shared<std::optional<OutputFile>>();
};

}  // namespace

StageType TextOutput::Declare(StageType type, const std::string& defaultPath) {
  type.schema.params.push_back(
      OutputPath::PathParam("With several sources it must hold {source}. `-` is standard output.")
          .Default(defaultPath));
  type.schema.params.push_back(OutputPath::IfExistsParam("starts a new file, since frame numbers start again"));
  type.traits.order = std::max(type.traits.order, Traits::Order::PerSource);
  type.traits.writes = Traits::Writes::FilePerSource;
  return type;
}

TextOutput::TextOutput(const StageSetup& setup) : path_(setup.Output().OneForEachSource()) {}

void TextOutput::Write(std::string text, StageContext& context) const {
  if (path_.IsPaused(DiskWatch::Room::Last)) return;
  context.Offload([&path = path_, file = context.SourceState<OpenFile>().file, source = context.GetSource().name,
                   live = context.GetSource().live, text = std::move(text)] {
    if (!*file && path.Typed() == "-") file->emplace(OutputFile::StandardOutput());
    if (!*file) file->emplace(path.FreshPath(path.Resolve({source})), OutputFile::Mode::Replace);
    (*file)->FollowPath(!live);
    (*file)->Write(text);
  });
}

void TextOutput::Close(StageContext& context) {
  context.Offload([file = context.SourceState<OpenFile>().file] {
    if (*file) (*file)->Close();
  });
}

}  // namespace MxBase

#include <map>

#include "MxBase/Core/Files.h"
#include "MxBase/Stages/Builtins.h"
#include "MxBase/Stages/OutputPath.h"

namespace MxBase {
namespace {

class WriteJsonl final : public Stage {
 public:
  explicit WriteJsonl(const StageSetup& setup) : path_(setup) {}

  Order GetOrder() const override { return Order::PerSource; }
  bool IsOutput() const override { return true; }
  std::vector<std::string> Describe(FrameShape&) override { return {"writes " + path_.Typed()}; }

  void Prepare(const RunSetup& setup) override { path_.Prepare(setup); }

  void Admit(const std::vector<const SourceSpec*>& sources) override {
    if (ToStandardOutput()) return;
    for (const SourceSpec* source : sources) path_.Claim(path_.Resolve({source->name}), KeyOf(source->name));
  }

  void Process(Frame& frame, StageContext& context) override { OnEvents(frame, context); }

  void OnEvents(const Result& result, StageContext& context) override {
    context.Offload([this, source = result.source, line = ToJson(result) + '\n'] { FileOf(source).Write(line); });
  }

  void OnSourceEnd(StageContext& context) override {
    if (!path_.Uses("source")) return;
    context.Offload([this, source = context.GetSource().name] {
      if (auto entry = files_.extract(source)) entry.mapped().Close();
    });
  }

  void Finish() override {
    for (auto& [key, file] : files_) file.Close();
  }

 private:
  bool ToStandardOutput() const { return path_.Typed() == "-"; }
  std::string KeyOf(const std::string& source) const { return path_.Uses("source") ? source : ""; }

  // A file is opened at its first line, so a run whose sources all fail leaves earlier results alone.
  OutputFile& FileOf(const std::string& source) {
    const std::string key = KeyOf(source);
    if (const auto found = files_.find(key); found != files_.end()) return found->second;
    if (ToStandardOutput()) return files_.emplace(key, OutputFile::StandardOutput()).first->second;
    const std::filesystem::path path = path_.Resolve({source});
    path_.CheckOpening(path);
    const bool append = path_.Policy() == OutputPath::IfExists::Append;
    return files_.emplace(key, OutputFile(path, append ? OutputFile::Mode::Append : OutputFile::Mode::Replace))
        .first->second;
  }

  OutputPath path_;
  std::map<std::string, OutputFile> files_;  // Only offloaded work touches it.
};

}  // namespace

StageType WriteJsonlStageType() {
  return {{"write_jsonl",
           "Writes a line of JSON for each frame.",
           {OutputPath::PathParam("It may hold {source}. `-` is standard output.").Default("results.jsonl"),
            OutputPath::IfExistsParam("adds lines at the end")}},
          &Create<WriteJsonl>};
}

}  // namespace MxBase

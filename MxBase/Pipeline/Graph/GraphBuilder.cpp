#include "MxBase/Pipeline/Graph/GraphBuilder.h"

#include <algorithm>
#include <map>
#include <set>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"
#include "MxBase/Core/Yaml.h"
#include "MxBase/Pipeline/Graph/StageCatalog.h"

namespace MxBase {
namespace {

using Kind = ConfigNode::Kind;

ConfigNode Scalar(std::string text, const Location& where) {
  return {.kind = Kind::Scalar, .where = where, .text = std::move(text)};
}

std::vector<std::string> NamesOf(const ConfigNode& stages) {
  std::vector<std::string> names;
  names.reserve(stages.children.size());
  for (const ConfigNode& stage : stages.children) names.push_back(stage.TextOf("name"));
  return names;
}

void NameStages(ConfigNode& stages, Diagnostics& diagnostics) {
  std::set<std::string> taken;
  for (const ConfigNode& stage : stages.children) {
    const std::string name = stage.TextOf("name");
    if (!name.empty() && !taken.insert(name).second) {
      diagnostics.Add(stage.Where("name"), fmt::format("duplicate stage name '{}'", name));
    }
  }
  for (ConfigNode& stage : stages.children) {
    if (stage.kind != Kind::Map || !stage.TextOf("name").empty()) continue;
    const std::string type = stage.TextOf("type");
    std::string name = type;
    for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}_{}", type, number);
    stage.Set("name", Scalar(name, stage.where));
  }
}

std::vector<Param> KeysOf(const StageType& type, const ConfigNode& stage) {
  std::vector<Param> keys = CommonStageSchema().params;
  std::ranges::copy(type.schema.params, std::back_inserter(keys));
  if (type.furtherKeys && stage.Find(type.schema.params.at(0).name) != nullptr)
    std::ranges::move(type.furtherKeys(stage.TextOf(type.schema.params[0].name)), std::back_inserter(keys));
  return keys;
}

void DropRetiredKeys(const StageType& type, ConfigNode& stage) {
  std::erase_if(stage.children, [&](const ConfigNode& key) {
    if (std::ranges::count(type.retiredKeys, key.key) == 0) return false;
    Log(LogLevel::Warning, "{}: {} needs no '{}' any more; delete it", key.where.ToString(), type.schema.name, key.key);
    return true;
  });
}

// Whether the key holds several values. It is found by its stage's type, since a text may begin with a bracket too.
bool IsCompound(const ConfigNode& stage, const std::string& key, const std::vector<StageType>& types) {
  std::vector<Param> params;
  try {
    params = KeysOf(FindStageType(stage.TextOf("type"), types), stage);
  } catch (const Error&) {
    return true;  // Building the stage reports it.
  }
  const auto param = std::ranges::find(params, key, &Param::name);
  return param == params.end() || param->type != Param::Type::Text || param->byName;
}

void ApplyOverride(ConfigNode& stages, const std::string& text, const std::vector<StageType>& types,
                   Diagnostics& diagnostics) {
  const size_t equals = text.find('=');
  const size_t dot = text.rfind('.', equals);
  const Location where{"--set " + text.substr(0, equals)};
  if (equals == std::string::npos || dot == std::string::npos)
    return diagnostics.Add(where, "expected STAGE.KEY=VALUE");
  const std::vector<std::string> names = NamesOf(stages);
  const auto found = std::ranges::find(names, text.substr(0, dot));
  if (found == names.end()) return diagnostics.Add(where, UnknownName("stage", text.substr(0, dot), names));

  // Only lists and maps are read as YAML, so that a path such as {source}.mp4 needs no quotes.
  ConfigNode& stage = stages.children[found - names.begin()];
  const std::string key = text.substr(dot + 1, equals - dot - 1);
  const std::string typed = text.substr(equals + 1);
  const bool isYaml = typed.find_first_of("[{") == 0 && IsCompound(stage, key, types);
  ConfigNode value = isYaml ? ParseYaml(typed, where.file, diagnostics) : Scalar(typed, where);
  value.where = where;
  stage.Set(key, std::move(value));
}

class Builder {
 public:
  Builder(const ConfigNode& stages, const std::vector<SourceSpec>& sources, const Surroundings& surroundings,
          Diagnostics& diagnostics)
      : stages_(stages), names_(NamesOf(stages)), surroundings_(surroundings), diagnostics_(diagnostics) {
    for (const SourceSpec& source : sources) {
      sourceNames_.insert({source.name, source.group});
      if (!surroundings.sourcesReplaced || !source.group.empty()) continue;
      unnamedInput_ = unnamedInput_.empty() ? WithoutPasswords(source.uri) : "URI";
    }
    sourceNames_.erase("");
  }

  Graph Build() {
    for (const ConfigNode& stage : stages_.children) {
      Add(stage);
      lastNodeOf_[stage.TextOf("name")] = graph_.size() - 1;
    }
    return std::move(graph_);
  }

 private:
  void Add(ConfigNode stage) {
    const size_t mistakesBefore = diagnostics_.Count();
    Schema schema;
    const StageType* type = ReadType(stage, schema);
    if (type != nullptr) DropRetiredKeys(*type, stage);
    const Params keys = type != nullptr ? ReadParams(stage, schema, diagnostics_) : Params();
    const bool keysAreGood = diagnostics_.Count() == mistakesBefore;
    Node node{stage.TextOf("name"), stage.TextOf("type"), stage.where, ReadInputs(stage, keys),
              ReadSources(stage, keys)};
    if (type == nullptr) return graph_.push_back(std::move(node));
    if (node.type == DecoderType().schema.name && (!graph_.empty() || !node.sources.empty()))
      diagnostics_.Add(stage.where,
                       fmt::format("'{}' can only be the first stage, and acts on every source", node.type));
    if (type->traits.makesSource && !sourceNames_.empty()) sourceNames_.insert(node.name);

    StageSetup setup{node.name,  keys,         surroundings_.device, surroundings_.outputFolder,
                     stage,      diagnostics_, surroundings_.models, surroundings_.fileFolder,
                     node.output};
    for (const Param& key : schema.params) {
      if (key.isPath && keys.Has(key.name))
        setup.keys.Set(key.name, ResolvePath(setup.BaseFolderOf(key.name), keys.Text(key.name)).string());
    }
    std::vector<StagePart> parts = Create(*type, setup, keysAreGood);
    if (parts.empty()) parts.push_back({"", type->traits, nullptr});
    for (const auto trait : {&Traits::needsPixels, &Traits::needsTracks, &Traits::showsPixels})
      parts.front().traits.*trait |= type->traits.*trait;
    size_t laterParts = parts.size();
    for (StagePart& part : parts) {
      if (part.traits.showsPixels && keys.Has("unredacted")) part.traits.showsPixels = !keys.Flag("unredacted");
      Node& added = graph_.emplace_back(Node{node.name,
                                             node.type,
                                             node.where,
                                             node.inputs,
                                             node.sources,
                                             {part.traits},
                                             node.output,
                                             std::move(part.stage)});
      if (!part.name.empty()) added.name += "." + part.name;
      added.foreign = !type->builtIn;
      added.laterParts = --laterParts;
      node.inputs = {graph_.size() - 1};
    }
  }

  const StageType* ReadType(const ConfigNode& stage, Schema& schema) {
    if (stage.TextOf("type").empty()) {
      std::string hint;
      for (const ConfigNode& child : stage.children) {
        const std::string guess = UnknownName("stage key", child.key, {"type"});
        if (child.key != "name" && child.key != "type" && guess.ends_with('?')) hint = "; " + guess;
      }
      diagnostics_.Add(stage.where, "a stage needs a 'type', one of those that 'mxpipe stages' lists" + hint);
      return nullptr;
    }
    const StageType* type = nullptr;
    if (!diagnostics_.Attempt(stage.Where("type"),
                              [&] { type = &FindStageType(stage.TextOf("type"), surroundings_.types); }))
      return nullptr;
    const Location& where = type->furtherKeys ? stage.Where(type->schema.params.at(0).name) : stage.where;
    return diagnostics_.Attempt(where, [&] { schema = {type->schema.name, "", KeysOf(*type, stage)}; }) ? type
                                                                                                        : nullptr;
  }

  // A stage with a wrong key is still built, from the defaults, since that may bring further mistakes to light.
  std::vector<StagePart> Create(const StageType& type, const StageSetup& setup, bool keysAreGood) {
    const auto missing = [&](const Param& param) { return param.required && !setup.keys.Has(param.name); };
    if (std::ranges::any_of(type.schema.params, missing)) return {};
    const size_t mistakesBefore = diagnostics_.Count();
    std::vector<StagePart> parts;
    try {
      if (type.expand) parts = type.expand(setup);
      if (type.create) parts.push_back({"", type.traits, type.create(setup)});
      if (diagnostics_.Count() == mistakesBefore &&
          (parts.empty() || std::ranges::any_of(parts, [](const StagePart& part) { return !part.stage; })))
        Fail(ErrorCode::InvalidArgument, "the type '{}' made no stage", type.schema.name);
    } catch (...) {
      if (keysAreGood) diagnostics_.AddCurrentError(setup.node.where);
    }
    if (!keysAreGood || diagnostics_.Count() != mistakesBefore) parts.clear();
    return parts;
  }

  std::vector<size_t> ReadInputs(const ConfigNode& stage, const Params& keys) {
    std::vector<size_t> inputs;
    for (const std::string& name : keys.Has("input") ? keys.Texts("input") : Value::Texts()) {
      if (const auto found = lastNodeOf_.find(name); found != lastNodeOf_.end()) {
        if (std::ranges::find(inputs, found->second) == inputs.end()) inputs.push_back(found->second);
      } else if (std::ranges::find(names_, name) != names_.end()) {
        diagnostics_.Add(stage.Where("input"),
                         fmt::format("the input '{}' is not an earlier stage, which could make a cycle", name));
      } else {
        diagnostics_.Add(stage.Where("input"), UnknownName("input stage", name, names_));
      }
    }
    if (inputs.empty() && !graph_.empty()) inputs.push_back(graph_.size() - 1);
    return inputs;
  }

  std::vector<std::string> ReadSources(const ConfigNode& stage, const Params& keys) {
    if (!keys.Has("sources")) return {};
    for (const std::string& name : keys.Texts("sources")) {
      // With no sources at all, they are still to come from the command line or from the application.
      if (sourceNames_.empty() || sourceNames_.contains(name)) continue;
      std::string message = UnknownName("source", name, {sourceNames_.begin(), sourceNames_.end()});
      if (!unnamedInput_.empty()) message += fmt::format(" (to name an input, write -i {}={})", name, unnamedInput_);
      diagnostics_.Add(stage.Where("sources"), message);
    }
    return keys.Texts("sources");
  }

  const ConfigNode& stages_;
  std::vector<std::string> names_;
  std::set<std::string> sourceNames_;
  std::string unnamedInput_;  ///< What `-i` gave with no name, or a placeholder if there are several.
  const Surroundings& surroundings_;
  Diagnostics& diagnostics_;
  std::map<std::string, size_t> lastNodeOf_;
  Graph graph_;
};

}  // namespace

const Schema& CommonStageSchema() {
  using enum Param::Type;
  static const Schema schema{
      "stage",
      "Keys that every stage takes.",
      {Param("type", Text, "What the stage does.").Required(),
       Param("name", Text, "By default its type, then `type_2`, `type_3` and so on."),
       Param("input", Texts,
             "The earlier stages that feed it; by default the one before. The picture is the first one's.")
           .Items(1, Limits::kStages),
       Param("sources", Texts, "The sources that it acts on. It passes the others through.")}};
  return schema;
}

void CompleteStageList(ConfigNode& stages, const std::vector<std::string>& overrides,
                       const std::vector<StageType>& types, Diagnostics& diagnostics) {
  if (stages.kind != Kind::List || stages.children.size() > Limits::kStages) {
    diagnostics.Add(stages.where, fmt::format("'stages' must be a list of at most {} stages", Limits::kStages));
    stages.children.clear();
  }
  const std::string& decoder = DecoderType().schema.name;
  if (stages.children.empty() || stages.children.front().TextOf("type") != decoder) {
    ConfigNode decode{.kind = Kind::Map, .where = stages.where};
    decode.Set("type", Scalar(decoder, stages.where));
    stages.children.insert(stages.children.begin(), std::move(decode));
  }
  NameStages(stages, diagnostics);
  for (const std::string& text : overrides) ApplyOverride(stages, text, types, diagnostics);
}

Graph BuildGraph(const ConfigNode& stages, const std::vector<SourceSpec>& sources, const Surroundings& surroundings,
                 Diagnostics& diagnostics) {
  return Builder(stages, sources, surroundings, diagnostics).Build();
}

}  // namespace MxBase

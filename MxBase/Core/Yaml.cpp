#include "MxBase/Core/Yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Text.h"

namespace MxBase {
namespace {

using Kind = ConfigNode::Kind;

constexpr std::string_view kNoBreakSpace = "\u00A0";

// What a web page or a word processor leaves in unquoted text. It looks right, and YAML takes it for part of the text.
const char* PastingMistake(std::string_view text) {
  if (text.starts_with("```")) return "remove the ``` lines around the YAML";
  if (text.starts_with("\u201C") || text.starts_with("\u2018")) return "replace the curly quotes with straight ones";
  if (text.starts_with(kNoBreakSpace) || text.ends_with(kNoBreakSpace) ||
      text.find(":\u00A0") != std::string_view::npos) {
    return "replace the no-break space with a plain one";
  }
  return nullptr;
}

// yaml-cpp's own tree accepts duplicate keys and cyclic aliases, so ours is built from its parser's events.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string file, Diagnostics& diagnostics) : file_(std::move(file)), diagnostics_(diagnostics) {
    root_.where = {file_, 1, 1};
  }

  ConfigNode TakeRoot() { return std::move(root_); }

  Location At(const YAML::Mark& mark) const {
    return {file_, std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
  }

  [[noreturn]] void Refuse(const Location& where, const std::string& message) const {
    Fail(ErrorCode::Config, "{}: {}", where.ToString(), message);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser finds one empty document after another, and never moves on.
    if (std::exchange(documentStart_, mark.pos) == mark.pos) Refuse(At(mark), "not valid YAML: unexpected character");
  }

  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { Add(Make(Kind::Null, mark), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    ConfigNode node = Make(Kind::Scalar, mark);
    if (text.find('\0') != std::string::npos) Refuse(node.where, "text holds a NUL character");
    if (!IsUtf8(text)) Refuse(node.where, "this is not UTF-8 text; save the file as UTF-8");
    const bool quoted = tag == "!";
    // YAML takes a first word with '!' for a tag, and leaves it out of the text.
    if (!quoted && tag.starts_with('!')) Refuse(node.where, "put text that starts with '!' in quotes");
    if (const char* mistake = quoted ? nullptr : PastingMistake(text)) Refuse(node.where, mistake);
    node.text = text;
    Add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse(At(mark), "this alias is inside the value that it refers to");
    Charge(found->second, open_.size(), At(mark));
    Add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open_.push_back({Make(Kind::List, mark), anchor});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open_.push_back({Make(Kind::Map, mark), anchor});
  }

  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Collection {
    ConfigNode node;
    YAML::anchor_t anchor;
    std::optional<ConfigNode> pendingKey{};
    std::set<std::string> keys{};
    std::vector<ConfigNode> inherited{};
  };

  ConfigNode Make(Kind kind, const YAML::Mark& mark) {
    ConfigNode node{.kind = kind, .where = At(mark)};
    Charge(node, open_.size(), node.where);
    return node;
  }

  void Charge(const ConfigNode& node, size_t depth, const Location& where) {
    if (depth > Limits::kYamlDepth) Refuse(where, fmt::format("nested deeper than {} levels", Limits::kYamlDepth));
    bytes_ += node.text.size() + node.key.size();
    if (++nodes_ > Limits::kYamlNodes || bytes_ > Limits::kYamlExpandedBytes) {
      Refuse(where, fmt::format("more than {} values or {} bytes, counting what aliases repeat", Limits::kYamlNodes,
                                Limits::kYamlExpandedBytes));
    }
    for (const ConfigNode& child : node.children) Charge(child, depth + 1, where);
  }

  void Close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (ConfigNode& child : done.inherited) {
      if (done.keys.insert(child.key).second) done.node.children.push_back(std::move(child));
    }
    Add(std::move(done.node), done.anchor);
  }

  void Add(ConfigNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      Charge(node, open_.size(), node.where);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      if (node.kind == Kind::Null) return;
      if (root_.kind != Kind::Null) Refuse(node.where, "a second YAML document starts here; a file holds one");
      root_ = std::move(node);
      return;
    }
    Collection& parent = open_.back();
    if (parent.node.kind == Kind::List) {
      parent.node.children.push_back(std::move(node));
    } else if (!parent.pendingKey) {
      if (node.kind != Kind::Scalar) Refuse(node.where, "expected a key; put text that starts with '{' in quotes");
      parent.pendingKey = std::move(node);
    } else {
      node.key = std::move(parent.pendingKey->text);
      node.keyWhere = std::move(parent.pendingKey->where);
      parent.pendingKey.reset();
      AddToMap(parent, std::move(node));
    }
  }

  void AddToMap(Collection& map, ConfigNode node) {
    if (node.key == "<<") {
      Inherit(map, node);
    } else if (map.keys.insert(node.key).second) {
      map.node.children.push_back(std::move(node));
    } else {
      diagnostics_.Add(node.keyWhere, fmt::format("duplicate key '{}'", node.key));
    }
  }

  void Inherit(Collection& map, ConfigNode& from) const {
    if (from.kind != Kind::Map && from.kind != Kind::List) Refuse(from.where, "'<<' takes a map or a list of maps");
    for (ConfigNode& child : from.children) {
      if (from.kind == Kind::List) {
        Inherit(map, child);
      } else {
        map.inherited.push_back(std::move(child));
      }
    }
  }

  std::string file_;
  Diagnostics& diagnostics_;
  ConfigNode root_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, ConfigNode> anchors_;
  std::optional<int> documentStart_;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
};

// The parser takes a lone carriage return for text, so a comment would swallow the rest of the file.
std::string WithLineFeeds(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return text;
}

// The parser lets a quote stay open to the end of the file if the last line is blank. A comment there makes it notice.
std::string WithLastLineFilled(const std::string& text) {
  const size_t last = text.find_last_not_of(" \t");
  return last != std::string::npos && text[last] == '\n' ? text.substr(0, last + 1) + "#" : text;
}

// The parser's messages do not name the usual causes of broken syntax.
std::string Hint(const std::string& text, const YAML::Exception& error) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) return " (a closing quote is missing before here)";
  std::istringstream lines(text);
  std::string line;
  std::string pasted;  // It often breaks only a later line.
  for (int i = 0; i <= error.mark.line; ++i) {
    std::getline(lines, line);
    if (const char* mistake = PastingMistake(line)) pasted = fmt::format(" (line {}: {})", i + 1, mistake);
  }
  if (line.find('\t') < line.find_first_not_of(" \t")) return " (indent with spaces, not tabs)";
  for (const char* placeholder : {"{source}", "{frame}", "{stem}", "${"}) {
    if (line.find(placeholder) != std::string::npos) return " (put text that holds '{' in quotes)";
  }
  return pasted;
}

}  // namespace

ConfigNode ParseYaml(const std::string& text, const std::string& fileName, Diagnostics& diagnostics) {
  TreeBuilder builder(fileName, diagnostics);
  if (text.size() > Limits::kTextFileBytes) {
    builder.Refuse({fileName}, fmt::format("larger than the limit of {} bytes", Limits::kTextFileBytes));
  }
  // The parser decodes UTF-16 itself, so its bytes must stay as they are.
  const bool wide = text.find('\0') != std::string::npos;
  const std::string lines = wide ? text : WithLastLineFilled(WithLineFeeds(text));
  std::istringstream input(lines);
  try {
    YAML::Parser parser(input);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    builder.Refuse(builder.At(error.mark), fmt::format("not valid YAML: {}{}", error.msg, Hint(lines, error)));
  }
  return builder.TakeRoot();
}

ConfigNode ReadYamlFile(const std::string& path, Diagnostics& diagnostics) {
  std::string text;
  try {
    text = ReadFile(path, Limits::kTextFileBytes);
  } catch (const Error& error) {
    throw Error(ErrorCode::Config, error.what());
  }
  return ParseYaml(text, path, diagnostics);
}

}  // namespace MxBase

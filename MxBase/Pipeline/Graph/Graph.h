#pragma once

#include <memory>
#include <string>
#include <vector>

#include "MxBase/Core/Config.h"
#include "MxBase/Pipeline/Stage.h"
#include "MxBase/SingleOp/Operator.h"

namespace MxBase {

struct Node {
  std::string name;
  std::string type;
  Location where;
  /// Earlier nodes. Only the first node has none.
  std::vector<size_t> inputs;
  /// The sources that it acts on; all of them if empty.
  std::vector<std::string> sources;
  Contract contract{};
  /// Its `path` key, if it writes files.
  std::shared_ptr<OutputPath> output{};
  /// Null after a mistake.
  std::unique_ptr<Stage> stage{};
  /// Whether it is an application's, whose changes to frames are checked.
  bool foreign = false;
  /// How many of the nodes after it come from the same entry of the file.
  size_t laterParts = 0;
  Batching batching{};
  /// Whether it acts on a live source. It is known once the stage is prepared.
  bool live = false;

  const Traits& Is() const { return contract.traits; }
  bool ActsOn(const SourceSpec& source) const;
  /// These two go to its output and to its stage.
  void Prepare(const RunSetup& setup) const;
  void Admit(const std::vector<const SourceSpec*>& admitted) const;
};

/// Stages in an order in which each comes after its inputs.  The first decodes.
using Graph = std::vector<Node>;

/// For joining branches.
template <typename T>
void AddMissing(const std::vector<T>& other, std::vector<T>& into) {
  for (const T& item : other) {
    if (std::find(into.begin(), into.end(), item) == into.end()) into.push_back(item);
  }
}

/// The nodes that feed no other.
std::vector<size_t> Leaves(const Graph& graph);

/// For each node, whether it acts on this source's frames.
std::vector<bool> Route(const Graph& graph, const SourceSpec& source);

/// The source that a node's stage makes.
SourceSpec DerivedSource(const Node& node);
std::vector<SourceSpec> DerivedSources(const Graph& graph);
/// Reports where such a source has another's name, or meets a stage that cannot take it.
void CheckDerivedSources(const Graph& graph, const std::vector<SourceSpec>& sources, Diagnostics& diagnostics);

/// An attachment of a FrameShape: what the stage launches, for the tuner.
struct Launches {
  std::vector<OpProblem> problems;
};

/// Sends a frame of `picture` through the graph in thought. Gives each node's lines, or else its mistake.
struct NodeDescription {
  std::vector<std::string> lines;
  std::string mistake;
  std::vector<OpProblem> problems;

  /// False too if a stage before it had a mistake.
  bool passed = false;
};
std::vector<NodeDescription> DescribeGraph(const Graph& graph, const ImageDesc& picture);

/// Reports the stages that cannot take what comes before them, whatever the size of the source.
void CheckFlow(const Graph& graph, Diagnostics& diagnostics);

}  // namespace MxBase

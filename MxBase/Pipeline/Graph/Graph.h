#pragma once

#include <memory>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Stage.h"

namespace MxBase {

struct Node {
  std::string name;
  std::string type;
  Location where;
  /// Earlier nodes. Only the first node has none.
  std::vector<size_t> inputs;
  /// The sources that it acts on; all of them if empty.
  std::vector<std::string> sources;
  std::unique_ptr<Stage> stage;
  /// Whether its pictures leave the run, and its user has not allowed them to be unredacted.
  bool showsPictures = false;
  ObjectEffects effects{};

  bool ActsOn(const SourceSpec& source) const;
};

/// Stages in an order in which each comes after its inputs. The first is `decode`.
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

/// Merges neighbors where the first can absorb the second.
void MergeNeighbors(Graph& graph);

/// For each node, whether it acts on this source's frames.
std::vector<bool> Route(const Graph& graph, const SourceSpec& source);

/// The source that a node's stage makes.
SourceSpec DerivedSource(const Node& node);
/// Reports where such a source has another's name, or meets a stage that cannot take it.
void CheckDerivedSources(const Graph& graph, const std::vector<SourceSpec>& sources, Diagnostics& diagnostics);

/// Gives the sources the tapes that stages need, and reports the stages that need pixels of a source that has none.
void MeetNeeds(const Graph& graph, std::vector<SourceSpec>& sources, Diagnostics& diagnostics);

/// Sends a frame of `picture` through the graph in thought. Gives each node's lines, or else its mistake.
struct NodeDescription {
  std::vector<std::string> lines;
  std::string mistake;
  std::vector<OpProblem> problems;
  ObjectEffects effects;
  /// False too if a stage before it had a mistake.
  bool passed = false;
};
std::vector<NodeDescription> DescribeGraph(const Graph& graph, const ImageDesc& picture);

/// Reports the stages that cannot take what comes before them, whatever the size of the source, and notes their
/// effects.
void CheckFlow(Graph& graph, Diagnostics& diagnostics);

}  // namespace MxBase

// The best paths through a search graph, found lazily (Huang and Chiang 2005, algorithm 3).
//
// For distinct lists, repeated strings are dropped at every node and not only at the end, so the
// many segmentations of one string cannot crowd the others out.
#pragma once

#include <deque>

#include "decoder/search.hpp"

namespace freshmt {

class NBest {
 public:
  NBest(const std::vector<Node>& nodes, const SentenceOptions& options, bool distinct);

  // The nodes of the path of this rank that ends at `last`, in target order, without the root.
  // False if there are not that many. Ranks must be asked for in order.
  bool path(NodeId last, size_t rank, std::vector<NodeId>& nodes, float& score);

 private:
  // A node or one of its rivals, after the path of some rank to that one's predecessor.
  struct Path {
    float score;
    NodeId node;
    uint32_t previous_rank;
    uint64_t text_hash;

    bool operator<(const Path& other) const {
      return score != other.score ? score < other.score : node > other.node;
    }
  };

  struct Paths {
    std::vector<Path> found, queue;
    bool started = false;
  };

  const Path* find(NodeId node, size_t rank);
  void accept(NodeId node, Path path, Paths& paths);
  void queue_successor(const Path& path, Paths& paths);

  const std::vector<Node>& nodes_;
  const SentenceOptions& options_;
  bool distinct_;
  FlatMap<Paths*> by_node_;
  std::deque<Paths> paths_;
  FlatMap<bool> seen_;
};

}  // namespace freshmt

#include "decoder/nbest.hpp"

#include <algorithm>

namespace freshmt {

NBest::NBest(const std::vector<Node>& nodes, const SentenceOptions& options, bool distinct)
    : nodes_(nodes), options_(options), distinct_(distinct) {
  by_node_[kRoot] = &paths_.emplace_back(Paths{{{0, kRoot, 0, 0}}, {}, true});
}

bool NBest::path(NodeId last, size_t rank, std::vector<NodeId>& nodes, float& score) {
  const Path* path = find(last, rank);
  if (!path) return false;
  score = path->score;
  nodes.clear();
  for (; path->node != kRoot; path = find(nodes_[path->node].previous, path->previous_rank)) {
    nodes.push_back(path->node);
  }
  std::reverse(nodes.begin(), nodes.end());
  return true;
}

const NBest::Path* NBest::find(NodeId node, size_t rank) {
  auto [slot, fresh] = by_node_.insert(node);
  Paths& paths = fresh ? *(slot = &paths_.emplace_back()) : *slot;
  if (fresh) accept(node, {nodes_[node].score, node, 0, 0}, paths);
  if (rank > 0 && !std::exchange(paths.started, true)) {
    for (NodeId rival = node; (rival = nodes_[rival].next_rival) != kNoNode;) {
      paths.queue.push_back({nodes_[rival].score, rival, 0, 0});
    }
    std::make_heap(paths.queue.begin(), paths.queue.end());
    queue_successor(paths.found[0], paths);
  }
  while (rank >= paths.found.size() && !paths.queue.empty()) {
    std::pop_heap(paths.queue.begin(), paths.queue.end());
    const Path best = paths.queue.back();
    paths.queue.pop_back();
    accept(node, best, paths);
    queue_successor(best, paths);
  }
  return rank < paths.found.size() ? &paths.found[rank] : nullptr;
}

void NBest::accept(NodeId node, Path path, Paths& paths) {
  const Node& last = nodes_[path.node];
  path.text_hash = find(last.previous, path.previous_rank)->text_hash;
  for (const auto& word : options_.target(*last.option)) {
    path.text_hash = combine(path.text_hash, options_.hash_of(word));
  }
  if (!distinct_ || seen_.insert(combine(path.text_hash, node) >> 1).second) {
    paths.found.push_back(path);
  }
}

void NBest::queue_successor(const Path& path, Paths& paths) {
  const Node& last = nodes_[path.node];
  if (const Path* before = find(last.previous, path.previous_rank + 1)) {
    const float loss = nodes_[last.previous].score - before->score;
    paths.queue.push_back({last.score - loss, path.node, path.previous_rank + 1, 0});
    std::push_heap(paths.queue.begin(), paths.queue.end());
  }
}

}  // namespace freshmt

// Stack decoding with cube pruning. Stack n holds the hypotheses that cover n source words.
#pragma once

#include "decoder/coverage.hpp"

namespace freshmt {

using NodeId = uint32_t;
inline constexpr NodeId kRoot = 0, kNoNode = UINT32_MAX;

// A hypothesis in the search graph: an option after an earlier hypothesis.
struct Node {
  const Option* option;  // null at the root
  float score;
  StateId state;
  NodeId previous;
  NodeId next_rival;  // lists the worse hypotheses recombined with this one
};

inline Orientation orientation(const Option* before, const Option& option) {
  if (option.start == (before ? before->end : 0)) return kMonotone;
  return before && option.end == before->start ? kSwap : kDiscontinuous;
}

inline size_t jump(size_t from, size_t to) { return from > to ? from - to : to - from; }

class Search {
 public:
  Search(const System& system, const SentenceOptions& options, LmCache& lm)
      : system_(system), options_(options), lm_(lm) {}

  // Returns the best complete hypothesis; all other complete ones are its rivals.
  NodeId run();
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  // A hypothesis on a stack.
  struct Entry {
    Coverage coverage;
    NodeId node;
    uint32_t end;  // of its last phrase
    float score, future;
  };

  // Hypotheses with one coverage and end, against the options of one span. Both are sorted.
  struct Cube {
    Coverage coverage;  // with the span
    uint32_t first_entry, entries;
    Span<const Option> options;
    float distortion, future;
  };

  struct Candidate {
    float priority, score;
    StateId state;
    uint32_t cube, entry, option;

    bool operator<(const Candidate& other) const { return priority < other.priority; }
  };

  void fill_stack(size_t covered);
  Candidate guess_corner(uint32_t cube) const;
  Candidate evaluate(uint32_t cube, uint32_t entry, uint32_t option);
  void add_to_stack(const Candidate& candidate);
  uint64_t recombination_key(const Coverage& coverage, const Option& option, StateId state) const;
  void close_stack(size_t covered);
  float future(const Coverage& coverage, size_t end) const;
  void add_cubes(size_t covered, uint32_t first_entry, uint32_t entries);

  const System& system_;
  const SentenceOptions& options_;
  LmCache& lm_;
  std::vector<Node> nodes_;
  std::vector<Entry> entries_;  // of the closed stacks
  std::vector<Entry> stack_;
  FlatMap<uint32_t> stack_index_;
  std::vector<std::vector<Cube>> waiting_;  // a ring, by the stack that they feed
  std::vector<Cube> cubes_;
  std::vector<Candidate> queue_;
};

}  // namespace freshmt

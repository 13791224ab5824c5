// An HMM word aligner in both directions that learns one pair at a time.
//
// It starts from the counts of align/priors.py, of which it reads only its own words' rows. Its
// stepwise EM has steps of 1 / (pairs so far), so the counts are a plain sum, and a pair's share
// can be taken out again.
#pragma once

#include <array>
#include <unordered_map>

#include "live/pair.hpp"

namespace freshmt {

// One file of priors, as align/priors.py maps it.
struct Priors {
  using Numbers = Span<const int64_t>;
  struct Words {
    Numbers keys, links, fertilities, jumps;
  };

  Words sides[2];
  Numbers row_starts, columns, counts;
};

class Aligner {
 public:
  explicit Aligner(std::vector<Priors> priors);

  // Fills in the pair's links and lexical weights, and learns from it.
  void learn(LivePair& pair);
  void forget(const LivePair& pair) { count(pair, -1); }

  size_t entries() const { return counts_.size(); }

 private:
  static constexpr int kLongestJump = 12;  // longer ones are all alike

  struct WordCounts {
    double tokens = 0, unlinked = 0, links = 0;
  };

  // What the model knows about the words of one pair. Cells are by source word, then target word.
  struct Evidence {
    std::vector<WordCounts> words[2];
    std::vector<double> together, likeness;
  };

  Evidence gather(const LivePair& pair) const;
  void add_priors(const Priors& priors, const LivePair& pair, Evidence& evidence) const;
  // For each cell, how likely it is that the word on this side generated the other.
  std::vector<double> posteriors(const Evidence& evidence, Side from) const;
  // Whether a word has more than this share of all tokens.
  bool is_over(const Evidence& evidence, Side side, size_t at, double share) const;
  bool is_unusual(const Evidence& evidence, const LivePair& pair, Link link) const;
  void join_compounds(const Evidence& evidence, LivePair& pair) const;
  void weigh_words(const Evidence& evidence, LivePair& pair) const;
  double all_tokens(Side side) const;
  double learnt(uint64_t key) const;
  void count(const LivePair& pair, int sign);

  std::vector<Priors> priors_;
  double prior_tokens_[2] = {};
  std::array<double, 2 * kLongestJump + 1> jumps_[2];
  // Of tokens, of each word's links and of word pairs. Whole numbers, so that forgetting is exact.
  std::unordered_map<uint64_t, int64_t> counts_;
  int64_t tokens_[2] = {};
};

}  // namespace freshmt

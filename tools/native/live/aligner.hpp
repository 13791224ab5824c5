// Aligns one pair at a time, by the model of align/hmm.hpp, and learns from it.
//
// It starts from the counts of align/priors.py, of which it reads only its own words' rows. The
// counts are a plain sum, so a pair's share can be taken out again.
#pragma once

#include <unordered_map>

#include "live/pair.hpp"

namespace freshmt {

// One file of priors, as align/priors.py maps it.
struct Priors {
  using Numbers = Span<const int64_t>;
  struct Words {
    // `tokens` has one or more numbers for each word, whose sum counts.
    Numbers keys, links, tokens, jumps;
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
  Evidence gather(const LivePair& pair) const;
  void add_priors(const Priors& priors, const LivePair& pair, Evidence& evidence) const;
  bool is_unusual(const Evidence& evidence, const LivePair& pair, Link link) const;
  void weigh_words(const Evidence& evidence, LivePair& pair) const;
  float learnt(uint64_t key) const;
  void count(const LivePair& pair, int sign);

  std::vector<Priors> priors_;
  double prior_tokens_[2] = {};
  Jumps jumps_[2];
  // Of tokens, of each word's links and of word pairs. Whole numbers, so that forgetting is exact.
  std::unordered_map<uint64_t, int64_t> counts_;
  int64_t tokens_[2] = {};
};

}  // namespace freshmt

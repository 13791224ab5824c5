// A language model of a sample's targets, which backs off to the release's models.
#pragma once

#include "live/sample.hpp"

namespace freshmt {

class LiveNgrams {
 public:
  // The longest n-gram of the sample that the words so far end with, and that has a continuation.
  using State = uint32_t;
  static constexpr State kNoHistory = 0;

  void count(const LiveSample& sample);

  State sentence_start() const { return sentence_start_; }
  // Adds the word's features. `release` is its log probability under the release's models.
  State step(State state, uint64_t word, float release, float* features) const;

 private:
  struct Node {
    State shorter = kNoHistory;  // without its oldest word
    float count = 0, similarity = 0, recency = 0;
    // Of the words after it: how many, and how many different ones.
    float followers = 0, kinds = 0;
  };

  static uint64_t key(State state, uint64_t word) { return combine(word, state) >> 1; }
  void count(const SampledPair& sampled);

  std::vector<Node> nodes_;
  FlatMap<State> children_;
  State sentence_start_ = kNoHistory;
  float best_similarity_ = 0, fullness_ = 0;
};

}  // namespace freshmt

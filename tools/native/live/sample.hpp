// The post-edits that bear on one sentence. It keeps them alive, so the tier may change meanwhile.
#pragma once

#include "live/tier.hpp"

namespace freshmt {

struct SampledPair {
  std::shared_ptr<const LivePair> pair;
  float similarity, recency;  // from 0 to 1
};

class LiveSample {
 public:
  void draw(const LiveTier& tier, Span<const Word> sentence);

  // Most similar first.
  const std::vector<SampledPair>& pairs() const { return pairs_; }
  Span<const uint64_t> folded() const { return {folded_.data(), folded_.size()}; }
  // Of a span's words, in the whole tier.
  float occurrences(size_t start, size_t length) const {
    return occurrences_[start * kMaxLivePhrase + length - 1];
  }

 private:
  SampledPair& take(const LivePair& pair);
  void rank(size_t tier_size);

  std::vector<SampledPair> pairs_;
  FlatMap<uint32_t> places_;
  std::vector<uint64_t> folded_;
  std::vector<float> occurrences_;
  std::vector<Occurrence> found_;
};

}  // namespace freshmt

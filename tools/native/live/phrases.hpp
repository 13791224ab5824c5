// The phrase pairs of a sample that translate spans of its sentence.
#pragma once

#include <functional>

#include "live/sample.hpp"

namespace freshmt {

struct LivePhrase {
  // Where it occurs in the most similar post-edit.
  const LivePair* pair;
  uint16_t source_start, source_length, target_start, target_length;
  uint32_t span;
  int64_t newest;  // the number of the last post-edit that has it
  float similarity;
  bool same_case = false, same_before = false, same_after = false;
  float count = 0, weight = 0, recency = 0;
  float turns[kReorderingScores] = {};
  float target_count = 0;  // in the whole tier; known only for a phrase that is offered

  Span<const LiveWord> source() const {
    return {&pair->words[kSource][source_start], source_length};
  }
  Span<const LiveWord> target() const {
    return {&pair->words[kTarget][target_start], target_length};
  }
  std::vector<Link> links() const;
};

class LivePhrases {
 public:
  // The release's usual translations of the sentence's word at this place.
  using Usual = std::function<std::vector<std::string_view>(size_t)>;

  void extract(const LiveTier& tier, const LiveSample& sample, Span<const Word> sentence,
               const Usual& usual);

  // The best of a span, which become options.
  Span<const LivePhrase* const> offered(size_t start, size_t length) const;
  // Null if no post-edit in the sample translates the span so.
  const LivePhrase* find(size_t start, size_t length, uint64_t target_hash) const;

  // `phrase` is what `find` gave for an option of the span.
  void add_evidence(size_t start, size_t length, const LivePhrase* phrase, float* features) const;
  void add_own_features(const LivePhrase& phrase, float* features) const;
  // As a reordering table has them.
  void score_turns(size_t start, size_t length, const LivePhrase* phrase, float* scores) const;

 private:
  struct SpanCounts {
    float in_tier = 0, sampled = 0, translated = 0, weight = 0;
    float turns[kReorderingScores] = {};
    int64_t newest = INT64_MIN;
    std::vector<const LivePhrase*> offered;
  };

  static size_t span_of(size_t start, size_t length) { return start * kMaxLivePhrase + length - 1; }
  void count(const SampledPair& sampled, size_t at, size_t start, size_t length, bool same_case);
  std::vector<std::string_view> rivals(size_t at, const LivePhrase& phrase,
                                       const Usual& usual) const;
  bool is_usable(const LivePhrase& phrase, Span<const Word> sentence, const Usual& usual) const;
  void choose_offers(const LiveTier& tier);

  Span<const uint64_t> folded_;
  std::vector<SpanCounts> spans_;
  std::vector<LivePhrase> phrases_;
  FlatMap<uint32_t> places_;
};

}  // namespace freshmt

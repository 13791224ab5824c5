// The phrase pairs of a sample that translate spans of its sentence.
#pragma once

#include "live/sample.hpp"

namespace freshmt {

// The numbers of the two newest post-edits that have something.
struct Newest {
  int64_t last = INT64_MIN, before = INT64_MIN;

  void note(int64_t number) {
    if (number > last) std::swap(number, last);
    if (number != last) before = std::max(before, number);
  }
};

struct LivePhrase {
  // Where it occurs in the most similar post-edit.
  const LivePair* pair;
  uint16_t source_start, source_length, target_start, target_length;
  uint32_t span;
  Newest seen;
  float similarity;
  bool same_case = false, same_before = false, same_after = false;
  const LivePair* term_in = nullptr;  // the newest, if it is a corrected term there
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
  void extract(const LiveTier& tier, const LiveSample& sample, Span<const Word> sentence);

  // The best of a span, which become options.
  Span<const LivePhrase* const> offered(size_t start, size_t length) const;
  // Null if no post-edit in the sample translates the span so.
  const LivePhrase* find(size_t start, size_t length, uint64_t target_hash) const;

  // `phrase` is what `find` gave for an option of the span.
  void add_evidence(size_t start, size_t length, const LivePhrase* phrase, float* features) const;
  void add_own_features(const LivePhrase& phrase, float* features) const;
  // How many of the span's corrected terms the target has.
  float terms_in(size_t start, size_t length, Span<const Word> target) const;
  // As a reordering table has them.
  void score_turns(size_t start, size_t length, const LivePhrase* phrase, float* scores) const;

 private:
  struct SpanCounts {
    float in_tier = 0, sampled = 0, translated = 0, weight = 0;
    float turns[kReorderingScores] = {};
    Newest seen;
    std::vector<const LivePhrase*> offered;
  };

  static size_t span_of(size_t start, size_t length) { return start * kMaxLivePhrase + length - 1; }
  void count(const SampledPair& sampled, size_t at, size_t start, size_t length, bool same_case);
  void choose_offers(const LiveTier& tier);
  void choose_terms();
  bool is_meant(const LivePhrase& term, const SpanCounts& span) const;

  Span<const uint64_t> folded_;
  std::vector<SpanCounts> spans_;
  std::vector<LivePhrase> phrases_;
  FlatMap<uint32_t> places_;
  std::vector<std::string_view> terms_;  // by source word; mostly empty
};

}  // namespace freshmt

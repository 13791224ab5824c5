// The phrase pairs of a sample that translate spans of its sentence.
#pragma once

#include <functional>
#include <unordered_set>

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
  // How many of the span's corrected terms the target has.
  float terms_in(size_t start, size_t length, Span<const Word> target) const;
  // A word of the span's target with a corrected term put in. Empty if it needs none.
  std::string_view corrected(size_t start, size_t length, std::string_view word);
  // Of a source word. Mostly empty.
  std::string_view term(size_t at) const { return terms_[at].text; }
  // As a reordering table has them.
  void score_turns(size_t start, size_t length, const LivePhrase* phrase, float* scores) const;

 private:
  struct SpanCounts {
    float in_tier = 0, sampled = 0, translated = 0, weight = 0;
    float turns[kReorderingScores] = {};
    Newest seen;
    std::vector<const LivePhrase*> offered;
  };

  struct Term {
    std::string_view text;
    std::vector<std::string_view> replaces;
  };

  static size_t span_of(size_t start, size_t length) { return start * kMaxLivePhrase + length - 1; }
  void count(const SampledPair& sampled, size_t at, size_t start, size_t length, bool same_case);
  std::vector<std::string_view> rivals(size_t at, const LivePhrase& phrase,
                                       const Usual& usual) const;
  bool is_usable(const LivePhrase& phrase, Span<const Word> sentence, const Usual& usual) const;
  void choose_offers(const LiveTier& tier);
  void choose_terms(const Usual& usual);
  bool is_plain(size_t at, const LivePhrase& phrase, const Usual& usual) const;

  Span<const uint64_t> folded_;
  std::vector<SpanCounts> spans_;
  std::vector<LivePhrase> phrases_;
  FlatMap<uint32_t> places_;
  std::vector<Term> terms_;  // by source word; mostly empty
  std::unordered_set<std::string> corrected_words_;
};

}  // namespace freshmt

// Which source words a hypothesis has translated.
#pragma once

#include "decoder/options.hpp"

namespace freshmt {

// All before the first gap are. The distortion limit keeps the others within 64 words of it, so
// the size does not depend on the sentence.
struct Coverage {
  uint64_t window = 0;  // bit i is the word at gap + i
  uint32_t gap = 0;

  bool covers(size_t word) const {
    return word < gap || (word - gap < kMaxDistortion && window >> (word - gap) & 1);
  }

  Coverage with(size_t start, size_t length) const {
    if (start > gap) return {window | ((uint64_t(1) << length) - 1) << (start - gap), gap};
    if (length >= kMaxDistortion) return {0, uint32_t(gap + length)};
    const uint64_t rest = window >> length;
    const int joined = __builtin_ctzll(~rest);
    return {rest >> joined, uint32_t(gap + length + joined)};
  }

  // The best estimate for all that is left.
  float future(const SentenceOptions& options) const {
    float score = 0;
    size_t start = gap;
    for (uint64_t rest = window; rest;) {
      const int hole = __builtin_ctzll(rest);
      score += options.future(start, hole);
      rest >>= hole;
      const int done = __builtin_ctzll(~rest);
      rest >>= done;
      start += hole + done;
    }
    return score + options.future_from(start);
  }
};

}  // namespace freshmt

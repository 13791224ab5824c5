// Builds a phrase table and its reordering table with the scores of Moses's train-model.perl.
#pragma once

#include <algorithm>
#include <vector>

#include "common/file.hpp"

namespace freshmt {

// p(f|e), lex(f|e), p(e|f), lex(e|f)
inline constexpr size_t kPhraseScores = 4;

// Keeps the `most` options (0 for all) whose `scores` have the highest sum.
template <class Option>
void keep_best_of(std::vector<Option>& options, size_t most) {
  if (!most || options.size() <= most) return;
  const auto merit = [](const float* scores) {
    return scores[0] + scores[1] + scores[2] + scores[3];
  };
  std::stable_sort(options.begin(), options.end(), [&](const Option& a, const Option& b) {
    return merit(a.scores) > merit(b.scores);
  });
  options.resize(most);
}

// A long pair that occurs only once is left out if that is in the first `prunable` lines. With any
// such lines, the scores are quantised too. Returns the number of pairs in the table.
size_t build_table(const Path& source, const Path& target, const Path& links, const Path& table,
                   bool reordering, size_t max_length, bool good_turing, size_t keep_best,
                   size_t prunable, size_t threads, size_t memory_mb, const Path& scratch);

}  // namespace freshmt

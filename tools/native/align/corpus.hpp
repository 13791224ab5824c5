// Aligns a whole text, by sweeps in which each pair is taken out of the counts, aligned by the
// rest, and put back. The result does not depend on the threads.
#pragma once

#include <string>

#include "align/hmm.hpp"
#include "common/file.hpp"

namespace freshmt {

// One side of the text, as align/numbered.py has it, and what the priors know of its words.
struct TextSide {
  std::vector<std::string> words;
  Span<const int32_t> tokens;
  Span<const int64_t> starts;
  // By word.
  Span<const int64_t> prior_tokens, prior_links;
  Span<const int64_t> prior_jumps;
  // The result: for each token, the token of the other side that it most likely came from, or -1.
  Span<int64_t> origins;
};

struct PriorLexicon {
  Span<const int64_t> sources, targets, counts;
};

// Writes a line of `source-target` links for each pair. Those of the last sweep are the result.
void align_corpus(const TextSide (&sides)[2], const PriorLexicon& lexicon, size_t sweeps,
                  size_t threads, const Path& links);

}  // namespace freshmt

// Sorts the positions of a corpus by the words that follow, so that equal phrases are neighbours.
// Both trainers count from this, and so never hold a list of phrases or n-grams.
#pragma once

#include "common/vocabulary.hpp"
#include "common/workspace.hpp"

namespace freshmt {

// Stands between sentences, and last.
inline constexpr WordId kBoundary = 0;

// Positions are 32 bits wide, and hash tables need room to spare.
inline constexpr size_t kMaxCorpusWords = 2'000'000'000;

struct SuffixArray {
  SuffixArray(Span<WordId> words, size_t vocabulary_size, size_t depth, size_t threads,
              Workspace& workspace);

  size_t size() const { return positions.size; }

  // One past the last suffix that starts with the same `length` words as `first`.
  size_t run_end(size_t first, size_t length) const {
    size_t end = first + 1;
    while (end < size() && shared[end] >= length) ++end;
    return end;
  }

  Array<uint32_t> positions;
  Array<uint8_t> lengths;  // words up to the boundary, `depth` at most
  Array<uint8_t> shared;   // words in common with the suffix before
};

}  // namespace freshmt

#include "common/suffix_array.hpp"

#include <numeric>

#include "common/parallel.hpp"

namespace freshmt {
namespace {

struct Sorter {
  Span<WordId> words;
  size_t depth;
  SuffixArray& suffixes;

  // Finishes a run of suffixes that share `known` words. `keys` is scratch space as long as it.
  void sort(size_t first, size_t count, size_t known, uint64_t* keys) const {
    uint32_t* positions = &suffixes.positions[first];
    if (count == 1) {
      while (known < depth && words[*positions + known] != kBoundary) ++known;
      suffixes.lengths[first] = known;
      return;
    }
    for (size_t i = 0; i < count; ++i) suffixes.lengths[first + i] = known;
    for (size_t i = 1; i < count; ++i) suffixes.shared[first + i] = known;
    if (known == depth) return;
    for (size_t i = 0; i < count; ++i) {
      keys[i] = uint64_t(words[positions[i] + known]) << 32 | positions[i];
    }
    std::sort(keys, keys + count);
    for (size_t i = 0; i < count; ++i) positions[i] = uint32_t(keys[i]);
    for (size_t start = 0, end; start < count; start = end) {
      const WordId word = keys[start] >> 32;
      for (end = start + 1; end < count && keys[end] >> 32 == word;) ++end;
      if (word != kBoundary) sort(first + start, end - start, known + 1, keys + start);
    }
  }
};

}  // namespace

SuffixArray::SuffixArray(Span<WordId> words, size_t vocabulary_size, size_t depth, size_t threads,
                         Workspace& workspace) {
  std::vector<uint32_t> starts(vocabulary_size + 1);
  for (const WordId word : words) starts[word + 1] += word != kBoundary;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  positions = workspace.array<uint32_t>(starts.back());
  lengths = workspace.array<uint8_t>(size());
  shared = workspace.array<uint8_t>(size());

  std::vector<uint32_t> next = starts;
  for (size_t at = 0; at < words.size; ++at) {
    if (words[at] != kBoundary) positions[next[words[at]]++] = at;
  }
  const Sorter sorter{words, depth, *this};
  parallel_for(vocabulary_size, threads, [&](size_t word, size_t) {
    std::vector<uint64_t> keys(starts[word + 1] - starts[word]);
    if (!keys.empty()) sorter.sort(starts[word], keys.size(), 1, keys.data());
  });
}

}  // namespace freshmt

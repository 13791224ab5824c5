// Finds the phrase pairs that agree with the word alignment, one distinct phrase at a time.
// It works the same from either side of the corpus.
#pragma once

#include <algorithm>

#include "table/aligned_corpus.hpp"

namespace freshmt {

// One occurrence of a phrase pair.
struct Instance {
  uint64_t other_hash;
  uint32_t start, other_start, other_length;
};

inline uint64_t hash_phrase(Span<const WordId> words) {
  uint64_t hash = 0;
  for (const WordId word : words) hash = combine(hash, word);
  return hash;
}

// Calls visit(instances) for each distinct pair among the instances of one phrase.
template <class Visit>
void for_each_pair(const std::vector<Instance>& instances, Visit visit) {
  for (size_t first = 0, end; first < instances.size(); first = end) {
    const uint64_t hash = instances[first].other_hash;
    for (end = first + 1; end < instances.size() && instances[end].other_hash == hash;) ++end;
    visit(Span<const Instance>{&instances[first], end - first});
  }
}

class Extractor {
 public:
  Extractor(const CorpusSide& side, const CorpusSide& other, size_t vocabulary_size,
            size_t max_length, size_t threads, Workspace& workspace)
      : side_(side),
        other_(other),
        max_length_(max_length),
        suffixes_(side.words, vocabulary_size, max_length, threads, workspace) {}

  // Every phrase belongs to exactly one task.
  size_t tasks() const { return (suffixes_.size() + kSuffixesPerTask - 1) / kSuffixesPerTask; }

  // Calls visit(length, instances) for each phrase of the task that has any, equal pairs together.
  template <class Visit>
  void for_each_phrase(size_t task, Visit visit) const {
    std::vector<Instance> instances;
    const size_t last = std::min(suffixes_.size(), (task + 1) * kSuffixesPerTask);
    for (size_t first = task * kSuffixesPerTask; first < last; ++first) {
      for (size_t length = suffixes_.shared[first] + 1; length <= suffixes_.lengths[first];
           ++length) {
        instances.clear();
        for (size_t i = first, end = suffixes_.run_end(first, length); i < end; ++i) {
          prefetch_after(i);
          extract(suffixes_.positions[i], length, instances);
        }
        if (instances.empty()) continue;
        std::sort(instances.begin(), instances.end(),
                  [](const Instance& a, const Instance& b) { return a.other_hash < b.other_hash; });
        visit(length, instances);
      }
    }
  }

 private:
  static constexpr size_t kSuffixesPerTask = 4096;

  // Neighbouring suffixes lie far apart in the corpus, and each takes three dependent reads.
  void prefetch_after(size_t i) const {
    if (i + 12 >= suffixes_.size()) return;
    const uint32_t* positions = &suffixes_.positions[i];
    __builtin_prefetch(&side_.tokens[positions[12]]);
    __builtin_prefetch(&side_.words[positions[12]]);
    __builtin_prefetch(side_.links(positions[8]).data);
    const uint32_t near = *side_.links(positions[4]).data;
    __builtin_prefetch(&other_.tokens[near]);
    __builtin_prefetch(&other_.words[near]);
    __builtin_prefetch(other_.links(*side_.links(positions[1]).data).data);
  }

  void extract(uint32_t start, uint32_t length, std::vector<Instance>& instances) const {
    const uint32_t end = start + length;
    uint32_t low = UINT32_MAX, high = 0;
    for (uint32_t i = side_.tokens[start].first_link; i < side_.tokens[end].first_link; ++i) {
      low = std::min(low, side_.linked[i]);
      high = std::max(high, side_.linked[i]);
    }
    if (low > high || high - low >= max_length_) return;
    // The two spans agree if the other has no links but these.
    if (other_.tokens[high + 1].first_link - other_.tokens[low].first_link !=
        side_.tokens[end].first_link - side_.tokens[start].first_link) {
      return;
    }
    // The other phrase may also take in unaligned neighbours.
    for (uint32_t from = low; high - from < max_length_; --from) {
      if (from != low && other_.links(from).size) break;
      uint64_t hash = hash_phrase(other_.phrase(from, high - from));
      for (uint32_t to = high; to - from < max_length_; ++to) {
        if (to != high && other_.links(to).size) break;
        hash = combine(hash, other_.words[to]);
        instances.push_back({hash, start, from, to - from + 1});
      }
    }
  }

  const CorpusSide &side_, &other_;
  size_t max_length_;
  SuffixArray suffixes_;
};

}  // namespace freshmt

#include "table/score.hpp"

#include <array>
#include <cmath>

#include "common/parallel.hpp"
#include "table/extract.hpp"
#include "table/pair_table.hpp"

namespace freshmt {
namespace {

// A longer pair that was seen once seldom comes again, and is mostly made up of shorter ones.
constexpr size_t kLongestSingleton = 2;  // source words

// The first pass, from the target side: how often each target phrase was extracted, and how many
// pairs have each small count.
class TargetCounts {
 public:
  TargetCounts(const AlignedCorpus& corpus, size_t vocabulary_size, size_t max_length,
               size_t threads, Workspace& workspace)
      : target_(corpus.target),
        max_length_(max_length),
        small_(workspace.array<uint8_t>(target_.words.size * max_length)) {
    const Extractor extractor(target_, corpus.source, vocabulary_size, max_length, threads,
                              workspace);
    std::mutex mutex;
    parallel_for(extractor.tasks(), threads, [&](size_t task, size_t) {
      CountsOfCounts tally{};
      extractor.for_each_phrase(task, [&](size_t length, const std::vector<Instance>& instances) {
        for (const Instance& instance : instances) {
          small_[instance.start * max_length + length - 1] = std::min(instances.size(), kLarge);
        }
        if (instances.size() >= kLarge) {
          const std::lock_guard lock(mutex);
          large_[hash_phrase(target_.phrase(instances[0].start, length))] = instances.size();
        }
        for_each_pair(instances, [&](Span<const Instance> pair) {
          if (pair.size < tally.size()) ++tally[pair.size];
        });
      });
      const std::lock_guard lock(mutex);
      for (size_t i = 0; i < tally.size(); ++i) pairs_with_count_[i] += tally[i];
    });
  }

  void prefetch(size_t start) const { __builtin_prefetch(&small_[start * max_length_]); }

  size_t count(size_t start, size_t length) const {
    const size_t count = small_[start * max_length_ + length - 1];
    return count < kLarge ? count : *large_.find(hash_phrase(target_.phrase(start, length)));
  }

  // Factors for counts below the vector's size, bounded as Moses's consolidate bounds them.
  std::vector<float> good_turing_discounts() const {
    std::vector<float> discounts{0.01f};
    for (size_t count = 1; count + 2 < pairs_with_count_.size(); ++count) {
      const float ratio = (pairs_with_count_[count + 1] + 0.1) / (pairs_with_count_[count] + 0.1);
      discounts.push_back(std::clamp((count + 1) * ratio / count, discounts.back(), 1.0f));
    }
    return discounts;
  }

 private:
  static constexpr size_t kLarge = 255;
  using CountsOfCounts = std::array<size_t, 11>;

  const CorpusSide& target_;
  size_t max_length_;
  Array<uint8_t> small_;  // by position and length
  FlatMap<size_t> large_;
  CountsOfCounts pairs_with_count_{};
};

// One side of an instance.
struct Half {
  const CorpusSide& side;
  uint32_t start, length, other_start;

  float lexical_weight() const {
    float sum = 0;
    for (uint32_t at = start; at < start + length; ++at) sum += side.tokens[at].lexical_weight;
    return std::max(sum, kLowestScore);
  }

  // Orders the inner alignments of two instances of a pair, word by word, as Moses does.
  int compare_links(const Half& rival) const {
    for (uint32_t word = 0; word < length; ++word) {
      const Span<const uint32_t> a = side.links(start + word), b = side.links(rival.start + word);
      for (size_t i = 0; i < a.size && i < b.size; ++i) {
        if (const int gap = int(a[i] - other_start) - int(b[i] - rival.other_start)) return gap;
      }
      if (a.size != b.size) return int(a.size) - int(b.size);
    }
    return 0;
  }
};

// Judged by which of two source words a neighbouring target word is linked to.
Orientation orientation(Span<const uint32_t> links, uint32_t if_monotone, uint32_t if_swapped) {
  bool monotone = false, swapped = false;
  for (const uint32_t linked : links) {
    monotone |= linked == if_monotone;
    swapped |= linked == if_swapped;
  }
  return monotone == swapped ? kDiscontinuous : monotone ? kMonotone : kSwap;
}

OrientationCounts count_orientations(const AlignedCorpus& corpus, size_t length,
                                     Span<const Instance> pair) {
  OrientationCounts counts{};
  for (const auto& [hash, start, target_start, target_length] : pair) {
    const uint32_t before = start - 1, after = start + length;
    ++counts[orientation(corpus.target.links(target_start - 1), before, after)];
    ++counts[kOrientations +
             orientation(corpus.target.links(target_start + target_length), after, before)];
  }
  return counts;
}

// The second pass, from the source side.
class PhraseScorer {
 public:
  // Pairs may be pruned before the source position `prunable_end`.
  PhraseScorer(const AlignedCorpus& corpus, const TargetCounts& target_counts,
               const std::vector<float>& discounts, size_t keep_best, size_t prunable_end,
               bool reorders)
      : corpus_(corpus),
        target_counts_(target_counts),
        discounts_(discounts),
        keep_best_(keep_best),
        prunable_end_(prunable_end),
        reorders_(reorders) {}

  size_t add_options(size_t length, const std::vector<Instance>& instances, RecordBuffer& records) {
    length_ = length;
    options_.clear();
    if (is_pruned({instances.data(), instances.size()})) return 0;
    for (const Instance& instance : instances) target_counts_.prefetch(instance.other_start);
    for_each_pair(instances, [&](Span<const Instance> pair) {
      if (!is_pruned(pair)) score(pair, instances.size());
    });
    if (options_.empty()) return 0;
    keep_best_of(options_, keep_best_);
    records.start_record(corpus_.source.phrase(instances[0].start, length));
    for (const auto& [pair, instance, scores] : options_) {
      links_.clear();
      for (uint32_t word = 0; word < instance->other_length; ++word) {
        for (const uint32_t linked : corpus_.target.links(instance->other_start + word)) {
          links_.emplace_back(linked - instance->start, word);
        }
      }
      records.add_option(
          corpus_.target.phrase(instance->other_start, instance->other_length),
          {scores, kPhraseScores}, {links_.data(), links_.size()},
          reorders_ ? count_orientations(corpus_, length, pair) : OrientationCounts{});
    }
    records.end_record();
    return options_.size();
  }

 private:
  struct Option {
    Span<const Instance> pair;
    const Instance* instance;
    float scores[kPhraseScores];
  };

  bool is_pruned(Span<const Instance> pair) const {
    return pair.size == 1 && length_ > kLongestSingleton && pair[0].start < prunable_end_;
  }

  Half source(const Instance& i) const { return {corpus_.source, i.start, length_, i.other_start}; }
  Half target(const Instance& i) const {
    return {corpus_.target, i.other_start, i.other_length, i.start};
  }

  void score(Span<const Instance> pair, size_t source_count) {
    const auto [for_source, for_target] = commonest_alignment(pair);
    const float count = pair.size * (pair.size < discounts_.size() ? discounts_[pair.size] : 1);
    const size_t target_count = target_counts_.count(pair[0].other_start, pair[0].other_length);
    options_.push_back({pair,
                        for_target,
                        {std::log(count / target_count), source(*for_source).lexical_weight(),
                         std::log(count / source_count), target(*for_target).lexical_weight()}});
  }

  // Moses breaks ties apart for each direction, so this gives an instance for each.
  std::pair<const Instance*, const Instance*> commonest_alignment(Span<const Instance> pair) {
    if (pair.size == 1) return {pair.data, pair.data};
    alignments_.clear();
    size_t most = 0;
    for (const Instance& instance : pair) {
      auto known = std::find_if(alignments_.begin(), alignments_.end(), [&](const auto& seen) {
        return source(instance).compare_links(source(*seen.first)) == 0;
      });
      if (known == alignments_.end()) known = alignments_.insert(known, {&instance, 0});
      most = std::max(most, ++known->second);
    }
    const Instance *for_source = nullptr, *for_target = nullptr;
    for (const auto& [instance, count] : alignments_) {
      if (count < most) continue;
      if (!for_source || source(*instance).compare_links(source(*for_source)) > 0) {
        for_source = instance;
      }
      if (!for_target || target(*instance).compare_links(target(*for_target)) > 0) {
        for_target = instance;
      }
    }
    return {for_source, for_target};
  }

  const AlignedCorpus& corpus_;
  const TargetCounts& target_counts_;
  const std::vector<float>& discounts_;
  size_t keep_best_, prunable_end_;
  bool reorders_;
  uint32_t length_ = 0;
  std::vector<Option> options_;
  std::vector<Link> links_;
  std::vector<std::pair<const Instance*, size_t>> alignments_;
};

}  // namespace

size_t build_table(const Path& source, const Path& target, const Path& links, const Path& table,
                   bool reordering, size_t max_length, bool good_turing, size_t keep_best,
                   size_t prunable, size_t threads, size_t memory_mb, const Path& scratch) {
  Workspace workspace(memory_mb, scratch);
  VocabularyBuilder vocabulary;
  TableWriter file(table, ModelKind::kPhraseTable);
  const TableForm form{reordering, prunable > 0, 0};
  size_t pairs = 0;
  {  // The corpus is freed before the index is built.
    const AlignedCorpus corpus(source, target, links, vocabulary, workspace);
    const size_t prunable_end = corpus.start_of(prunable);
    const TargetCounts target_counts(corpus, vocabulary.size(), max_length, threads, workspace);
    const auto discounts =
        good_turing ? target_counts.good_turing_discounts() : std::vector<float>();
    const Extractor extractor(corpus.source, corpus.target, vocabulary.size(), max_length, threads,
                              workspace);
    using Records = std::pair<RecordBuffer, size_t>;
    const auto score_task = [&](size_t task) {
      Records records{RecordBuffer(form), 0};
      PhraseScorer scorer(corpus, target_counts, discounts, keep_best, prunable_end, reordering);
      extractor.for_each_phrase(task, [&](size_t length, const std::vector<Instance>& instances) {
        records.second += scorer.add_options(length, instances, records.first);
      });
      return records;
    };
    parallel_in_order(extractor.tasks(), threads, score_task, [&](Records& records) {
      file.write(records.first);
      pairs += records.second;
    });
  }
  file.finish(kPhraseScores, form, vocabulary, workspace);
  return pairs;
}

}  // namespace freshmt

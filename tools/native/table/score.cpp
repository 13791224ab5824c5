#include "table/score.hpp"

#include <array>
#include <cmath>

#include "common/parallel.hpp"
#include "table/extract.hpp"
#include "table/pair_table.hpp"

namespace freshmt {
namespace {

constexpr size_t kPhraseScores = 4;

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

struct Records {
  RecordBuffer table, reordering;
  size_t pairs = 0;
};

// The second pass, from the source side.
class PhraseScorer {
 public:
  PhraseScorer(const AlignedCorpus& corpus, const TargetCounts& target_counts,
               const std::vector<float>& discounts, size_t keep_best)
      : corpus_(corpus),
        target_counts_(target_counts),
        discounts_(discounts),
        keep_best_(keep_best) {}

  size_t add_options(size_t length, const std::vector<Instance>& instances, RecordBuffer& records) {
    length_ = length;
    options_.clear();
    for (const Instance& instance : instances) target_counts_.prefetch(instance.other_start);
    for_each_pair(instances, [&](Span<const Instance> pair) { score(pair, instances.size()); });
    if (keep_best_ && options_.size() > keep_best_) {
      std::stable_sort(options_.begin(), options_.end(),
                       [](const Option& a, const Option& b) { return a.merit() > b.merit(); });
      options_.resize(keep_best_);
    }
    records.start_record(corpus_.source.phrase(instances[0].start, length));
    for (const auto& [instance, scores] : options_) {
      links_.clear();
      for (uint32_t word = 0; word < instance->other_length; ++word) {
        for (const uint32_t linked : corpus_.target.links(instance->other_start + word)) {
          links_.emplace_back(linked - instance->start, word);
        }
      }
      records.add_option(corpus_.target.phrase(instance->other_start, instance->other_length),
                         {scores, kPhraseScores}, {links_.data(), links_.size()});
    }
    records.end_record();
    return options_.size();
  }

 private:
  struct Option {
    const Instance* instance;
    float scores[kPhraseScores];  // p(f|e), lex(f|e), p(e|f), lex(e|f)

    float merit() const { return scores[0] + scores[1] + scores[2] + scores[3]; }
  };

  Half source(const Instance& i) const { return {corpus_.source, i.start, length_, i.other_start}; }
  Half target(const Instance& i) const {
    return {corpus_.target, i.other_start, i.other_length, i.start};
  }

  void score(Span<const Instance> pair, size_t source_count) {
    const auto [for_source, for_target] = commonest_alignment(pair);
    const float count = pair.size * (pair.size < discounts_.size() ? discounts_[pair.size] : 1);
    const size_t target_count = target_counts_.count(pair[0].other_start, pair[0].other_length);
    options_.push_back({for_target,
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
  size_t keep_best_;
  uint32_t length_ = 0;
  std::vector<Option> options_;
  std::vector<Link> links_;
  std::vector<std::pair<const Instance*, size_t>> alignments_;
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

void add_orientations(const AlignedCorpus& corpus, size_t length, Span<const Instance> pair,
                      RecordBuffer& records) {
  uint32_t counts[kReorderingScores] = {};
  for (const auto& [hash, start, target_start, target_length] : pair) {
    const uint32_t before = start - 1, after = start + length;
    ++counts[orientation(corpus.target.links(target_start - 1), before, after)];
    ++counts[kOrientations +
             orientation(corpus.target.links(target_start + target_length), after, before)];
  }
  records.start_record(corpus.source.phrase(pair[0].start, length));
  records.add_option(corpus.target.phrase(pair[0].other_start, pair[0].other_length), counts);
  records.end_record();
}

}  // namespace

size_t build_table(const Path& source, const Path& target, const Path& links, const Path& table,
                   const std::optional<Path>& reordering, size_t max_length, bool good_turing,
                   size_t keep_best, size_t threads, size_t memory_mb, const Path& scratch,
                   Shard shard) {
  Workspace workspace(memory_mb, scratch);
  VocabularyBuilder vocabulary;
  TableWriter table_file(table, ModelKind::kPhraseTable);
  std::optional<TableWriter> reordering_file;
  if (reordering) reordering_file.emplace(*reordering, ModelKind::kReorderingTable);
  size_t pairs = 0;
  {  // The corpus is freed before the indexes are built.
    const AlignedCorpus corpus(source, target, links, vocabulary, workspace);
    const TargetCounts target_counts(corpus, vocabulary.size(), max_length, threads, workspace);
    const auto discounts =
        good_turing ? target_counts.good_turing_discounts() : std::vector<float>();
    const Extractor extractor(corpus.source, corpus.target, vocabulary.size(), max_length, threads,
                              workspace);
    const size_t first = extractor.tasks() * shard.first / shard.second;
    const size_t end = extractor.tasks() * (shard.first + 1) / shard.second;
    const auto score_task = [&](size_t number) {
      const size_t task = first + number;
      Records records;
      PhraseScorer scorer(corpus, target_counts, discounts, keep_best);
      extractor.for_each_phrase(task, [&](size_t length, const std::vector<Instance>& instances) {
        records.pairs += scorer.add_options(length, instances, records.table);
        if (!reordering) return;
        // Never pruned: another table may offer a pair that this one dropped.
        for_each_pair(instances, [&](Span<const Instance> pair) {
          add_orientations(corpus, length, pair, records.reordering);
        });
      });
      return records;
    };
    parallel_in_order(end - first, threads, score_task, [&](Records& records) {
      pairs += records.pairs;
      table_file.write(records.table);
      if (reordering_file) reordering_file->write(records.reordering);
    });
  }
  table_file.finish(kPhraseScores, false, vocabulary, workspace);
  if (reordering_file) reordering_file->finish(kReorderingScores, true, vocabulary, workspace);
  return pairs;
}

}  // namespace freshmt

#include "table/join.hpp"

#include <cmath>
#include <deque>

#include "table/pair_table.hpp"
#include "table/score.hpp"

namespace freshmt {
namespace {

// About what Good-Turing takes from a small count. Pruned shards no longer tell exactly.
constexpr float kDiscount = 0.9f;

class Joiner {
 public:
  Joiner(const std::vector<Path>& paths, bool reordering, bool smooth, size_t keep_best)
      : discount_(smooth ? kDiscount : 0), keep_best_(keep_best), form_{reordering, false, 0} {
    for (const Path& path : paths) {
      const PairTable& table = shards_.emplace_back(path, ModelKind::kPhraseTable);
      if (table.score_count() != kPhraseScores || !table.form().has_orientations) {
        throw InputError(path.string() + ": not a shard of a table. Build it again.");
      }
      form_.is_quantised |= table.form().is_quantised;
    }
  }

  void write(const Path& path, Workspace& workspace) {
    TableWriter file(path, ModelKind::kPhraseTable);
    RecordBuffer records(form_);
    for (size_t first = 0; first < shards_.size(); ++first) {
      for (Cursor rest = shards_[first].records(); !rest.done();) {
        shards_[first].spell(rest.block().phrase(), source_);
        if (!gather(first)) continue;
        add_record(records);
        file.write(records);
      }
    }
    shards_.clear();
    file.finish(kPhraseScores, form_, vocabulary_, workspace);
  }

 private:
  struct Option {
    const PairTable* shard;
    StoredOption stored;
    float scores[kPhraseScores];
    // Sums over the shards that have the pair.
    OrientationCounts orientations;
    float shards, count, target_count, lexical[2];
  };

  // False if a shard before `first` has the source phrase, which is then written already.
  bool gather(size_t first) {
    options_.clear();
    places_.reset(0);
    float source_count = 0;
    for (size_t shard = 0; shard < shards_.size(); ++shard) {
      const Cursor stored = shards_[shard].find({source_.data(), source_.size()});
      if (stored.done()) continue;
      if (shard < first) return false;
      source_count += add_options(shards_[shard], stored);
    }
    for (Option& option : options_) {
      // A shard without the pair is taken to have its target as often as the others do elsewhere.
      const float elsewhere = (option.target_count - option.count) / option.shards;
      const float target_count = option.count + elsewhere * shards_.size();
      option.scores[0] = std::log((option.count - discount_) / target_count);
      option.scores[1] = option.lexical[0] / option.count;
      option.scores[2] = std::log((option.count - discount_) / source_count);
      option.scores[3] = option.lexical[1] / option.count;
    }
    keep_best_of(options_, keep_best_);
    return true;
  }

  // Returns the count of the source phrase in the shard.
  float add_options(const PairTable& shard, Cursor rest) {
    float counts = 0, probabilities = 0;
    while (!rest.done()) {
      const StoredOption stored = StoredOption::read(rest);
      shard.spell(stored.target, target_);
      auto [place, fresh] = places_.insert(pair_key({}, {target_.data(), target_.size()}) >> 1);
      if (fresh) {
        place = options_.size();
        options_.push_back({&shard, stored, {}, {}, 0, 0, 0, {}});
      }
      Option& option = options_[place];
      float scores[kPhraseScores];
      shard.read_scores(stored, scores);
      const OrientationCounts turns = shard.read_counts(stored);
      const float count = std::max(1u, turns[kMonotone] + turns[kSwap] + turns[kDiscontinuous]);
      for (size_t i = 0; i < turns.size(); ++i) option.orientations[i] += turns[i];
      ++option.shards;
      option.count += count;
      option.target_count += count / std::exp(scores[0]);
      option.lexical[0] += count * scores[1];
      option.lexical[1] += count * scores[3];
      counts += count;
      probabilities += std::exp(scores[2]);
    }
    return counts / probabilities;
  }

  void add_record(RecordBuffer& records) {
    records.start_record(numbered(source_));
    for (const Option& option : options_) {
      option.shard->spell(option.stored.target, target_);
      const std::vector<Link> links = option.shard->read_links(option.stored);
      records.add_option(numbered(target_), {option.scores, kPhraseScores},
                         {links.data(), links.size()}, option.orientations);
    }
    records.end_record();
  }

  // Valid until the next call.
  Span<const WordId> numbered(const std::vector<Word>& words) {
    ids_.clear();
    for (const Word& word : words) ids_.push_back(vocabulary_.add(word.text));
    return {ids_.data(), ids_.size()};
  }

  float discount_;
  size_t keep_best_;
  TableForm form_;
  std::deque<PairTable> shards_;
  VocabularyBuilder vocabulary_;
  std::vector<Word> source_, target_;
  std::vector<WordId> ids_;
  std::vector<Option> options_;
  FlatMap<size_t> places_;  // in `options_`, by target phrase
};

}  // namespace

void join_tables(const std::vector<Path>& shards, const Path& whole, bool reordering, bool smooth,
                 size_t keep_best, size_t memory_mb, const Path& scratch) {
  Workspace workspace(memory_mb, scratch);
  Joiner(shards, reordering, smooth, keep_best).write(whole, workspace);
}

}  // namespace freshmt

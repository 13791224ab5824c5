// The ways to translate each span of a sentence, and the future cost of the spans.
#pragma once

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "decoder/constraints.hpp"
#include "decoder/lm_cache.hpp"
#include "live/features.hpp"
#include "live/phrases.hpp"

namespace freshmt {

// Scores here are weighted.
struct Option {
  float score;     // all that does not depend on the neighbours
  float estimate;  // that, and a guess at the rest
  float backward[kOrientations], forward[kOrientations];
  uint32_t first_word, length;  // of the target phrase, in SentenceOptions::target
  StateId final_state;          // after the phrase alone
  uint16_t start, end;          // the source words; end is one past the last
  // With no table, `is_live` or `form`, it is an unknown word, which is copied.
  const TableFeature* table;
  StoredOption stored;
  const LivePhrase* seen;  // the same pair in the tier, if it is there
  bool is_live;            // whether it comes from there
  bool is_corrected;       // whether a corrected term has replaced a word of `stored`
  // Which form of the span's term it is, counted from 1. `stored` then only lends its scores.
  uint32_t form;
};

// Which options of a source phrase are within the table limit. Finding out means scoring them all,
// and common phrases have thousands, so the answers are kept across sentences and threads.
class Shortlists {
 public:
  using List = std::vector<StoredOption>;

  template <class Choose>
  const List& get(const TableFeature& table, Cursor options, Choose choose) {
    const uint64_t key = combine(uintptr_t(&table), uintptr_t(options.position()));
    std::unique_lock lock(mutex_);
    if (const auto found = lists_.find(key); found != lists_.end()) return found->second;
    lock.unlock();
    List list = choose();
    lock.lock();
    return lists_.emplace(key, std::move(list)).first->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<uint64_t, List> lists_;
};

class SentenceOptions {
 public:
  // With what the language models make of the phrase when nothing comes before it.
  struct TargetWord {
    WordId id;
    StateId state_before;
    float score_from_here;
  };

  SentenceOptions(const System& system, Shortlists& shortlists, LmCache& lm)
      : system_(system), shortlists_(shortlists), lm_(lm) {}

  // Both must outlive the options.
  void collect(std::string_view sentence, Constraints constraints);

  size_t sentence_length() const { return source_.size(); }
  bool scores_orientations() const { return has_sample_ || !system_.reorderings.empty(); }
  size_t longest_span() const { return longest_span_; }

  // Best estimate first.
  Span<const Option> of(size_t start, size_t length) const {
    const size_t span = start * longest_span_ + length - 1;
    return {options_.data() + span_starts_[span], span_starts_[span + 1] - span_starts_[span]};
  }

  Span<const TargetWord> target(const Option& option) const {
    return {target_words_.data() + option.first_word, option.length};
  }

  uint64_t hash_of(const TargetWord& word) const { return lm_.word(word.id).hash; }

  // The best estimate for a stretch within the distortion limit, and for all from `start` on.
  float future(size_t start, size_t length) const { return future_[start * stretches_ + length]; }
  float future_from(size_t start) const { return future_from_[start]; }

  // Adds the unweighted features that do not depend on the neighbours.
  void add_features(const Option& option, float* features);
  // Counted from the start of each phrase.
  std::vector<Link> links(const Option& option) const;
  // Calls visit(column, scores) for each reordering table that knows the pair, and for the tier.
  template <class Visit>
  void for_each_reordering(const Option& option, Visit visit) {
    const auto [source, target] = spell_stored(option);
    for (const auto& [table, column] : system_.reorderings) {
      if (const auto stored = find_reordering(*table, source, target)) {
        float scores[kReorderingScores];
        table->read_reordering(*stored, scores);
        visit(column, scores);
      }
    }
    if (has_sample_) {
      float scores[kReorderingScores];
      live_phrases_.score_turns(option.start, option.end - option.start, option.seen, scores);
      visit(system_.live.column + live::kReordering, scores);
    }
  }

 private:
  struct Correction {
    std::string_view term;
    std::vector<std::string_view> replaces;
  };

  // The two phrases, valid until the next call.
  std::pair<Span<const Word>, Span<const Word>> spell(const Option& option);
  // The same, before any term was put in.
  std::pair<Span<const Word>, Span<const Word>> spell_stored(const Option& option);
  void note_corrections();
  void collect_span(size_t start, size_t length);
  void collect_without_terms(size_t start, size_t length);
  void collect_with_terms(size_t start, size_t length, Constraints terms);
  void add_corrected(size_t start, size_t length, Constraints terms);
  // A word of the span's target with a corrected term put in. Empty if it needs none.
  std::string_view corrected(size_t start, size_t length, std::string_view word);
  void add_forms(const Constraint& term);
  const Constraint::Form& form_of(const Option& option) const {
    return (*constraints_within(constraints_, option.start, option.end))[0].forms[option.form - 1];
  }
  // The sum of the span's protected keys.
  uint64_t keys_of(size_t start, size_t length) const {
    return keys_[start + length] - keys_[start];
  }
  bool is_usable(const TableFeature& table, Cursor target, uint64_t keys) const;
  const Shortlists::List& shortlist(const TableFeature& table, Cursor stored, uint64_t keys);
  Shortlists::List choose_best(const TableFeature& table, Cursor stored, uint64_t keys);
  std::vector<std::string_view> usual_translations(size_t at);
  void add_option(size_t start, size_t length, const TableFeature* table, StoredOption stored,
                  const LivePhrase* live = nullptr, uint32_t form = 0, bool corrects = false);
  void add_release_features(const Option& option, float* features) const;
  float weighted_scores() const;
  void prepare_reordering(const PairTable& table, Span<Option> options);
  std::optional<StoredOption> find_reordering(const PairTable& table, Span<const Word> source,
                                              Span<const Word> target) const;
  void score_reordering(Option& option);
  void estimate_future();

  const System& system_;
  Shortlists& shortlists_;
  LmCache& lm_;
  LiveSample sample_;
  LivePhrases live_phrases_;
  LiveNgrams live_ngrams_;
  bool has_sample_ = false;
  Constraints constraints_;
  std::vector<Correction> corrections_;  // by source word; mostly empty
  std::unordered_set<std::string> corrected_words_;
  std::vector<Word> source_, spelt_;
  std::vector<uint64_t> keys_;  // summed over the words before each place
  size_t longest_span_ = 0, stretches_ = 0;
  FlatMap<StoredOption> reordered_;  // the sentence's pairs in reordering tables kept by source
  std::vector<Option> options_;
  std::vector<uint32_t> span_starts_;
  std::vector<TargetWord> target_words_;
  std::vector<float> future_, future_from_, scores_;
};

}  // namespace freshmt

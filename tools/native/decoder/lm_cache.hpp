// All the language models as one weighted automaton, built lazily for one sentence.
//
// A search asks for the same word after the same history again and again. Here that costs one
// lookup however many models there are, and their joint state is one integer.
#pragma once

#include "decoder/system.hpp"
#include "live/ngrams.hpp"

namespace freshmt {

using StateId = uint32_t;

class LmCache {
 public:
  static constexpr StateId kNoHistory = 0;

  struct Step {
    float score;  // weighted
    StateId state;
  };

  explicit LmCache(const System& system);

  // `live` is null, or must last until the next reset.
  void reset(size_t sentence_length, const LiveNgrams* live);

  // Numbers the target words of this sentence. The text must outlive it.
  WordId add_word(std::string_view text);
  // The same for a term, which a model that hardly knows it takes for `old`.
  WordId add_in_place_of(std::string_view old, std::string_view term);
  // What followed a term in a post-edit says nothing of what must follow it here.
  void add_term(std::string_view term) { terms_.push_back(word(add_word(term)).hash); }
  const Word& word(WordId id) const { return words_[id]; }

  float total_weight() const { return total_weight_; }
  StateId sentence_start() const { return sentence_start_; }
  WordId sentence_end() const { return sentence_end_; }

  Step step(StateId state, WordId word) {
    auto [step, fresh] = steps_.insert(uint64_t(state) << 32 | word);
    if (fresh) step = compute_step(state, word);
    return step;
  }

  // Adds each model's unweighted score to its column.
  void add_features(StateId state, WordId word, float* features) const;
  // The weighted score of a phrase with nothing before it, whatever the tier holds.
  float release_score(Span<const WordId> phrase) const;

 private:
  Step compute_step(StateId state, WordId word);
  StateId intern_next(LiveNgrams::State live);

  const System& system_;
  size_t models_;
  float total_weight_ = 0;
  float per_weight_;  // turns the models' weighted score into their mean
  const LiveNgrams* live_ = nullptr;
  FlatMap<WordId> word_ids_;
  std::vector<Word> words_;
  std::vector<uint64_t> terms_;
  std::vector<WordId> model_words_;  // by word, then model
  FlatMap<StateId> state_ids_;
  std::vector<LmState> states_;  // by state, then model
  std::vector<LiveNgrams::State> live_states_;
  std::vector<LmState> next_;
  FlatMap<Step> steps_;
  StateId sentence_start_ = 0;
  WordId sentence_end_ = 0;
};

}  // namespace freshmt

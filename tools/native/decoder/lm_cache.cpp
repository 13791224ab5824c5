#include "decoder/lm_cache.hpp"

#include <algorithm>
#include <numeric>

#include "live/features.hpp"

namespace freshmt {
namespace {

constexpr float kLn10 = 2.30258509f;
// In log10. A word seen in a post-edit or two would lose to any phrase that avoids it.
constexpr float kFarRarer = 0.5f;

}  // namespace

LmCache::LmCache(const System& system) : system_(system), models_(system.lms.size()) {
  for (const auto& lm : system.lms) total_weight_ += std::fabs(system.weights[lm.column]);
  per_weight_ = total_weight_ ? 1 / total_weight_ : 0;
}

void LmCache::reset(size_t sentence_length, const LiveNgrams* live) {
  live_ = live;
  word_ids_.reset(sentence_length * 32);
  state_ids_.reset(sentence_length * 256);
  steps_.reset(sentence_length * 1024);
  words_.clear();
  terms_.clear();
  model_words_.clear();
  states_.clear();
  live_states_.clear();
  next_.assign(models_, LmState{});
  intern_next(LiveNgrams::kNoHistory);  // kNoHistory
  for (size_t i = 0; i < models_; ++i) next_[i] = system_.lms[i].model->sentence_start();
  sentence_start_ = intern_next(live ? live->sentence_start() : LiveNgrams::kNoHistory);
  sentence_end_ = add_word("</s>");
}

WordId LmCache::add_word(std::string_view text) {
  const uint64_t hash = hash_word(text);
  auto [id, fresh] = word_ids_.insert(hash >> 1);
  if (fresh) {
    id = words_.size();
    words_.push_back({text, hash});
    for (const auto& lm : system_.lms) model_words_.push_back(lm.model->id(text, hash));
  }
  return id;
}

WordId LmCache::add_in_place_of(std::string_view old, std::string_view term) {
  const WordId replaced = add_word(old), plain = add_word(term);
  auto [id, fresh] = word_ids_.insert(combine(words_[plain].hash, replaced) >> 1);
  if (fresh) {
    id = words_.size();
    words_.push_back(words_[plain]);
    for (size_t i = 0; i < models_; ++i) {
      const auto alone = [&](WordId word) {
        LmState next;
        return system_.lms[i].model->score({}, model_words_[word * models_ + i], next);
      };
      const bool is_known = model_words_[plain * models_ + i] != kUnknownWord &&
                            alone(plain) > alone(replaced) - kFarRarer;
      model_words_.push_back(model_words_[(is_known ? plain : replaced) * models_ + i]);
    }
  }
  return id;
}

LmCache::Step LmCache::compute_step(StateId state, WordId word) {
  const LmState* histories = states_.data() + state * models_;
  const WordId* words = model_words_.data() + word * models_;
  for (size_t i = 0; i < models_; ++i) system_.lms[i].model->prefetch(histories[i], words[i]);
  float score = 0;
  // Backwards, because the first model is usually the large one, whose reads take longest.
  for (size_t i = models_; i--;) {
    const auto& [model, column] = system_.lms[i];
    score += system_.weights[column] * model->score(histories[i], words[i], next_[i]);
  }
  score *= kLn10;
  if (!live_) return {score, intern_next(LiveNgrams::kNoHistory)};
  float features[live::kFeatures] = {};
  auto next = live_->step(live_states_[state], words_[word].hash, score * per_weight_, features);
  if (std::count(terms_.begin(), terms_.end(), words_[word].hash)) next = LiveNgrams::kNoHistory;
  const float* weights = &system_.weights[system_.live.column + live::kGain];
  return {std::inner_product(features + live::kGain, std::end(features), weights, score),
          intern_next(next)};
}

StateId LmCache::intern_next(LiveNgrams::State live) {
  uint64_t hash = live;
  for (const LmState& state : next_) {
    hash = combine(hash, hash_ngram(state.words, state.length));
  }
  auto [id, fresh] = state_ids_.insert(hash >> 1);
  if (fresh) {
    id = state_ids_.size() - 1;
    states_.insert(states_.end(), next_.begin(), next_.end());
    live_states_.push_back(live);
  }
  return id;
}

void LmCache::add_features(StateId state, WordId word, float* features) const {
  float score = 0;
  for (size_t i = 0; i < models_; ++i) {
    const auto& [model, column] = system_.lms[i];
    LmState next;
    const float own =
        kLn10 * model->score(states_[state * models_ + i], model_words_[word * models_ + i], next);
    features[column] += own;
    score += system_.weights[column] * own;
  }
  if (!live_) return;
  live_->step(live_states_[state], words_[word].hash, score * per_weight_,
              features + system_.live.column);
}

float LmCache::release_score(Span<const WordId> phrase) const {
  float score = 0;
  for (size_t i = 0; i < models_; ++i) {
    const auto& [model, column] = system_.lms[i];
    LmState states[2];
    for (size_t at = 0; at < phrase.size; ++at) {
      const WordId word = model_words_[phrase[at] * models_ + i];
      score += system_.weights[column] * model->score(states[at % 2], word, states[1 - at % 2]);
    }
  }
  return score * kLn10;
}

}  // namespace freshmt

#include "decoder/lm_cache.hpp"

namespace freshmt {
namespace {

constexpr float kLn10 = 2.30258509f;

}  // namespace

LmCache::LmCache(const System& system) : system_(system), models_(system.lms.size()) {}

void LmCache::reset(size_t sentence_length) {
  word_ids_.reset(sentence_length * 32);
  state_ids_.reset(sentence_length * 256);
  steps_.reset(sentence_length * 1024);
  words_.clear();
  model_words_.clear();
  states_.clear();
  next_.assign(models_, LmState{});
  intern_next();  // kNoHistory
  for (size_t i = 0; i < models_; ++i) next_[i] = system_.lms[i].model->sentence_start();
  sentence_start_ = intern_next();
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
  return {score * kLn10, intern_next()};
}

StateId LmCache::intern_next() {
  uint64_t hash = 0;
  for (const LmState& state : next_) {
    hash = combine(hash, hash_ngram(state.words, state.length));
  }
  auto [id, fresh] = state_ids_.insert(hash >> 1);
  if (fresh) {
    id = state_ids_.size() - 1;
    states_.insert(states_.end(), next_.begin(), next_.end());
  }
  return id;
}

void LmCache::add_features(StateId state, WordId word, float* features) const {
  for (size_t i = 0; i < models_; ++i) {
    const auto& [model, column] = system_.lms[i];
    LmState next;
    features[column] +=
        kLn10 * model->score(states_[state * models_ + i], model_words_[word * models_ + i], next);
  }
}

}  // namespace freshmt

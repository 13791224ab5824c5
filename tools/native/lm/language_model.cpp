#include "lm/language_model.hpp"

#include "common/text.hpp"

namespace freshmt {

VocabularyBuilder start_lm_vocabulary() {
  VocabularyBuilder vocabulary;
  for (const char* word : {"<unk>", "<s>", "</s>"}) vocabulary.add(word);
  return vocabulary;
}

LanguageModel::LanguageModel(const std::string& path)
    : file_(path, ModelKind::kLanguageModel),
      vocabulary_(file_, 0),
      order_(file_.section_count() - Vocabulary::kSections) {
  if (order_ > kMaxOrder) file_.damaged();
  for (size_t i = 0; i < order_; ++i) tables_[i] = file_.section<Ngram>(Vocabulary::kSections + i);
  if (tables_[0].size < vocabulary_.size() || vocabulary_.size() <= kSentenceEnd) file_.damaged();
}

LmState LanguageModel::sentence_start() const {
  LmState state{};
  score(LmState{}, kSentenceStart, state);
  return state;
}

std::vector<std::pair<float, bool>> LanguageModel::score_words(std::string_view sentence) const {
  std::vector<std::pair<float, bool>> scores;
  LmState state = sentence_start();
  const auto add = [&](WordId word) {
    scores.emplace_back(score(LmState(state), word, state), word == kUnknownWord);
  };
  for_each_word(sentence, [&](std::string_view word) { add(id(word, hash_word(word))); });
  add(kSentenceEnd);
  return scores;
}

}  // namespace freshmt

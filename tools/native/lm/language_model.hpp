// A mapped back-off language model. Scores are log10, as in ARPA files.
//
// Sections: the vocabulary, then one table for each order. Unigrams are indexed by word; higher
// orders are hash tables. N-grams are always spelt newest word first.
#pragma once

#include <cmath>

#include "common/vocabulary.hpp"

namespace freshmt {

inline constexpr size_t kMaxOrder = 6;
inline constexpr WordId kUnknownWord = 0, kSentenceStart = 1, kSentenceEnd = 2;
inline constexpr float kLogZero = -99;

struct Ngram {
  uint32_t suffix;  // 1 + the slot of this n-gram without its oldest word; 0 in an empty slot
  WordId oldest;
  // The signs spare lookups. This one is set only if some longer n-gram ends with this one.
  float signed_probability;
  // -0.0 if no longer n-gram starts with this one, so that a state can forget it.
  float backoff;

  static constexpr float kNotAContext = -0.0f;

  float probability() const { return -std::fabs(signed_probability); }
  bool is_suffix() const { return std::signbit(signed_probability); }
  bool is_context() const { return bit_cast<uint32_t>(backoff) != 0x80000000; }
};

inline uint64_t hash_ngram(const WordId* words, size_t length) {
  uint64_t hash = 0;
  for (size_t i = 0; i < length; ++i) hash = combine(hash, words[i]);
  return hash;
}

// The slot that holds the n-gram, or else an empty one. A table with neither gives its size.
template <class Table>
size_t probe(const Table& table, uint64_t hash, size_t suffix_slot, WordId oldest) {
  size_t slot = home_slot(hash, table.size);
  for (size_t left = table.size; left; --left, slot = next_slot(slot, table.size)) {
    const Ngram& ngram = table[slot];
    if ((ngram.suffix == suffix_slot + 1 && ngram.oldest == oldest) || !ngram.suffix) return slot;
  }
  return table.size;
}

// A vocabulary that holds the three special words.
VocabularyBuilder start_lm_vocabulary();

// As much history as can still change a score.
struct LmState {
  uint32_t length = 0;
  WordId words[kMaxOrder - 1];
  float backoffs[kMaxOrder - 1];
};

class LanguageModel {
 public:
  explicit LanguageModel(const std::string& path);

  size_t order() const { return order_; }
  const ModelFile& file() const { return file_; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  Span<const Ngram> ngrams(size_t length) const { return tables_[length - 1]; }

  WordId id(std::string_view word, uint64_t hash) const {
    return vocabulary_.find(word, hash).value_or(kUnknownWord);
  }

  LmState sentence_start() const;

  // Starts the reads that `score` may need, so that they overlap.
  void prefetch(const LmState& history, WordId word) const {
    uint64_t hash = combine(0, word);
    for (size_t i = 0; i < history.length; ++i) {
      hash = combine(hash, history.words[i]);
      __builtin_prefetch(tables_[i + 1].data + home_slot(hash, tables_[i + 1].size));
    }
  }

  // log10 p(word | history). `next` must not be `history`.
  float score(const LmState& history, WordId word, LmState& next) const {
    const Ngram* ngram = &tables_[0][word];
    size_t slot = word, matched = 1;
    uint64_t hash = combine(0, word);
    next.length = 0;
    for (WordId oldest = word;; ++matched) {
      if (matched == order_) break;
      next.words[matched - 1] = oldest;
      next.backoffs[matched - 1] = ngram->backoff;
      if (ngram->is_context()) next.length = matched;
      if (matched > history.length || !ngram->is_suffix()) break;
      oldest = history.words[matched - 1];
      hash = combine(hash, oldest);
      const Span<const Ngram>& table = tables_[matched];
      slot = probe(table, hash, slot, oldest);
      if (slot == table.size || !table[slot].suffix) break;
      ngram = &table[slot];
    }
    float score = ngram->probability();
    for (size_t i = matched - 1; i < history.length; ++i) score += history.backoffs[i];
    if (!(std::fabs(score) < 1000)) file_.damaged();  // A NaN would derail the decoder's sorts.
    return score;
  }

  // The score of each word of a sentence and then of its end, and whether the word is unknown.
  std::vector<std::pair<float, bool>> score_words(std::string_view sentence) const;

 private:
  ModelFile file_;
  Vocabulary vocabulary_;
  size_t order_;
  Span<const Ngram> tables_[kMaxOrder];
};

}  // namespace freshmt

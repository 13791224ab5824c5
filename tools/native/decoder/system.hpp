// What a decoder works with: models, weights and limits. Each feature owns columns of `weights`.
#pragma once

#include <memory>
#include <vector>

#include "live/tier.hpp"
#include "lm/language_model.hpp"
#include "table/pair_table.hpp"

namespace freshmt {

inline constexpr size_t kMaxSentenceWords = 1000;
inline constexpr size_t kMaxDistortion = 64;

template <class Model>
struct Feature {
  std::shared_ptr<const Model> model;
  size_t column;
};

struct TableFeature : Feature<PairTable> {
  size_t limit;  // options for each source phrase; 0 for all
};

struct System {
  std::vector<TableFeature> tables;
  std::vector<Feature<PairTable>> reorderings;
  std::vector<Feature<LanguageModel>> lms;
  size_t distortion_column, word_column, phrase_column, unknown_column;
  std::vector<float> weights;
  size_t distortion_limit, pop_limit, stack_size, max_phrase_length;
  bool protects;             // whether a phrase pair must keep its protected spans
  Feature<LiveTier> live{};  // may have no model
};

}  // namespace freshmt

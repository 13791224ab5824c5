// The tier's features, in the order of its weights. All are 0 while the tier is empty.
#pragma once

#include <cstddef>

namespace freshmt::live {

inline constexpr size_t kOrder = 4;

enum Feature : size_t {
  // Of an option that comes from the tier. Probabilities are logarithms.
  kOwn,
  kOwnWords,  // source words
  kDirect,
  kInverse,
  kLexicalDirect,
  kLexicalInverse,
  kOtherCase,  // the source was seen only with another first letter

  // Of any option that the sample has seen.
  kSeen,
  kSameBefore,  // it was seen after the same source word
  kSameAfter,
  // The same, for each source word.
  kShare,       // of the source's occurrences, the similar ones counting most
  kSimilarity,  // of the most similar post-edit that has it
  kRecency,     // of the newest
  kLatest,      // the source was last translated so
  // Of any other option: how often its source was translated otherwise.
  kPassedOver,

  // Of any option, in the order of a reordering table: log p(orientation), less that of any phrase.
  kReordering,

  // Of each target word.
  kGain = kReordering + 6,  // log p with the post-edits' n-grams, less log p without
  // For each order: the similarity of the best post-edit with the n-gram, and how many have it.
  kSimilarNgrams,
  kCommonNgrams = kSimilarNgrams + kOrder,
  kRecentWord = kCommonNgrams + kOrder,
  kRecentBigram,
  // The rewards above would lengthen a translation. These offset that.
  kWordsBySimilarity,
  kWordsBySize,

  kFeatures
};

}  // namespace freshmt::live

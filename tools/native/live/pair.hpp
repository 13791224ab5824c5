// One post-edit in the tier. It never changes once it is there.
#pragma once

#include <memory>

#include "align/hmm.hpp"
#include "table/pair_table.hpp"

namespace freshmt {

inline constexpr size_t kMaxLivePhrase = 7;

struct LiveWord : Word {
  uint64_t folded;  // the hash of the word with a small first letter
  // The first and last word on the other side that it is linked to.
  uint16_t low = UINT16_MAX, high = 0;
  float lexical = 0;    // log p(this word | those that it is linked to)
  bool is_new = false;  // neither the release nor an earlier post-edit had it

  bool is_linked() const { return low <= high; }
};

struct LivePair : std::enable_shared_from_this<LivePair> {
  LivePair(int64_t number, std::string source, std::string target);
  LivePair(const LivePair&) = delete;

  int64_t number;  // higher for a newer pair
  // By side.
  std::string texts[2];
  std::vector<LiveWord> words[2];
  std::vector<int64_t> keys[2];  // the words as the priors know them

  std::vector<Link> links;
  std::vector<ExpectedLink> expected;  // what it added to the aligner's counts
};

// Truecasing leaves a new word its capital at the start of a sentence, and it is the same word.
uint64_t folded_hash(std::string_view word);

}  // namespace freshmt

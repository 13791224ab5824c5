// A word-aligned parallel corpus in flat arrays, with each word's lexical weight.
#pragma once

#include "common/suffix_array.hpp"

namespace freshmt {

// One language. The boundaries around a sentence are linked to those around its translation. So
// no phrase grows over one, and a phrase at the edge of both sentences counts as monotone.
struct CorpusSide {
  struct Token {
    uint32_t first_link;
    float lexical_weight;  // ln of the mean of w(this word | linked word), or of w(word | NULL)
  };

  Array<WordId> words;
  Array<Token> tokens;     // one more than words
  Array<uint32_t> linked;  // positions on the other side, ascending for each word

  Span<const uint32_t> links(size_t at) const {
    return {linked.data + tokens[at].first_link, tokens[at + 1].first_link - tokens[at].first_link};
  }

  Span<const WordId> phrase(size_t start, size_t length) const { return {&words[start], length}; }
};

struct AlignedCorpus {
  AlignedCorpus(const std::string& source_path, const std::string& target_path,
                const std::string& links_path, VocabularyBuilder& vocabulary, Workspace& workspace);

  // Where the source of this line starts, or of all lines ends.
  size_t start_of(size_t line) const;

  CorpusSide source, target;
};

}  // namespace freshmt

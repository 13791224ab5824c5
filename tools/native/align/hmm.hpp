// The model of word alignment: an HMM in each direction (Vogel et al. 1996), over one set of counts
// of the links that the two agree on (Liang et al. 2006).
//
// A pair is always aligned by the counts of other pairs, never by its own, so a rare word cannot
// vouch for its own links. align/corpus.hpp and live/aligner.hpp keep the counts.
//
// It uses no random numbers, and only arithmetic that IEEE 754 defines to the last bit.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace freshmt {

enum Side { kSource, kTarget };

// A pair's counts are whole numbers, so that they can be taken out again.
inline constexpr int kLinkUnit = 1024;  // a count of one

// The share of words that translate nothing, where nothing more is known.
inline constexpr float kNull = 0.15;

// Added to the tokens of a text, so that in a tiny one a new word is still rare.
inline constexpr int kLeastTokens = 100;

struct WordCounts {
  float tokens = 0, unlinked = 0, links = 0;
};

// What is known of the words of one pair. Cells are by source word, then target word.
struct Evidence {
  struct Counts {
    std::vector<WordCounts> words[2];
    std::vector<float> together;
  };

  // By stem, which pools the forms of a rare word; or, if there is nothing finer, by word.
  Counts coarse;
  // By word, or empty.
  Counts fine;
  // 1 for the same word, and otherwise likeness().
  std::vector<float> likeness;
  float all_tokens[2];

  const Counts& by_word() const { return fine.together.empty() ? coarse : fine; }
};

// How much two different words look like translations: above 0 if they start alike.
float likeness(std::string_view source, std::string_view target);
inline constexpr size_t kLeastAlike = 4;  // bytes

// How often each distance lies between the origins of two words in a row.
class Jumps {
 public:
  static constexpr int kLongest = 12;  // longer ones are all alike

  Jumps() : Jumps(std::vector<int64_t>()) {}
  // `counts` has distance 0 in its middle, or is empty.
  explicit Jumps(const std::vector<int64_t>& counts);

  float far() const { return (counts_.front() + counts_.back()) / 2; }
  // What a distance has beyond far().
  float extra(int distance) const { return std::max(counts_[distance + kLongest] - far(), 0.f); }

 private:
  std::array<float, 2 * kLongest + 1> counts_;
};

struct ExpectedLink {
  uint16_t source, target, count;
};

// How likely each link of one pair is. Its buffers serve pair after pair.
class Posteriors {
 public:
  // Neither side may be empty. `jumps` are by the side whose words generate the other's.
  void compute(const Evidence& evidence, const Jumps (&jumps)[2]);

  size_t words(Side side) const { return words_[side]; }
  // That the source word generated the target word, and the other way round.
  float forward(size_t i, size_t j) const { return found_[kSource][j * width(kSource) + i + 1]; }
  float reverse(size_t i, size_t j) const { return found_[kTarget][i * width(kTarget) + j + 1]; }

  // The word of `from` that most likely generated word `at` of the other side, or -1 for none.
  int origin(Side from, size_t at) const;
  // What the pair adds to the counts.
  std::vector<ExpectedLink> expected() const;

 private:
  // Of a row of positions: one before the first word, the words, and padding for the vector unit.
  size_t width(Side from) const { return (words_[from] + 4) & ~size_t(3); }
  void emit(const Evidence& evidence, Side from);
  void forward_backward(const Jumps& jumps, Side from);

  size_t words_[2];
  // By generated word, then position.
  std::vector<float> found_[2], emissions_;
  std::vector<float> nulls_, scales_, rows_;
};

}  // namespace freshmt

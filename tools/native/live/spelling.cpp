#include "live/spelling.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace freshmt {
namespace {

// In bytes.
constexpr size_t kLeastStem = 4, kLongestEnding = 2;
// Shorter words differ by one letter too often.
constexpr size_t kLeastLetters = 4;
constexpr size_t kMostLetters = 64;

std::vector<std::string_view> letters_of(std::string_view word) {
  std::vector<std::string_view> letters;
  for (size_t start = 0, end = 0; start < word.size(); start = end) {
    for (++end; end < word.size() && (uint8_t(word[end]) & 0xc0) == 0x80;) ++end;
    letters.push_back(word.substr(start, end - start));
  }
  return letters;
}

}  // namespace

bool is_form_of(std::string_view word, std::string_view other) {
  const size_t stem =
      std::mismatch(word.begin(), word.end(), other.begin(), other.end()).first - word.begin();
  return word == other ||
         (stem >= kLeastStem && std::max(word.size(), other.size()) - stem <= kLongestEnding);
}

bool is_compound_of(std::string_view word, std::string_view part) {
  // The first letter may lose its capital.
  return part.size() > kLeastStem && word.find(part.substr(1), 1) != word.npos;
}

std::string replace_in(std::string_view word, std::string_view old, std::string_view term,
                       bool compounds) {
  if (is_form_of(word, old)) return std::string(term);
  if (!compounds || !is_compound_of(word, old) || word.size() <= old.size() + kLongestEnding) {
    return {};
  }
  const size_t at = word.find(old.substr(1), 1) - 1;
  if ((word[at] | 32) != (old[0] | 32)) return {};
  std::string made = std::string(word).replace(at, old.size(), term);
  if (word[at] != old[0] && 'A' <= made[at] && made[at] <= 'Z') made[at] |= 32;
  return made;
}

bool is_near_miss(std::string_view word, std::string_view other) {
  const auto a = letters_of(word), b = letters_of(other);
  const size_t longer = std::max(a.size(), b.size());
  if (word == other || longer < kLeastLetters || longer > kMostLetters) return false;
  // Damerau's distance between each two prefixes.
  uint8_t edits[kMostLetters + 1][kMostLetters + 1];
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      int least = i + j;
      if (i && j) {
        least = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                          edits[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        least = std::min(least, edits[i - 2][j - 2] + 1);
      }
      edits[i][j] = least;
    }
  }
  return edits[a.size()][b.size()] <= (longer > kLeastLetters ? 2 : 1);
}

}  // namespace freshmt

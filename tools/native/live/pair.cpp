#include "live/pair.hpp"

#include <locale.h>
#include <wctype.h>

#include "common/text.hpp"

namespace freshmt {

LivePair::LivePair(int64_t number, std::string source, std::string target)
    : number(number), texts{std::move(source), std::move(target)} {
  for (const Side side : {kSource, kTarget}) {
    words[side].reserve(count_words(texts[side]));
    for_each_word(texts[side], [&](std::string_view word) {
      words[side].push_back({{word, hash_word(word)}, folded_hash(word)});
    });
  }
}

uint64_t folded_hash(std::string_view word) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const size_t bytes = uint8_t(word[0]) < 0xc0 ? 1 : uint8_t(word[0]) < 0xe0 ? 2 : 3;
  if (bytes > word.size() || uint8_t(word[0]) >= 0xf0) return hash_word(word);
  wint_t first = uint8_t(word[0]) & (bytes == 1 ? 0xff : 0x7f >> bytes);
  for (size_t i = 1; i < bytes; ++i) first = first << 6 | (word[i] & 0x3f);
  return combine(hash_word(word.substr(bytes)),
                 unicode ? towlower_l(first, unicode) : towlower(first));
}

}  // namespace freshmt

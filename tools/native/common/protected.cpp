#include "common/protected.hpp"

#include "common/hash.hpp"
#include "common/text.hpp"

namespace freshmt {
namespace {

constexpr std::pair<std::string_view, char> kEscapes[] = {
    {"&apos;", '\''}, {"&quot;", '"'}, {"&amp;", '&'}, {"&lt;", '<'},
    {"&gt;", '>'},    {"&#91;", '['},  {"&#93;", ']'}, {"&#124;", '|'}};

bool is_digit(char c) { return uint8_t(c - '0') < 10; }
bool is_small(char c) { return uint8_t(c - 'a') < 26; }
// All that is not ASCII passes for one.
bool is_letter(char c) { return is_small(c | 32) || uint8_t(c) > 127; }

std::string unescape(std::string_view token) {
  std::string text;
  while (!token.empty()) {
    std::pair<std::string_view, char> next{token.substr(0, 1), token[0]};
    for (const auto& escape : kEscapes) {
      if (token[0] == '&' && token.substr(0, escape.first.size()) == escape.first) next = escape;
    }
    text += next.second;
    token.remove_prefix(next.first.size());
  }
  return text;
}

bool is_protected(std::string_view text) {
  if (text.size() == 1) return is_digit(text[0]);
  if (text == "@-@") return false;
  // The German -Methode is the end of a compound, not an option.
  if (text[0] == '-' && is_letter(text[1]) && !is_small(text[1]) && is_small(text.back())) {
    text.remove_prefix(1);
  }
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_letter(text[i]) || text[i] == '\'' || text[i] == '`') continue;
    const bool after_letter = i && is_letter(text[i - 1]);
    const bool before_letter = i + 1 < text.size() && is_letter(text[i + 1]);
    if (text[i] == '.') {
      // user.conf, but not e.g.
      if (before_letter && text.back() != '.') return true;
    } else if (text[i] == '-' || text[i] == ':') {
      // --force and :name, but not e-mail or USA:n
      if (before_letter && !after_letter) return true;
    } else {
      return true;
    }
  }
  return false;
}

// Its sign and digits, and a mark at each break but those between thousands. So 1,000.5 is
// 1.000,5 and 1st is 1., but 1.5 is not 15.
std::string value_of(std::string_view number) {
  std::string value(number[0] == '-', '-');
  for (size_t at = 0; at < number.size(); ++at) {
    const size_t start = at;
    while (at < number.size() && is_digit(number[at])) ++at;
    if (at == start) continue;
    const bool is_thousands =
        start && at - start == 3 && std::string_view(",.'").find(number[start - 1]) != number.npos;
    if (!is_thousands) value += ' ';
    value += number.substr(start, at - start);
  }
  return value;
}

}  // namespace

uint64_t protected_key(std::string_view token) {
  if (std::all_of(token.begin(), token.end(), is_letter)) return 0;
  std::string text = unescape(token);
  if (!is_protected(text)) return 0;
  if (is_digit(text[text[0] == '-' || text[0] == '+'])) {
    text = value_of(text);
  } else if (is_letter(text[0])) {
    // Truecasing may make mp3 of MP3, but %M is not %m.
    for (char& c : text) c += 'A' <= c && c <= 'Z' ? 'a' - 'A' : 0;
  }
  return hash_word(text) | 1;
}

bool same_spans(std::string_view source, std::string_view target) {
  uint64_t sum = 0;
  for_each_word(source, [&](std::string_view token) { sum += protected_key(token); });
  for_each_word(target, [&](std::string_view token) { sum -= protected_key(token); });
  return !sum;
}

bool adds_span(std::string_view source, std::string_view target) {
  int added = 0;
  for_each_word(source, [&](std::string_view token) { added -= protected_key(token) != 0; });
  for_each_word(target, [&](std::string_view token) { added += protected_key(token) != 0; });
  return added > 0;
}

}  // namespace freshmt

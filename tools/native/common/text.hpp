// Lines, words and numbers of tokenised text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include "common/file.hpp"

namespace freshmt {

inline bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// Takes the first word off `text`. Empty when there is none left.
inline std::string_view take_word(std::string_view& text) {
  size_t start = 0;
  while (start < text.size() && is_space(text[start])) ++start;
  size_t end = start;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word = text.substr(start, end - start);
  text.remove_prefix(end);
  return word;
}

template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  for (std::string_view word; !(word = take_word(text)).empty();) visit(word);
}

inline size_t count_words(std::string_view text) {
  size_t count = 0;
  for_each_word(text, [&](std::string_view) { ++count; });
  return count;
}

// Whether the whole of `word` is a number.
template <class Number>
bool parse_number(std::string_view word, Number& number) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() && !std::isnan(number);
}

inline bool parse_link(std::string_view word, uint32_t& source, uint32_t& target) {
  const size_t dash = word.find('-');
  return dash != word.npos && parse_number(word.substr(0, dash), source) &&
         parse_number(word.substr(dash + 1), target);
}

inline void append_number(std::string& text, double number, int digits) {
  char buffer[32];
  text.append(buffer,
              std::to_chars(buffer, buffer + 32, number, std::chars_format::general, digits).ptr);
}

inline std::string quote(std::string_view word) {
  return "'" + std::string(word.substr(0, 60)) + "'";
}

class TextFile {
 public:
  // Errors call the file `name`, which differs from `path` for an unpacked copy.
  TextFile(const std::string& path, std::string name) : file_(path), name_(std::move(name)) {
    rewind();
  }

  std::string_view bytes() const { return file_.bytes(); }
  const std::string& name() const { return name_; }

  size_t count_lines() const {
    const std::string_view text = bytes();
    return std::count(text.begin(), text.end(), '\n') + (!text.empty() && text.back() != '\n');
  }

  void rewind() {
    rest_ = bytes();
    line_number_ = 0;
  }

  bool next(std::string_view& line) {
    if (rest_.empty()) return false;
    line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
    if (++line_number_ % (1 << 17) == 0) file_.release_pages();
    return true;
  }

  bool next_nonblank(std::string_view& line) {
    while (next(line)) {
      if (!std::all_of(line.begin(), line.end(), is_space)) return true;
    }
    return false;
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(name_ + ", line " + std::to_string(std::max<size_t>(line_number_, 1)) + ": " +
                     why);
  }

 private:
  MappedFile file_;
  std::string name_;
  std::string_view rest_;
  size_t line_number_;
};

}  // namespace freshmt

// How near two words are in spelling.
#pragma once

#include <string>
#include <string_view>

namespace freshmt {

// The same word, or a long enough stem with another short ending.
bool is_form_of(std::string_view word, std::string_view other);
bool is_compound_of(std::string_view word, std::string_view part);
// `word` with `term` for `old`, of which it is a form or, if allowed, a compound. Otherwise empty.
std::string replace_in(std::string_view word, std::string_view old, std::string_view term,
                       bool compounds);
// At most two edits apart, or one for a short word. Two letters that change places are one edit.
bool is_near_miss(std::string_view word, std::string_view other);

}  // namespace freshmt

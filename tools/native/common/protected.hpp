// Protected spans: numbers, placeholders, paths, options, addresses and identifiers. The tokeniser
// makes each one token, and they are known here by their shape.
#pragma once

#include <cstdint>
#include <string_view>

namespace freshmt {

// 0 for an ordinary token. The sum of a phrase's keys stands for its spans in any order, and a
// phrase pair is usable only if its two sums are equal.
uint64_t protected_key(std::string_view token);

// These take lines of tokens.
bool same_spans(std::string_view source, std::string_view target);
// Whether the target has more spans, and so says something that the source does not.
bool adds_span(std::string_view source, std::string_view target);

}  // namespace freshmt

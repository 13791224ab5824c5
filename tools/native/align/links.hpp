// From a pair's posteriors to its links.
#pragma once

#include <functional>

#include "align/hmm.hpp"
#include "table/pair_table.hpp"

namespace freshmt {

struct Token {
  int64_t key;  // equal for equal words
  size_t bytes;
};

// Like grow-diag-final-and, but in order of confidence. is_unusual(link) says whether the counts
// seldom or never had it.
std::vector<Link> choose_links(const Posteriors& posteriors, const Evidence& evidence,
                               const std::vector<Token> (&tokens)[2],
                               const std::function<bool(Link)>& is_unusual);

// Of a source word's links.
inline constexpr float kUnusual = 0.05;

}  // namespace freshmt

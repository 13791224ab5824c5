// From a pair's posteriors to its links.
#pragma once

#include "align/hmm.hpp"
#include "table/pair_table.hpp"

namespace freshmt {

// Like grow-diag-final-and, but in order of confidence. The keys are equal for equal words.
std::vector<Link> choose_links(const Posteriors& posteriors, const std::vector<int64_t> (&keys)[2]);

}  // namespace freshmt

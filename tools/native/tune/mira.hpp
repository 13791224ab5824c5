// Batch k-best MIRA (Cherry and Foster 2012), with the settings of Moses's kbmira.
//
// A BLAS library sums in an order that follows the processor and the threads, and one bit's
// difference leads to other weights. Here the order is fixed.
#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

namespace freshmt {

// As in tune/pool.py: matches and total of each of four orders, then the reference's length.
inline constexpr size_t kBleuStatistics = 9;

// One sentence's hypotheses. They run along the rows, of which each feature or statistic has one.
struct Hypotheses {
  size_t count;
  const float *features, *statistics;
};

// The averaged weights so far, and the summed statistics of the hypotheses that they rank first.
using Epoch = std::pair<std::vector<double>, std::array<double, kBleuStatistics>>;

// One epoch for each order of the sentences.
std::vector<Epoch> run_mira(const std::vector<Hypotheses>& sentences, std::vector<double> start,
                            const std::vector<std::vector<size_t>>& orders);

}  // namespace freshmt

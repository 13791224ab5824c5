// Makes one table of those that build_table made from the shards of a corpus.
#pragma once

#include <vector>

#include "common/file.hpp"

namespace freshmt {

// The shards must be unsmoothed and have orientations, from which their counts are known. A pair's
// probabilities come from the sums of those, its lexical weights are a mean, and its links are
// the first shard's.
void join_tables(const std::vector<Path>& shards, const Path& whole, bool reordering, bool smooth,
                 size_t keep_best, size_t memory_mb, const Path& scratch);

}  // namespace freshmt

// Builds a phrase table and a reordering table with the scores of Moses's train-model.perl.
#pragma once

#include <optional>
#include <utility>

#include "common/file.hpp"

namespace freshmt {

// Which stretch of the source phrases to write, counting from 0, and of how many.
using Shard = std::pair<size_t, size_t>;

// Returns the number of pairs in the phrase table.
size_t build_table(const Path& source, const Path& target, const Path& links, const Path& table,
                   const std::optional<Path>& reordering, size_t max_length, bool good_turing,
                   size_t keep_best, size_t threads, size_t memory_mb, const Path& scratch,
                   Shard shard);

}  // namespace freshmt

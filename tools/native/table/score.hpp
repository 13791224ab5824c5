// Builds a phrase table and a reordering table with the scores of Moses's train-model.perl.
#pragma once

#include <optional>

#include "common/file.hpp"

namespace freshmt {

// Returns the number of pairs in the phrase table.
size_t build_table(const Path& source, const Path& target, const Path& links, const Path& table,
                   const std::optional<Path>& reordering, size_t max_length, bool good_turing,
                   size_t keep_best, size_t threads, size_t memory_mb, const Path& scratch);

}  // namespace freshmt

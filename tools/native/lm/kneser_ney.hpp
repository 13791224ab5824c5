// Estimates an interpolated modified Kneser-Ney model, as `lmplz --discount_fallback` does.
#pragma once

#include "common/file.hpp"

namespace freshmt {

// A long n-gram that occurs only once is left out, as by lmplz's --prune, if that is in the first
// `prunable` lines. Returns the number of n-grams.
size_t build_lm(const Path& text, const Path& lm, size_t order, size_t prunable, size_t threads,
                size_t memory_mb, const Path& scratch);

}  // namespace freshmt

// Converts between ARPA text and the mapped language model.
#pragma once

#include "common/file.hpp"

namespace freshmt {

// Errors call the text `name`.
void pack_lm(const Path& arpa, const Path& name, const Path& lm);
void write_arpa(const Path& lm, const Path& arpa);

}  // namespace freshmt

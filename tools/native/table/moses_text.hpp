// Converts phrase and reordering tables between Moses's text and the mapped form.
#pragma once

#include "common/file.hpp"

namespace freshmt {

// Errors call the text `name`. Its lines may come in any order.
void pack_table(const Path& text, const Path& name, const Path& table, ModelKind kind,
                size_t memory_mb, const Path& scratch);

// Lines come out in byte order, which Moses's binarisers demand.
void write_table_text(const Path& table, const Path& text, ModelKind kind);

}  // namespace freshmt

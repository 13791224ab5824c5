// Terms that a translation must have, and whether a target phrase has them.
#pragma once

#include <string>
#include <vector>

#include "table/pair_table.hpp"

namespace freshmt {

struct Constraint {
  struct Form {
    std::vector<std::string> words;
    float cost;  // in the language models' units
  };

  size_t start, end;  // the source words; end is one past the last
  std::vector<Form> forms;
  // How it is spelt at the start of a compound, and further in. Empty if it stands in none.
  std::string initial, inner;
  // One word for one word, which takes the place of its usual translation in longer phrases too.
  bool is_corrected;
};

// Those of one sentence, in order.
using Constraints = Span<const Constraint>;

// Throws a Failure unless they are in order, apart, within the sentence, and have words.
void check_constraints(Constraints constraints, size_t sentence_length);
// Those inside a span. Nothing if the span cuts one in two.
std::optional<Constraints> constraints_within(Constraints constraints, size_t start, size_t end);
// Whether the target has a form of each, or a compound if those are allowed.
bool satisfies(Span<const std::string_view> target, Constraints constraints, bool compounds);

}  // namespace freshmt

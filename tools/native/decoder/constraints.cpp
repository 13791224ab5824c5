#include "decoder/constraints.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace freshmt {
namespace {

size_t count_uses(Span<const std::string_view> target, const Constraint& term, bool compounds) {
  size_t uses = 0;
  for (size_t at = 0; at < target.size; ++at) {
    const auto starts_here = [&](const Constraint::Form& form) {
      return form.words.size() <= target.size - at &&
             std::equal(form.words.begin(), form.words.end(), &target[at]);
    };
    const bool is_compound = compounds && !term.initial.empty() &&
                             (target[at].substr(0, term.initial.size()) == term.initial ||
                              target[at].find(term.inner, 1) != std::string_view::npos);
    uses += is_compound || std::any_of(term.forms.begin(), term.forms.end(), starts_here);
  }
  return uses;
}

}  // namespace

void check_constraints(Constraints constraints, size_t sentence_length) {
  size_t done = 0;
  for (const Constraint& term : constraints) {
    const auto is_empty = [](const Constraint::Form& form) { return form.words.empty(); };
    if (term.start < done || term.end <= term.start || term.end > sentence_length ||
        term.forms.empty() || std::any_of(term.forms.begin(), term.forms.end(), is_empty)) {
      throw Failure("A term is out of order, lies outside its sentence, or has no target.");
    }
    done = term.end;
  }
}

std::optional<Constraints> constraints_within(Constraints constraints, size_t start, size_t end) {
  Constraints within;
  for (const Constraint& term : constraints) {
    if (term.end <= start || end <= term.start) continue;
    if (term.start < start || end < term.end) return {};
    if (!within.size++) within.data = &term;
  }
  return within;
}

bool satisfies(Span<const std::string_view> target, Constraints constraints, bool compounds) {
  return std::all_of(constraints.begin(), constraints.end(), [&](const Constraint& term) {
    const size_t needed = std::count_if(
        constraints.begin(), constraints.end(),
        [&](const Constraint& other) { return other.forms[0].words == term.forms[0].words; });
    return count_uses(target, term, compounds) >= needed;
  });
}

}  // namespace freshmt

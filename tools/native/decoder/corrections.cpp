// The release's phrases know the words round a corrected term, so they are kept, with it put in.
#include "common/protected.hpp"
#include "decoder/options.hpp"
#include "live/spelling.hpp"

namespace freshmt {

void SentenceOptions::note_corrections() {
  corrections_.assign(source_.size(), {});
  corrected_words_.clear();
  for (const Constraint& term : constraints_) {
    const auto cheaper = [](const auto& a, const auto& b) { return a.cost < b.cost; };
    const auto& words = std::min_element(term.forms.begin(), term.forms.end(), cheaper)->words;
    if (!term.is_corrected || term.end - term.start > 1 || words.size() > 1) continue;
    corrections_[term.start] = {words[0], usual_translations(term.start)};
    lm_.add_term(words[0]);
  }
}

void SentenceOptions::add_corrected(size_t start, size_t length, Constraints terms) {
  std::vector<std::string_view> words;
  for (const TableFeature& table : system_.tables) {
    const Cursor all = table.model->find({&source_[start], length});
    if (all.done()) continue;
    for (const StoredOption& option : shortlist(table, all, keys_of(start, length))) {
      bool has_changed = false;
      words.clear();
      for (Cursor target = option.target; !target.done();) {
        const std::string_view word = table.model->vocabulary()[target.number()];
        const std::string_view term = corrected(start, length, word);
        has_changed |= !term.empty();
        words.push_back(term.empty() ? word : term);
      }
      if (has_changed && satisfies({words.data(), words.size()}, terms, length > 1)) {
        add_option(start, length, &table, option, nullptr, 0, true);
      }
    }
  }
}

std::string_view SentenceOptions::corrected(size_t start, size_t length, std::string_view word) {
  for (const auto& [term, replaces] : Span<const Correction>{&corrections_[start], length}) {
    for (const std::string_view old : replaces) {
      std::string made = replace_in(word, old, term, length > 1);
      if (made.empty() || is_form_of(word, term) || is_compound_of(word, term)) continue;
      if (protected_key(made) != protected_key(word)) continue;
      return *corrected_words_.insert(std::move(made)).first;
    }
  }
  return {};
}

}  // namespace freshmt

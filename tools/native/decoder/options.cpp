#include "decoder/options.hpp"

#include <numeric>

#include "common/protected.hpp"
#include "common/text.hpp"

namespace freshmt {
namespace {

uint64_t key_in(const PairTable& table, Span<const Word> source, Span<const Word> target) {
  return combine(pair_key(source, target), uintptr_t(&table)) >> 1;
}

}  // namespace

void SentenceOptions::collect(std::string_view sentence, Constraints constraints) {
  constraints_ = constraints;
  source_.clear();
  for_each_word(sentence,
                [&](std::string_view word) { source_.push_back({word, hash_word(word)}); });
  keys_.assign(1, 0);
  for (const Word& word : source_) keys_.push_back(keys_.back() + protected_key(word.text));
  const Span<const Word> words{source_.data(), source_.size()};
  if (system_.live.model) sample_.draw(*system_.live.model, words);
  has_sample_ = !sample_.pairs().empty();
  if (has_sample_) live_ngrams_.count(sample_);
  lm_.reset(source_.size(), has_sample_ ? &live_ngrams_ : nullptr);
  if (has_sample_) {
    live_phrases_.extract(*system_.live.model, sample_, words,
                          [&](size_t at) { return usual_translations(at); });
  }
  note_corrections();
  longest_span_ = has_sample_ ? kMaxLivePhrase : 1;
  for (const TableFeature& table : system_.tables) {
    longest_span_ = std::max(longest_span_, table.model->longest_source());
  }
  longest_span_ = std::min({longest_span_, system_.max_phrase_length, source_.size()});
  for (const Constraint& term : constraints) {
    longest_span_ = std::max(longest_span_, term.end - term.start);
  }
  options_.clear();
  target_words_.clear();
  reordered_.reset(source_.size() * 64);
  span_starts_.assign(1, 0);
  for (size_t start = 0; start < source_.size(); ++start) {
    for (size_t length = 1; length <= longest_span_; ++length) {
      if (start + length <= source_.size()) collect_span(start, length);
      span_starts_.push_back(options_.size());
    }
  }
  estimate_future();
}

void SentenceOptions::collect_span(size_t start, size_t length) {
  const size_t first = options_.size();
  const std::optional<Constraints> terms = constraints_within(constraints_, start, start + length);
  if (!terms) return;
  if (terms->size) {
    collect_with_terms(start, length, *terms);
  } else if (length <= system_.max_phrase_length) {
    collect_without_terms(start, length);
  }
  if (options_.size() == first) return;
  for (const auto& reordering : system_.reorderings) {
    prepare_reordering(*reordering.model, {&options_[first], options_.size() - first});
  }
  for (size_t i = first; i < options_.size(); ++i) score_reordering(options_[i]);
  std::stable_sort(options_.begin() + first, options_.end(),
                   [](const Option& a, const Option& b) { return a.estimate > b.estimate; });
}

void SentenceOptions::collect_without_terms(size_t start, size_t length) {
  const size_t first = options_.size();
  const uint64_t keys = keys_of(start, length);
  for (const TableFeature& table : system_.tables) {
    Cursor stored = table.model->find({&source_[start], length});
    Cursor past_limit = stored;
    for (size_t i = 0; i < table.limit && !past_limit.done(); ++i) StoredOption::read(past_limit);
    if (table.limit && !past_limit.done()) {
      for (const StoredOption& option : shortlist(table, stored, keys)) {
        add_option(start, length, &table, option);
      }
    } else {
      while (!stored.done()) {
        const StoredOption option = StoredOption::read(stored);
        if (is_usable(table, option.target, keys)) add_option(start, length, &table, option);
      }
    }
  }
  if (has_sample_) {
    for (const LivePhrase* phrase : live_phrases_.offered(start, length)) {
      add_option(start, length, nullptr, {}, phrase);
    }
  }
  if (length == 1 && options_.size() == first) add_option(start, 1, nullptr, {});
}

// Only what has the terms. So the articles, endings and compounds of longer phrases stay in use.
void SentenceOptions::collect_with_terms(size_t start, size_t length, Constraints terms) {
  // A compound of a term that stands alone would say more than the source does.
  const bool is_alone = terms[0].end - terms[0].start == length;
  std::vector<std::string_view> words;
  const auto has_terms = [&] { return satisfies({words.data(), words.size()}, terms, !is_alone); };
  for (const TableFeature& table : system_.tables) {
    // Past the table limit too: a client's term is often a rare translation.
    for (Cursor stored = table.model->find({&source_[start], length}); !stored.done();) {
      const StoredOption option = StoredOption::read(stored);
      words.clear();
      for (Cursor target = option.target; !target.done();) {
        words.push_back(table.model->vocabulary()[target.number()]);
      }
      if (has_terms() && is_usable(table, option.target, keys_of(start, length))) {
        add_option(start, length, &table, option);
      }
    }
  }
  if (has_sample_) {
    for (const LivePhrase* phrase : live_phrases_.offered(start, length)) {
      words.clear();
      for (const Word& word : phrase->target()) words.push_back(word.text);
      if (has_terms()) add_option(start, length, nullptr, {}, phrase);
    }
  }
  add_corrected(start, length, terms);
  if (is_alone) add_forms(terms[0]);
}

// They take the scores of the span's best pair. With none, they would beat every phrase round them.
void SentenceOptions::add_forms(const Constraint& term) {
  const size_t start = term.start, length = term.end - term.start;
  Option best{};
  for (const TableFeature& table : system_.tables) {
    const Cursor all = table.model->find({&source_[start], length});
    if (all.done()) continue;
    for (const StoredOption& stored : shortlist(table, all, keys_of(start, length))) {
      Option option{};
      option.table = &table;
      option.stored = stored;
      scores_.assign(system_.weights.size(), 0);
      add_release_features(option, scores_.data());
      option.score = weighted_scores();
      if (!best.table || option.score > best.score) best = option;
    }
  }
  for (uint32_t form = 1; form <= term.forms.size(); ++form) {
    add_option(start, length, best.table, best.stored, nullptr, form);
  }
}

bool SentenceOptions::is_usable(const TableFeature& table, Cursor target, uint64_t keys) const {
  if (!system_.protects) return true;
  while (!target.done()) keys -= protected_key(table.model->vocabulary()[target.number()]);
  return !keys;
}

const Shortlists::List& SentenceOptions::shortlist(const TableFeature& table, Cursor stored,
                                                   uint64_t keys) {
  return shortlists_.get(table, stored, [&] { return choose_best(table, stored, keys); });
}

// The answer is kept, so the tier has no say in it.
Shortlists::List SentenceOptions::choose_best(const TableFeature& table, Cursor stored,
                                              uint64_t keys) {
  std::vector<std::pair<float, StoredOption>> ranked;
  std::vector<WordId> phrase;
  while (!stored.done()) {
    Option option{};
    option.table = &table;
    option.stored = StoredOption::read(stored);
    if (!is_usable(table, option.stored.target, keys)) continue;
    phrase.clear();
    for (Cursor target = option.stored.target; !target.done(); ++option.length) {
      phrase.push_back(lm_.add_word(table.model->vocabulary()[target.number()]));
    }
    scores_.assign(system_.weights.size(), 0);
    add_release_features(option, scores_.data());
    ranked.emplace_back(weighted_scores() + lm_.release_score({phrase.data(), phrase.size()}),
                        option.stored);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  Shortlists::List best(std::min(ranked.size(), table.limit ? table.limit : SIZE_MAX));
  for (size_t i = 0; i < best.size(); ++i) best[i] = ranked[i].second;
  return best;
}

// Each table's best translation of a word by one word.
std::vector<std::string_view> SentenceOptions::usual_translations(size_t at) {
  std::vector<std::string_view> words;
  for (const TableFeature& table : system_.tables) {
    const Cursor stored = table.model->find({&source_[at], 1});
    if (stored.done()) continue;
    for (StoredOption option : shortlist(table, stored, keys_of(at, 1))) {
      if (option.target.done()) continue;
      const WordId word = option.target.number();
      if (!option.target.done()) continue;
      words.push_back(table.model->vocabulary()[word]);
      break;
    }
  }
  return words;
}

void SentenceOptions::add_option(size_t start, size_t length, const TableFeature* table,
                                 StoredOption stored, const LivePhrase* live, uint32_t form,
                                 bool corrects) {
  Option& option = options_.emplace_back();
  option.is_live = live;
  option.is_corrected = corrects;
  option.form = form;
  option.table = table;
  option.stored = stored;
  option.start = start;
  option.end = start + length;
  option.first_word = target_words_.size();
  uint64_t target_hash = 0;
  const auto add_word = [&](WordId id) {
    target_hash = combine(target_hash, lm_.word(id).hash);
    const LmCache::Step step = lm_.step(option.final_state, id);
    target_words_.push_back({id, option.final_state, step.score});
    option.final_state = step.state;
    ++option.length;
  };
  if (form) {
    for (const std::string& word : form_of(option).words) add_word(lm_.add_word(word));
  } else if (live) {
    for (const Word& word : live->target()) add_word(lm_.add_word(word.text));
  } else if (!table) {
    add_word(lm_.add_word(source_[start].text));
  }
  while (!form && !stored.target.done()) {
    const std::string_view word = table->model->vocabulary()[stored.target.number()];
    const std::string_view term = corrects ? corrected(start, length, word) : "";
    add_word(term.empty() ? lm_.add_word(word) : lm_.add_in_place_of(word, term));
  }
  if (has_sample_) option.seen = live ? live : live_phrases_.find(start, length, target_hash);
  float lm_score = 0;
  for (size_t i = target_words_.size(); i-- > option.first_word;) {
    lm_score = target_words_[i].score_from_here += lm_score;
  }
  scores_.assign(system_.weights.size(), 0);
  add_features(option, scores_.data());
  option.score = weighted_scores();
  option.estimate = option.score + lm_score;
}

float SentenceOptions::weighted_scores() const {
  return std::inner_product(scores_.begin(), scores_.end(), system_.weights.begin(), 0.0f);
}

void SentenceOptions::add_features(const Option& option, float* features) {
  add_release_features(option, features);
  if (!has_sample_) return;
  features += system_.live.column;
  // A reward for a corrected term alone would break up the phrases round it.
  if (option.end - option.start > 1 || corrections_[option.start].term.empty()) {
    live_phrases_.add_evidence(option.start, option.end - option.start, option.seen, features);
  }
  if (option.is_live) live_phrases_.add_own_features(*option.seen, features);
}

void SentenceOptions::add_release_features(const Option& option, float* features) const {
  features[system_.word_column] -= option.length;
  features[system_.phrase_column] += 1;
  // Where Moses puts the probability of a marked-up translation.
  if (option.form) features[system_.unknown_column] -= form_of(option).cost * lm_.total_weight();
  if (option.table) {
    option.table->model->read_scores(option.stored, features + option.table->column);
  } else if (!option.is_live && !option.form) {
    features[system_.unknown_column] += kLowestScore;
  }
}

std::vector<Link> SentenceOptions::links(const Option& option) const {
  if (option.form) {
    // Along the diagonal, so that a name's words are linked one to one.
    const uint32_t sources = option.end - option.start, steps = std::max(sources, option.length);
    std::vector<Link> links;
    for (uint32_t i = 0; i < steps; ++i) {
      links.emplace_back(i * sources / steps, i * option.length / steps);
    }
    return links;
  }
  if (option.table) return option.table->model->read_links(option.stored);
  return option.is_live ? option.seen->links() : std::vector<Link>{{0, 0}};
}

std::pair<Span<const Word>, Span<const Word>> SentenceOptions::spell(const Option& option) {
  spelt_.clear();
  for (const TargetWord& word : target(option)) spelt_.push_back(lm_.word(word.id));
  return {{&source_[option.start], size_t(option.end - option.start)},
          {spelt_.data(), spelt_.size()}};
}

std::pair<Span<const Word>, Span<const Word>> SentenceOptions::spell_stored(const Option& option) {
  const auto phrases = spell(option);
  if (!option.is_corrected && !(option.form && option.table)) return phrases;
  option.table->model->spell(option.stored.target, spelt_);
  return {phrases.first, {spelt_.data(), spelt_.size()}};
}

// For the options of one span. A phrase table's record is read once, not once for each of them.
void SentenceOptions::prepare_reordering(const PairTable& table, Span<Option> options) {
  if (table.kind() == ModelKind::kReorderingTable) {
    for (const Option& option : options) {
      const auto [source, target] = spell(option);
      table.prefetch(source, target);
    }
    return;
  }
  const Span<const Word> source = spell(options[0]).first;
  for (Cursor rest = table.find(source); !rest.done();) {
    const StoredOption stored = StoredOption::read(rest);
    table.spell(stored.target, spelt_);
    reordered_[key_in(table, source, {spelt_.data(), spelt_.size()})] = stored;
  }
}

std::optional<StoredOption> SentenceOptions::find_reordering(const PairTable& table,
                                                             Span<const Word> source,
                                                             Span<const Word> target) const {
  if (table.kind() == ModelKind::kReorderingTable) return table.find(source, target);
  const StoredOption* found = reordered_.find(key_in(table, source, target));
  return found ? std::optional(*found) : std::nullopt;
}

void SentenceOptions::score_reordering(Option& option) {
  for_each_reordering(option, [&](size_t column, const float* scores) {
    const float* weights = &system_.weights[column];
    for (int i = 0; i < kOrientations; ++i) {
      option.backward[i] += weights[i] * scores[i];
      option.forward[i] += weights[kOrientations + i] * scores[kOrientations + i];
    }
  });
  // Moses leaves reordering out of its estimates, and makes more search errors for it.
  option.estimate += option.backward[kMonotone] + option.forward[kMonotone];
}

void SentenceOptions::estimate_future() {
  const size_t words = source_.size();
  stretches_ = system_.distortion_limit + 1;
  future_.assign((words + 1) * stretches_, -INFINITY);
  future_from_.assign(words + 1, -INFINITY);
  future_from_[words] = future_[words * stretches_] = 0;
  for (size_t start = words; start--;) {
    float* best = &future_[start * stretches_];
    best[0] = 0;
    for (size_t length = 1; length <= longest_span_; ++length) {
      if (!of(start, length).size) continue;
      const float first = of(start, length)[0].estimate;
      future_from_[start] = std::max(future_from_[start], first + future_from_[start + length]);
      for (size_t rest = 0; length + rest < stretches_; ++rest) {
        best[length + rest] = std::max(best[length + rest], first + future(start + length, rest));
      }
    }
  }
}

}  // namespace freshmt

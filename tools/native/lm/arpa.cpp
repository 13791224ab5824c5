#include "lm/arpa.hpp"

#include "common/text.hpp"
#include "lm/language_model.hpp"

namespace freshmt {
namespace {

constexpr float kMissingUnknown = -100;  // KenLM's score for <unk> in a model without one

// Pruned models may lack the suffix or context of an n-gram. Lookups need both, so they are added
// with the score that backing off gives. This says that an order had no room left for them.
struct NoRoom {
  size_t length;
};

std::vector<size_t> read_counts(TextFile& text) {
  std::string_view line;
  do {
    if (!text.next(line)) {
      throw InputError(text.name() + ": has no \\data\\ line. Give a language model as ARPA text.");
    }
  } while (take_word(line) != "\\data\\");
  std::vector<size_t> counts;
  while (text.next_nonblank(line) && take_word(line) == "ngram") {
    line.remove_prefix(line.find('=') + 1);
    size_t count;
    if (!parse_number(take_word(line), count) || count > text.bytes().size() / 4 ||
        count > UINT32_MAX / 2) {
      text.refuse("not a count that this file can hold. Is the file whole?");
    }
    counts.push_back(count);
  }
  if (counts.empty() || counts.size() > kMaxOrder) {
    text.refuse("the order is " + std::to_string(counts.size()) + ". Use a model of order 1 to " +
                std::to_string(kMaxOrder) + ".");
  }
  return counts;
}

class Packer {
 public:
  Packer(TextFile& text, const std::vector<size_t>& room) : text_(text), room_(room) {
    tables_.emplace_back(vocabulary_.size(), Ngram{});
    for (size_t i = 1; i < room.size(); ++i) tables_.emplace_back(slots_for(room[i]), Ngram{});
  }

  // Starts after the \1-grams: line.
  void read(const std::vector<size_t>& counts) {
    for (size_t length = 1; length <= counts.size(); ++length) {
      const std::string after =
          length < counts.size() ? "\\" + std::to_string(length + 1) + "-grams:" : "\\end\\";
      std::string_view line;
      for (size_t i = 0; i < counts[length - 1] && text_.next_nonblank(line); ++i) {
        read_ngram(line, length);
      }
      if (!text_.next_nonblank(line) || take_word(line) != after) {
        text_.refuse("expected " + after + " after the " + std::to_string(counts[length - 1]) +
                     " entries that the header promises. Is the file whole?");
      }
      if (length == 1) check_special_words();
    }
  }

  void write(const std::string& path) const {
    ModelWriter file(path, ModelKind::kLanguageModel);
    vocabulary_.write(file);
    for (const auto& table : tables_) file.add_section(table.data(), table.size());
    file.finish();
  }

 private:
  void read_ngram(std::string_view line, size_t length) {
    const auto malformed = [&] {
      text_.refuse("expected a log probability, " + std::to_string(length) +
                   " word(s) and perhaps a back-off weight. Is the file whole?");
    };
    double probability, backoff = 0;
    if (!parse_number(take_word(line), probability) || probability > 0) malformed();
    WordId words[kMaxOrder];
    for (size_t i = length; i--;) {
      const std::string_view word = take_word(line);
      if (word.empty()) malformed();
      words[i] = vocabulary_.add(word == "<UNK>" ? "<unk>" : word);
      if (length > 1 && words[i] >= tables_[0].size()) {
        text_.refuse(quote(word) + " is not among the 1-grams. Estimate the model again.");
      }
    }
    const std::string_view last = take_word(line);
    if (!last.empty() && (!parse_number(last, backoff) || backoff > -kLogZero)) malformed();
    if (!take_word(line).empty()) malformed();

    if (length == 1) tables_[0].resize(vocabulary_.size());
    Ngram& ngram = tables_[length - 1][find_or_add(words, length)];
    if (length == 1) ngram = {1, words[0], 0, 0};
    ngram.signed_probability = std::fabs(std::max<double>(probability, kMissingUnknown));
    ngram.backoff = backoff ? std::max<double>(backoff, kLogZero) : Ngram::kNotAContext;
  }

  void check_special_words() {
    std::vector<Ngram>& unigrams = tables_[0];
    if (!unigrams[kSentenceStart].suffix || !unigrams[kSentenceEnd].suffix) {
      text_.refuse("the 1-grams lack <s> or </s>. Estimate the model with sentence markers.");
    }
    if (!unigrams[kUnknownWord].suffix) {
      unigrams[kUnknownWord] = {1, kUnknownWord, -kMissingUnknown, Ngram::kNotAContext};
    }
  }

  size_t find_or_add(const WordId* words, size_t length) {
    if (length == 1) return words[0];
    const size_t suffix_slot = find_or_add(words, length - 1);
    const Span<Ngram> table{tables_[length - 1].data(), tables_[length - 1].size()};
    const size_t slot = probe(table, hash_ngram(words, length), suffix_slot, words[length - 1]);
    if (table[slot].suffix) return slot;
    if (room_[length - 1]-- == 0) throw NoRoom{length};
    Ngram& context = tables_[length - 2][find_or_add(words + 1, length - 1)];
    if (!context.is_context()) context.backoff = 0;
    Ngram& suffix = tables_[length - 2][suffix_slot];
    suffix.signed_probability = suffix.probability();
    table[slot] = {uint32_t(suffix_slot + 1), words[length - 1],
                   std::fabs(std::min(0.0f, suffix.probability() + context.backoff)),
                   Ngram::kNotAContext};
    return slot;
  }

  TextFile& text_;
  std::vector<size_t> room_;
  VocabularyBuilder vocabulary_ = start_lm_vocabulary();
  std::vector<std::vector<Ngram>> tables_;
};

void append_words(const LanguageModel& lm, const Ngram* ngram, size_t length, std::string& line) {
  for (;; line += ' ') {
    line += lm.vocabulary()[ngram->oldest];
    if (--length == 0) return;
    if (ngram->suffix - 1 >= lm.ngrams(length).size) lm.file().damaged();
    ngram = &lm.ngrams(length)[ngram->suffix - 1];
  }
}

}  // namespace

void pack_lm(const Path& arpa, const Path& name, const Path& lm) {
  TextFile text(arpa, name);
  const std::vector<size_t> counts = read_counts(text);
  for (std::vector<size_t> room = counts;;) {
    try {
      Packer packer(text, room);
      packer.read(counts);
      return packer.write(lm);
    } catch (const NoRoom& full) {
      room[full.length - 1] += room[full.length - 1] / 2 + 16;
      text.rewind();
      read_counts(text);
    }
  }
}

void write_arpa(const Path& path, const Path& arpa) {
  const LanguageModel lm(path);
  FileWriter file(arpa);
  file.write("\\data\\\n");
  for (size_t length = 1; length <= lm.order(); ++length) {
    const Span<const Ngram> table = lm.ngrams(length);
    const size_t count =
        std::count_if(table.begin(), table.end(), [](const Ngram& ngram) { return ngram.suffix; });
    file.write("ngram " + std::to_string(length) + "=" + std::to_string(count) + "\n");
  }
  std::string line;
  for (size_t length = 1; length <= lm.order(); ++length) {
    file.write("\n\\" + std::to_string(length) + "-grams:\n");
    for (const Ngram& ngram : lm.ngrams(length)) {
      if (!ngram.suffix) continue;
      line.clear();
      append_number(line, ngram.probability() + 0.0, 9);  // Adding zero turns -0 into 0.
      append_words(lm, &ngram, length, line += '\t');
      if (length < lm.order()) append_number(line += '\t', ngram.backoff + 0.0, 9);
      file.write(line += '\n');
    }
  }
  file.write("\n\\end\\\n");
  file.close();
}

}  // namespace freshmt

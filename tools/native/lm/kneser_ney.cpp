#include "lm/kneser_ney.hpp"

#include <array>

#include "common/suffix_array.hpp"
#include "common/text.hpp"
#include "lm/language_model.hpp"

namespace freshmt {
namespace {

static_assert(kUnknownWord == kBoundary, "<unk> never occurs, so it can mark the boundaries");

constexpr size_t kLongestSingleton = 2;
constexpr uint32_t kPruned = UINT32_MAX;  // in place of a slot

// Each sentence backwards, between its markers: then a suffix spells n-grams newest word first.
Array<WordId> read_reversed(const std::string& path, VocabularyBuilder& vocabulary,
                            Workspace& workspace) {
  TextFile text(path, path);
  const size_t size = count_words(text.bytes()) + 3 * text.count_lines();
  if (size > kMaxCorpusWords) throw InputError(path + ": over 2 billion words. Use less text.");
  Array<WordId> words = workspace.array<WordId>(size);
  WordId* end = words.data;
  for (std::string_view line; text.next(line); *end++ = kBoundary) {
    WordId* const start = end;
    *end++ = kSentenceStart;
    for_each_word(line, [&](std::string_view word) {
      if ((*end++ = vocabulary.add(word)) <= kSentenceEnd) {
        text.refuse(quote(word) + " is reserved in a language model. Escape the text first.");
      }
    });
    *end++ = kSentenceEnd;
    std::reverse(start, end);
  }
  return words;
}

// What to take from a count of 0, 1, 2, and 3 or more (Chen and Goodman 1998, equation 26).
using Discounts = std::array<float, 4>;

Discounts estimate_discounts(const std::array<size_t, 5>& with_count) {
  constexpr Discounts kFallback{0, 0.5, 1, 1.5};
  if (!with_count[1] || !with_count[2] || !with_count[3]) return kFallback;
  const float y = float(with_count[1]) / float(with_count[1] + 2.0 * with_count[2]);
  Discounts discounts{};
  for (size_t c = 1; c <= 3; ++c) {
    discounts[c] = c - (c + 1) * y * float(with_count[c + 1]) / float(with_count[c]);
    if (discounts[c] < 0 || discounts[c] > c) return kFallback;
  }
  return discounts;
}

#pragma pack(push, 4)
struct ContextSums {
  double discounted;
  uint32_t count : 31, is_context : 1;
};
#pragma pack(pop)

// Works up through the orders, holding two at a time. Until an order is written, its
// probabilities are linear, and negated for n-grams that are suffixes of longer ones.
class Estimator {
 public:
  Estimator(Span<WordId> words, size_t vocabulary_size, size_t order, size_t prunable,
            size_t threads, Workspace& workspace)
      : words_(words),
        vocabulary_size_(vocabulary_size),
        order_(order),
        workspace_(workspace),
        suffixes_(words, vocabulary_size, order, threads, workspace) {
    for (; prunable && prunable_end_ < words.size; ++prunable_end_) {
      prunable -= words[prunable_end_] == kBoundary;
    }
  }

  size_t write(ModelWriter& file) {
    size_t total = vocabulary_size_;
    estimate_unigrams();
    for (size_t length = 2; length <= order_; ++length) {
      const Array<Ngram> table = estimate(length, total);
      write_lower(file);
      lower_ = table;
    }
    write_lower(file);
    return total;
  }

 private:
  // Calls visit(first suffix, end suffix, adjusted count) for each distinct n-gram.
  template <class Visit>
  void for_each_ngram(size_t length, Visit visit) const {
    for (size_t first = 0, end; first < suffixes_.size(); first = end) {
      uint32_t extensions = 1;
      for (end = first + 1; end < suffixes_.size() && suffixes_.shared[end] >= length; ++end) {
        extensions += suffixes_.shared[end] == length;
      }
      if (suffixes_.lengths[first] < length) continue;
      if (length == 1 && words_[suffixes_.positions[first]] == kSentenceStart) continue;
      // Nothing extends the highest order, or an n-gram that starts the sentence: such a suffix
      // counts once each time that it occurs.
      visit(first, end, extensions);
    }
  }

  bool is_pruned(size_t first, size_t end, size_t length) const {
    return length > kLongestSingleton && end - first == 1 &&
           suffixes_.positions[first] < prunable_end_;
  }

  // The discounts are those of the unpruned model.
  std::pair<Discounts, size_t> discounts_and_size(size_t length) const {
    std::array<size_t, 5> with_count{};
    size_t size = 0;
    for_each_ngram(length, [&](size_t first, size_t end, size_t count) {
      // lmplz tallies the last n-gram of an order by its raw count; small corpora show it.
      if (end == suffixes_.size()) count = end - first;
      if (count < with_count.size()) ++with_count[count];
      size += !is_pruned(first, end, length);
    });
    return {estimate_discounts(with_count), size};
  }

  void estimate_unigrams() {
    const Discounts discounts = discounts_and_size(1).first;
    std::vector<uint32_t> counts(vocabulary_size_);
    double total = 0, discounted = 0;
    for_each_ngram(1, [&](size_t first, size_t, uint32_t count) {
      counts[words_[suffixes_.positions[first]]] = count;
      total += count;
      discounted += discounts[std::min(count, 3u)];
    });
    if (total == 0) total = discounted = 1;
    const double uniform_share = discounted / (vocabulary_size_ - 1);
    lower_ = workspace_.array<Ngram>(vocabulary_size_);
    for (WordId word = 0; word < vocabulary_size_; ++word) {
      const double kept = counts[word] - double(discounts[std::min(counts[word], 3u)]);
      const float probability = word == kSentenceStart ? 1 : (kept + uniform_share) / total;
      lower_[word] = {1, word, probability, Ngram::kNotAContext};
    }
    lower_slots_ = workspace_.array<uint32_t>(words_.size);
    std::copy(words_.begin(), words_.end(), lower_slots_.begin());
  }

  Array<Ngram> estimate(size_t length, size_t& total) {
    const auto [discounts, size] = discounts_and_size(length);
    total += size;
    const Array<Ngram> table = workspace_.array<Ngram>(slots_for(size));
    const Array<ContextSums> sums = workspace_.array<ContextSums>(lower_.size);
    const Array<uint32_t> slots = workspace_.array<uint32_t>(size);
    count(length, discounts, table, sums, slots);
    if (length < order_) note_slots(length, slots.data);
    for (Ngram& ngram : table) {
      if (!ngram.suffix) continue;
      const uint32_t count = bit_cast<uint32_t>(ngram.signed_probability);
      const ContextSums context = sums[bit_cast<uint32_t>(ngram.backoff)];
      float& lower = lower_[ngram.suffix - 1].signed_probability;
      lower = -std::fabs(lower);
      const double kept = count - double(discounts[std::min(count, 3u)]);
      ngram.signed_probability = (kept - context.discounted * lower) / context.count;
      ngram.backoff = Ngram::kNotAContext;
    }
    for (size_t slot = 0; slot < sums.size; ++slot) {
      if (sums[slot].is_context)
        lower_[slot].backoff = to_log(sums[slot].discounted / sums[slot].count);
    }
    return table;
  }

  // Enters the n-grams, and lists their `slots`. For now their two floats hold the bits of a count
  // and a context's slot. All of a pruned n-gram's count goes to backing off.
  void count(size_t length, const Discounts& discounts, Span<Ngram> table, Span<ContextSums> sums,
             Span<uint32_t> slots) {
    struct Pending {
      uint32_t count, position;
      bool is_pruned;
      uint64_t hash;
    };
    std::vector<Pending> batch;
    uint32_t* listed = slots.data;
    // In batches, so that the cache misses overlap.
    const auto enter_batch = [&] {
      for (Pending& ngram : batch) {
        const uint32_t context = lower_slots_[ngram.position + 1];
        if (context != kPruned) __builtin_prefetch(&sums[context]);
        if (ngram.is_pruned) continue;
        ngram.hash = hash_ngram(&words_[ngram.position], length);
        __builtin_prefetch(&table[home_slot(ngram.hash, table.size)]);
      }
      for (const auto& [count, position, is_pruned, hash] : batch) {
        const uint32_t suffix = lower_slots_[position], context = lower_slots_[position + 1];
        if (context == kPruned) continue;
        sums[context].count += count;
        sums[context].discounted += is_pruned ? count : discounts[std::min(count, 3u)];
        if (is_pruned) continue;
        sums[context].is_context = true;
        const WordId oldest = words_[position + length - 1];
        const size_t slot = *listed++ = probe(table, hash, suffix, oldest);
        table[slot] = {suffix + 1, oldest, bit_cast<float>(count), bit_cast<float>(context)};
      }
      batch.clear();
    };
    for_each_ngram(length, [&](uint32_t first, uint32_t end, uint32_t count) {
      const uint32_t position = suffixes_.positions[first];
      __builtin_prefetch(&words_[position]);
      __builtin_prefetch(&lower_slots_[position]);
      batch.push_back({count, position, is_pruned(first, end, length), 0});
      if (batch.size() == 64) enter_batch();
    });
    enter_batch();
  }

  // A pass of its own, so that one array as long as the corpus serves every order.
  void note_slots(size_t length, const uint32_t* listed) {
    for_each_ngram(length, [&](size_t first, size_t end, size_t) {
      const uint32_t slot = is_pruned(first, end, length) ? kPruned : *listed++;
      for (size_t i = first; i < end; ++i) lower_slots_[suffixes_.positions[i]] = slot;
    });
  }

  void write_lower(ModelWriter& file) {
    for (Ngram& ngram : lower_) {
      float& value = ngram.signed_probability;
      if (ngram.suffix) value = std::copysign(to_log(std::fabs(value)), value);
    }
    file.add_section(lower_.data, lower_.size);
  }

  static float to_log(float value) { return std::max(std::log10(value), kLogZero); }

  Span<WordId> words_;
  size_t vocabulary_size_, order_, prunable_end_ = 0;
  Workspace& workspace_;
  SuffixArray suffixes_;
  Array<Ngram> lower_;
  Array<uint32_t> lower_slots_;  // for each position, the slot in `lower_` of the n-gram there
};

}  // namespace

size_t build_lm(const Path& text, const Path& lm, size_t order, size_t prunable, size_t threads,
                size_t memory_mb, const Path& scratch) {
  Workspace workspace(memory_mb, scratch);
  VocabularyBuilder vocabulary = start_lm_vocabulary();
  const Array<WordId> words = read_reversed(text, vocabulary, workspace);
  ModelWriter file(lm, ModelKind::kLanguageModel);
  vocabulary.write(file);
  const size_t ngrams =
      Estimator(words, vocabulary.size(), order, prunable, threads, workspace).write(file);
  file.finish();
  return ngrams;
}

}  // namespace freshmt

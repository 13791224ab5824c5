// The mapped form of phrase tables and reordering tables. Scores are natural logarithms.
//
// Sections: records, a hash index of them, a summary, the vocabulary. Integers are varints.
//   record = size in bytes, source phrase, one or more options
//   option = target phrase, size in bytes of the rest, scores, orientations (optional), links
//   phrase = length, word ids
//   score  = a float or, if quantised, a byte b that stands for -100 (b / 255)^2
//   orientations = for a pair seen once, 3 * the one before + the one after; or else 9, six counts
//   link   = source word * target length + target word
// A phrase table has a record for each source phrase. With orientations it is a reordering table
// too. A reordering table by itself has a record for each pair, with six scores; in version 1 of
// the format, six counts may take their place.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "common/vocabulary.hpp"
#include "common/workspace.hpp"

namespace freshmt {

inline constexpr float kLowestScore = -100;  // Moses's floor

// Towards the phrase before, then towards the phrase after, each in this order.
enum Orientation { kMonotone, kSwap, kDiscontinuous, kOrientations };
inline constexpr size_t kReorderingScores = 2 * kOrientations;

using OrientationCounts = std::array<uint32_t, kReorderingScores>;

struct Word {
  std::string_view text;
  uint64_t hash;
};

using Link = std::pair<uint32_t, uint32_t>;

// What a table's options hold.
struct TableForm {
  uint32_t has_orientations : 1, is_quantised : 1, unused : 30;
};

struct TableSummary {
  uint32_t score_count = 0;
  uint32_t longest_source = 0;
  TableForm form{};
};

uint64_t pair_key(Span<const Word> source, Span<const Word> target);

// Encodes records in memory.
class RecordBuffer {
 public:
  explicit RecordBuffer(TableForm form = {}) : form_(form) {}

  void start_record(Span<const WordId> source);
  void add_option(Span<const WordId> target, Span<const float> scores, Span<const Link> links,
                  const OrientationCounts& counts = {});
  void end_record();

 private:
  friend class TableWriter;
  char* reserve(size_t values);

  TableForm form_;
  std::string bytes_, record_, details_;
  size_t record_size_ = 0, records_ = 0, longest_source_ = 0;
};

class TableWriter {
 public:
  TableWriter(const std::string& path, ModelKind kind);
  // Empties the buffer.
  void write(RecordBuffer& records);
  void finish(size_t score_count, TableForm form, const VocabularyBuilder& vocabulary,
              Workspace& workspace);

 private:
  ModelWriter file_;
  ModelKind kind_;
  size_t records_ = 0, longest_source_ = 0;
};

// Reads encoded bytes. Past their end it gives zeros, so a damaged file cannot lead it astray.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const char* start, const char* end) : at_(start), end_(end) {}

  bool done() const { return at_ == end_; }
  const char* position() const { return at_; }

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; at_ != end_ && shift < 64; shift += 7) {
      const uint8_t byte = *at_++;
      value |= uint64_t(byte & 127) << shift;
      if (byte < 128) break;
    }
    return value;
  }

  uint8_t byte() { return done() ? 0 : *at_++; }

  float score() {
    float value = 0;
    if (size_t(end_ - at_) >= sizeof value) {
      std::memcpy(&value, std::exchange(at_, at_ + sizeof value), sizeof value);
    }
    return value;
  }

  // Splits off this many bytes.
  Cursor take(size_t size) {
    const char* start = std::exchange(at_, at_ + std::min<size_t>(size, end_ - at_));
    return {start, at_};
  }

  // Reads a size, and splits off that many bytes.
  Cursor block() { return take(number()); }

  // Reads a phrase, and splits off its word ids.
  Cursor phrase() {
    size_t length = number();
    const char* start = at_;
    for (; length && at_ != end_; ++at_) length -= uint8_t(*at_) < 128;
    return {start, at_};
  }

 private:
  const char *at_ = nullptr, *end_ = nullptr;
};

struct StoredOption {
  Cursor target, details;

  static StoredOption read(Cursor& options) { return {options.phrase(), options.block()}; }
};

class PairTable {
 public:
  PairTable(const std::string& path, ModelKind kind);

  // What the file is, whatever it was opened as.
  ModelKind kind() const { return file_.kind(); }
  size_t score_count() const { return summary_.score_count; }
  size_t longest_source() const { return summary_.longest_source; }
  TableForm form() const { return summary_.form; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  Cursor records() const { return {records_.begin(), records_.end()}; }

  // In a phrase table: the options of a source phrase, which may be none.
  Cursor find(Span<const Word> source) const;
  // In a reordering table by itself.
  std::optional<StoredOption> find(Span<const Word> source, Span<const Word> target) const;

  // There too: starts reading the index for this pair, so that lookups overlap.
  void prefetch(Span<const Word> source, Span<const Word> target) const;

  void read_scores(const StoredOption& option, float* scores) const;
  std::vector<Link> read_links(const StoredOption& option) const;
  OrientationCounts read_counts(const StoredOption& option) const;
  void read_reordering(const StoredOption& option, float* scores) const;
  // Replaces `words`.
  void spell(Cursor phrase, std::vector<Word>& words) const;

 private:
  template <class Matches>
  bool search(uint64_t key, Matches matches) const;
  bool spells(Cursor phrase, Span<const Word> words) const;
  Cursor after_scores(const StoredOption& option) const;

  ModelFile file_;
  Span<const char> records_;
  Span<const uint64_t> index_;
  TableSummary summary_;
  Vocabulary vocabulary_;
};

}  // namespace freshmt

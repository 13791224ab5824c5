// The mapped form of phrase tables and reordering tables. Scores are natural logarithms.
//
// Sections: records, a hash index of them, a summary, the vocabulary. Integers are varints.
//   record = size in bytes, source phrase, one or more options
//   option = target phrase, size in bytes of the rest, scores, links
//   phrase = length, word ids
//   link   = source word * target length + target word
// A phrase table has a record for each source phrase. A reordering table has one for each pair,
// because it is asked about pairs.
#pragma once

#include <optional>
#include <vector>

#include "common/vocabulary.hpp"
#include "common/workspace.hpp"

namespace freshmt {

inline constexpr float kLowestScore = -100;  // Moses's floor

// Towards the phrase before, then towards the phrase after, each in this order.
enum Orientation { kMonotone, kSwap, kDiscontinuous, kOrientations };
inline constexpr size_t kReorderingScores = 2 * kOrientations;

struct Word {
  std::string_view text;
  uint64_t hash;
};

using Link = std::pair<uint32_t, uint32_t>;

struct TableSummary {
  uint32_t score_count = 0;
  uint32_t longest_source = 0;
  // Whether scores are orientation counts, a quarter of the size, and are smoothed when read.
  uint32_t holds_counts = 0;
};

// Encodes records in memory.
class RecordBuffer {
 public:
  void start_record(Span<const WordId> source);
  void add_option(Span<const WordId> target, Span<const float> scores, Span<const Link> links);
  void add_option(Span<const WordId> target, const uint32_t (&counts)[kReorderingScores]);
  void end_record();

 private:
  friend class TableWriter;
  char* reserve(size_t values);

  std::string bytes_, record_;
  size_t record_size_ = 0, records_ = 0, longest_source_ = 0;
};

class PairTable;

class TableWriter {
 public:
  TableWriter(const std::string& path, ModelKind kind);
  // Empties the buffer.
  void write(RecordBuffer& records);
  // Copies the records of a table that numbers its words as this one will.
  void write(const PairTable& shard);
  void finish(size_t score_count, bool holds_counts, const VocabularyBuilder& vocabulary,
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

  float score() {
    float value = 0;
    if (size_t(end_ - at_) >= sizeof value) {
      std::memcpy(&value, std::exchange(at_, at_ + sizeof value), sizeof value);
    }
    return value;
  }

  // Reads a size, and splits off that many bytes.
  Cursor block() {
    const size_t size = number();
    const char* start = std::exchange(at_, at_ + std::min<size_t>(size, end_ - at_));
    return {start, at_};
  }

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

  size_t score_count() const { return summary_.score_count; }
  size_t longest_source() const { return summary_.longest_source; }
  bool holds_counts() const { return summary_.holds_counts; }
  const Vocabulary& vocabulary() const { return vocabulary_; }
  Cursor records() const { return {records_.begin(), records_.end()}; }

  // In a phrase table: the options of a source phrase, which may be none.
  Cursor find(Span<const Word> source) const;
  // In a reordering table.
  std::optional<StoredOption> find(Span<const Word> source, Span<const Word> target) const;

  // In a reordering table: starts reading the index for this pair, so that lookups overlap.
  void prefetch(Span<const Word> source, Span<const Word> target) const;

  void read_scores(const StoredOption& option, float* scores) const;
  std::vector<Link> read_links(const StoredOption& option) const;

 private:
  template <class Matches>
  bool search(uint64_t key, Matches matches) const;
  bool spells(Cursor phrase, Span<const Word> words) const;

  ModelFile file_;
  Span<const char> records_;
  Span<const uint64_t> index_;
  TableSummary summary_;
  Vocabulary vocabulary_;
};

// Makes one table of all the shards of one build_table, given in order.
void join_tables(const std::vector<Path>& shards, const Path& whole, ModelKind kind,
                 size_t memory_mb, const Path& scratch);

}  // namespace freshmt

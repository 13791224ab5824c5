#include "table/pair_table.hpp"

#include <algorithm>
#include <cmath>

namespace freshmt {
namespace {

// A slot of the index is 0, or 24 bits of the key above 1 + the record's offset.
constexpr int kOffsetBits = 40;
constexpr uint64_t kOffsetMask = (uint64_t(1) << kOffsetBits) - 1;
constexpr uint64_t kBetweenPhrases = 1;
constexpr float kOrientationSmoothing = 0.5;

uint64_t fingerprint(uint64_t key) { return (key ^ key >> 24) << kOffsetBits; }

uint64_t extend_key(uint64_t key, Span<const Word> words) {
  for (const Word& word : words) key = combine(key, word.hash);
  return key;
}

uint64_t pair_key(Span<const Word> source, Span<const Word> target) {
  return extend_key(combine(extend_key(0, source), kBetweenPhrases), target);
}

uint64_t extend_key(uint64_t key, Cursor phrase, const VocabularyBuilder& vocabulary) {
  while (!phrase.done()) key = combine(key, vocabulary.hash(phrase.number()));
  return key;
}

char* put_number(char* out, uint64_t value) {
  for (; value >= 128; value >>= 7) *out++ = char(value | 128);
  *out++ = char(value);
  return out;
}

size_t number_size(uint64_t value) {
  size_t size = 1;
  for (; value >= 128; value >>= 7) ++size;
  return size;
}

char* put_phrase(char* out, Span<const WordId> phrase) {
  out = put_number(out, phrase.size);
  for (const WordId word : phrase) out = put_number(out, word);
  return out;
}

}  // namespace

// Room for this many more values in the record, each as wide as a varint can be.
char* RecordBuffer::reserve(size_t values) {
  const size_t size = record_size_ + 10 * values;
  if (record_.size() < size) record_.resize(2 * size);
  return record_.data() + record_size_;
}

void RecordBuffer::start_record(Span<const WordId> source) {
  record_size_ = 0;
  const char* end = put_phrase(reserve(1 + source.size), source);
  record_size_ = end - record_.data();
  longest_source_ = std::max(longest_source_, source.size);
}

void RecordBuffer::add_option(Span<const WordId> target, Span<const float> scores,
                              Span<const Link> links) {
  char* out = put_phrase(reserve(2 + target.size + scores.size + links.size), target);
  size_t size = scores.size * sizeof(float);
  for (const auto& [from, to] : links) size += number_size(from * target.size + to);
  out = put_number(out, size);
  out = std::copy_n(reinterpret_cast<const char*>(scores.data), scores.size * sizeof(float), out);
  for (const auto& [from, to] : links) out = put_number(out, from * target.size + to);
  record_size_ = out - record_.data();
}

void RecordBuffer::add_option(Span<const WordId> target,
                              const uint32_t (&counts)[kReorderingScores]) {
  char* out = put_phrase(reserve(2 + target.size + kReorderingScores), target);
  size_t size = 0;
  for (const uint32_t count : counts) size += number_size(count);
  out = put_number(out, size);
  for (const uint32_t count : counts) out = put_number(out, count);
  record_size_ = out - record_.data();
}

void RecordBuffer::end_record() {
  char size[10];
  bytes_.append(size, put_number(size, record_size_) - size).append(record_.data(), record_size_);
  ++records_;
}

TableWriter::TableWriter(const std::string& path, ModelKind kind) : file_(path, kind), kind_(kind) {
  file_.start_section();
}

void TableWriter::write(RecordBuffer& records) {
  file_.append(records.bytes_);
  records.bytes_.clear();
  records_ += std::exchange(records.records_, 0);
  longest_source_ = std::max(longest_source_, records.longest_source_);
}

void TableWriter::write(const PairTable& shard) {
  for (Cursor records = shard.records(); !records.done(); ++records_) {
    const char* start = records.position();
    records.block();
    file_.append({start, size_t(records.position() - start)});
  }
  longest_source_ = std::max(longest_source_, shard.longest_source());
}

void TableWriter::finish(size_t score_count, bool holds_counts, const VocabularyBuilder& vocabulary,
                         Workspace& workspace) {
  const Array<uint64_t> index = workspace.array<uint64_t>(slots_for(records_));
  const MappedFile written = file_.read_back();
  const std::string_view bytes = written.bytes().substr(sizeof(ModelHeader));
  Cursor records(bytes.data(), bytes.data() + bytes.size());
  // In batches, so that the cache misses overlap.
  for (size_t batches = 1; !records.done(); ++batches) {
    std::pair<size_t, uint64_t> batch[64];
    size_t size = 0;
    for (; size < std::size(batch) && !records.done(); ++size) {
      const uint64_t offset = records.position() - bytes.data();
      Cursor record = records.block();
      uint64_t key = extend_key(0, record.phrase(), vocabulary);
      if (kind_ == ModelKind::kReorderingTable) {
        key = extend_key(combine(key, kBetweenPhrases), record.phrase(), vocabulary);
      }
      batch[size] = {home_slot(key, index.size), fingerprint(key) | (offset + 1)};
      __builtin_prefetch(&index[batch[size].first]);
    }
    for (auto [slot, entry] : Span<std::pair<size_t, uint64_t>>{batch, size}) {
      while (index[slot]) slot = next_slot(slot, index.size);
      index[slot] = entry;
    }
    if (batches % 8192 == 0) written.release_pages();
  }
  file_.add_section(index.data, index.size);
  const TableSummary summary{uint32_t(score_count), uint32_t(longest_source_), holds_counts};
  file_.add_section(&summary, 1);
  vocabulary.write(file_);
  file_.finish();
}

PairTable::PairTable(const std::string& path, ModelKind kind)
    : file_(path, kind),
      records_(file_.section<char>(0)),
      index_(file_.section<uint64_t>(1)),
      vocabulary_(file_, 3) {
  const Span<const TableSummary> summary = file_.section<TableSummary>(2);
  if (!summary.size || !index_.size) file_.damaged();
  summary_ = summary[0];
  const bool reorders = kind == ModelKind::kReorderingTable;
  if (reorders ? score_count() != kReorderingScores
               : summary_.holds_counts || (records_.size && score_count() > records_.size)) {
    file_.damaged();
  }
}

template <class Matches>
bool PairTable::search(uint64_t key, Matches matches) const {
  size_t slot = home_slot(key, index_.size);
  for (size_t probes = 0; index_[slot]; slot = next_slot(slot, index_.size)) {
    if (++probes == index_.size) file_.damaged();
    if ((index_[slot] & ~kOffsetMask) != fingerprint(key)) continue;
    const uint64_t offset = (index_[slot] & kOffsetMask) - 1;
    if (offset >= records_.size) file_.damaged();
    if (matches(Cursor(&records_[offset], records_.end()).block())) return true;
  }
  return false;
}

bool PairTable::spells(Cursor phrase, Span<const Word> words) const {
  for (const Word& word : words) {
    if (phrase.done() || vocabulary_[phrase.number()] != word.text) return false;
  }
  return phrase.done();
}

Cursor PairTable::find(Span<const Word> source) const {
  Cursor options;
  const bool found = search(extend_key(0, source), [&](Cursor record) {
    options = record;
    return spells(options.phrase(), source);
  });
  return found ? options : Cursor();
}

std::optional<StoredOption> PairTable::find(Span<const Word> source,
                                            Span<const Word> target) const {
  StoredOption option;
  const bool found = search(pair_key(source, target), [&](Cursor record) {
    if (!spells(record.phrase(), source)) return false;
    option = StoredOption::read(record);
    return spells(option.target, target);
  });
  return found ? std::optional(option) : std::nullopt;
}

void PairTable::prefetch(Span<const Word> source, Span<const Word> target) const {
  __builtin_prefetch(&index_[home_slot(pair_key(source, target), index_.size)]);
}

void PairTable::read_scores(const StoredOption& option, float* scores) const {
  Cursor details = option.details;
  if (!summary_.holds_counts) {
    for (size_t i = 0; i < score_count(); ++i) {
      scores[i] = details.score();
      if (!(std::fabs(scores[i]) <= 1000)) file_.damaged();
    }
    return;
  }
  for (float* side : {scores, scores + kOrientations}) {
    float total = 0;
    for (int i = 0; i < kOrientations; ++i) {
      total += side[i] = details.number() + kOrientationSmoothing;
    }
    for (int i = 0; i < kOrientations; ++i) side[i] = std::log(side[i] / total);
  }
}

std::vector<Link> PairTable::read_links(const StoredOption& option) const {
  size_t length = 0;
  for (Cursor target = option.target; !target.done(); target.number()) ++length;
  Cursor details = option.details;
  for (size_t i = 0; i < score_count(); ++i) details.score();
  std::vector<Link> links;
  while (length && !details.done()) {
    const uint64_t link = details.number();
    links.emplace_back(link / length, link % length);
  }
  return links;
}

void join_tables(const std::vector<Path>& shards, const Path& whole, ModelKind kind,
                 size_t memory_mb, const Path& scratch) {
  const PairTable first(shards.at(0), kind);
  VocabularyBuilder vocabulary;
  for (size_t id = 0; id < first.vocabulary().size(); ++id) vocabulary.add(first.vocabulary()[id]);
  TableWriter file(whole, kind);
  for (const Path& shard : shards) file.write(PairTable(shard, kind));
  Workspace workspace(memory_mb, scratch);
  file.finish(first.score_count(), first.holds_counts(), vocabulary, workspace);
}

}  // namespace freshmt

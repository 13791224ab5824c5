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
constexpr uint64_t kSeenAgain = kOrientations * kOrientations;
// The steps are finest among the likely options, which are the ones that compete.
constexpr float kPerSquaredByte = kLowestScore / (255 * 255);

uint64_t fingerprint(uint64_t key) { return (key ^ key >> 24) << kOffsetBits; }

uint64_t extend_key(uint64_t key, Span<const Word> words) {
  for (const Word& word : words) key = combine(key, word.hash);
  return key;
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

char* put_phrase(char* out, Span<const WordId> phrase) {
  out = put_number(out, phrase.size);
  for (const WordId word : phrase) out = put_number(out, word);
  return out;
}

char* put_counts(char* out, const OrientationCounts& counts) {
  if (counts[kMonotone] + counts[kSwap] + counts[kDiscontinuous] == 1) {
    const auto turn = [](const uint32_t* side) { return side[kSwap] + 2 * side[kDiscontinuous]; };
    return put_number(out, kOrientations * turn(&counts[0]) + turn(&counts[kOrientations]));
  }
  out = put_number(out, kSeenAgain);
  for (const uint32_t count : counts) out = put_number(out, count);
  return out;
}

OrientationCounts take_counts(Cursor& details, uint64_t first) {
  OrientationCounts counts{};
  if (first < kSeenAgain) {
    counts[first / kOrientations] = counts[kOrientations + first % kOrientations] = 1;
  } else {
    for (uint32_t& count : counts) count = details.number();
  }
  return counts;
}

}  // namespace

uint64_t pair_key(Span<const Word> source, Span<const Word> target) {
  return extend_key(combine(extend_key(0, source), kBetweenPhrases), target);
}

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
                              Span<const Link> links, const OrientationCounts& counts) {
  const size_t values = 1 + counts.size() + scores.size + links.size;
  if (details_.size() < 10 * values) details_.resize(10 * values);
  char* end = details_.data();
  for (const float& score : scores) {
    if (form_.is_quantised) {
      *end++ = char(int(std::sqrt(std::clamp(score, kLowestScore, 0.0f) / kPerSquaredByte) + 0.5f));
    } else {
      end = std::copy_n(reinterpret_cast<const char*>(&score), sizeof score, end);
    }
  }
  if (form_.has_orientations) end = put_counts(end, counts);
  for (const auto& [from, to] : links) end = put_number(end, from * target.size + to);
  char* out = put_phrase(reserve(2 + target.size + values), target);
  out = std::copy(details_.data(), end, put_number(out, end - details_.data()));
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

void TableWriter::finish(size_t score_count, TableForm form, const VocabularyBuilder& vocabulary,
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
  const TableSummary summary{uint32_t(score_count), uint32_t(longest_source_), form};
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
  if (file_.kind() == ModelKind::kReorderingTable
          ? score_count() != kReorderingScores
          : records_.size && score_count() > records_.size) {
    file_.damaged();
  }
  if (file_.kind() != kind && !form().has_orientations) {
    throw InputError(path + ": is a phrase table with no reordering scores. Check the path.");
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
  for (size_t i = 0; i < score_count(); ++i) {
    if (form().is_quantised) {
      const int byte = details.byte();
      scores[i] = kPerSquaredByte * (byte * byte);
    } else if (!(std::fabs(scores[i] = details.score()) <= 1000)) {
      file_.damaged();
    }
  }
}

Cursor PairTable::after_scores(const StoredOption& option) const {
  Cursor details = option.details;
  details.take(score_count() * (form().is_quantised ? 1 : sizeof(float)));
  return details;
}

OrientationCounts PairTable::read_counts(const StoredOption& option) const {
  if (!form().has_orientations) return {};
  const bool is_alone = kind() == ModelKind::kReorderingTable;
  Cursor details = is_alone ? option.details : after_scores(option);
  return take_counts(details, is_alone ? kSeenAgain : details.number());
}

void PairTable::read_reordering(const StoredOption& option, float* scores) const {
  if (!form().has_orientations) return read_scores(option, scores);
  const OrientationCounts counts = read_counts(option);
  std::copy(counts.begin(), counts.end(), scores);
  for (float* side : {scores, scores + kOrientations}) {
    float total = 0;
    for (int i = 0; i < kOrientations; ++i) total += side[i] += kOrientationSmoothing;
    for (int i = 0; i < kOrientations; ++i) side[i] = std::log(side[i] / total);
  }
}

std::vector<Link> PairTable::read_links(const StoredOption& option) const {
  size_t length = 0;
  for (Cursor target = option.target; !target.done(); target.number()) ++length;
  Cursor details = after_scores(option);
  if (form().has_orientations) take_counts(details, details.number());
  std::vector<Link> links;
  while (length && !details.done()) {
    const uint64_t link = details.number();
    links.emplace_back(link / length, link % length);
  }
  return links;
}

void PairTable::spell(Cursor phrase, std::vector<Word>& words) const {
  for (words.clear(); !phrase.done();) {
    const std::string_view word = vocabulary_[phrase.number()];
    words.push_back({word, hash_word(word)});
  }
}

}  // namespace freshmt

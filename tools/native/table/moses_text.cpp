#include "table/moses_text.hpp"

#include "common/text.hpp"
#include "table/pair_table.hpp"

namespace freshmt {
namespace {

constexpr std::string_view kSeparator = "|||";
constexpr size_t kMaxPhraseWords = 255;

std::string_view take_field(std::string_view& line) {
  const std::string_view field = line.substr(0, line.find(kSeparator));
  line.remove_prefix(std::min(line.size(), field.size() + kSeparator.size()));
  return field;
}

template <class T>
Span<const T> span_of(const std::vector<T>& items) {
  return {items.data(), items.size()};
}

class Packer {
 public:
  Packer(TextFile& text, const std::string& path, ModelKind kind)
      : text_(text),
        file_(path, kind),
        reorders_(kind == ModelKind::kReorderingTable),
        score_count_(reorders_ ? kReorderingScores : 0) {}

  void pack(Workspace& workspace) {
    if (reorders_) {
      for (std::string_view line; text_.next_nonblank(line); end_record()) {
        parse(line);
        records_.start_record(span_of(source_));
        add_option();
      }
    } else {
      pack_by_source(workspace);
    }
    file_.finish(score_count_, {}, vocabulary_, workspace);
  }

 private:
  struct Line {
    uint64_t source_hash;
    const char *start, *end;
  };

  void pack_by_source(Workspace& workspace) {
    const Array<Line> lines = workspace.array<Line>(text_.count_lines());
    Line* end = lines.data;
    for (std::string_view line; text_.next_nonblank(line);) {
      parse(line);
      uint64_t hash = 0;
      for (const WordId word : source_) hash = combine(hash, word);
      *end++ = {hash, line.data(), line.data() + line.size()};
    }
    std::sort(lines.data, end, [](const Line& a, const Line& b) {
      return std::pair(a.source_hash, a.start) < std::pair(b.source_hash, b.start);
    });
    for (const Line* line = lines.data; line != end; ++line) {
      parse({line->start, size_t(line->end - line->start)});
      if (line == lines.data || line[-1].source_hash != line->source_hash) {
        records_.start_record(span_of(source_));
      }
      add_option();
      if (line + 1 == end || line[1].source_hash != line->source_hash) end_record();
    }
  }

  void parse(std::string_view line) {
    parse_phrase(take_field(line), source_);
    parse_phrase(take_field(line), target_);
    scores_.clear();
    for_each_word(take_field(line), [&](std::string_view word) {
      double score;
      if (!parse_number(word, score) || score < 0 || std::isinf(score)) {
        text_.refuse(quote(word) + " is not a probability. Scores must not be logarithms.");
      }
      scores_.push_back(std::max<float>(std::log(score), kLowestScore));
    });
    if (source_.empty() || scores_.empty()) {
      text_.refuse("expected 'source ||| target ||| scores'. Give a table in Moses's text format.");
    }
    if (!score_count_) score_count_ = scores_.size();
    if (scores_.size() != score_count_) {
      text_.refuse("has " + std::to_string(scores_.size()) + " scores, not " +
                   std::to_string(score_count_) +
                   (reorders_ ? ". Use an msd-bidirectional-fe table." : ". Is the file whole?"));
    }
    links_.clear();
    for_each_word(reorders_ ? "" : take_field(line), [&](std::string_view word) {
      auto& [from, to] = links_.emplace_back();
      if (!parse_link(word, from, to) || from >= source_.size() || to >= target_.size()) {
        text_.refuse(quote(word) + " is not a link within this pair. The fourth field holds " +
                     "source-target links, counted from 0.");
      }
    });
  }

  void parse_phrase(std::string_view field, std::vector<WordId>& phrase) {
    phrase.clear();
    for_each_word(field, [&](std::string_view word) { phrase.push_back(vocabulary_.add(word)); });
    if (phrase.size() > kMaxPhraseWords) {
      text_.refuse("a phrase has over " + std::to_string(kMaxPhraseWords) + " words. Remove it.");
    }
  }

  void add_option() { records_.add_option(span_of(target_), span_of(scores_), span_of(links_)); }

  void end_record() {
    records_.end_record();
    file_.write(records_);
  }

  TextFile& text_;
  TableWriter file_;
  bool reorders_;
  size_t score_count_;
  VocabularyBuilder vocabulary_;
  RecordBuffer records_;
  std::vector<WordId> source_, target_;
  std::vector<float> scores_;
  std::vector<Link> links_;
};

// Orders records as their first lines would sort, without spelling them out.
class LineOrder {
 public:
  explicit LineOrder(const Vocabulary& vocabulary) : ranks_(vocabulary.size() + 1) {
    std::vector<std::pair<std::string, WordId>> spelt;
    for (WordId id = 0; id < ranks_.size(); ++id) {
      spelt.emplace_back(std::string(id < vocabulary.size() ? vocabulary[id] : kSeparator) + ' ',
                         id);
    }
    std::sort(spelt.begin(), spelt.end());
    for (size_t rank = 0; rank < spelt.size(); ++rank) ranks_[spelt[rank].second] = rank;
  }

  bool before(Cursor a, Cursor b) const {
    for (int side = 0; side < 2; ++side) {
      Cursor left = a.phrase(), right = b.phrase();
      while (!left.done() || !right.done()) {
        const uint32_t left_rank = take_rank(left), right_rank = take_rank(right);
        if (left_rank != right_rank) return left_rank < right_rank;
      }
    }
    return false;
  }

 private:
  uint32_t take_rank(Cursor& phrase) const {
    return phrase.done() ? ranks_.back() : ranks_[std::min(phrase.number(), ranks_.size() - 1)];
  }

  std::vector<uint32_t> ranks_;  // of each word, then of the separator
};

void append_phrase(const Vocabulary& vocabulary, Cursor phrase, std::string& line) {
  while (!phrase.done()) (line += vocabulary[phrase.number()]) += ' ';
  line += kSeparator;
}

}  // namespace

void pack_table(const Path& text, const Path& name, const Path& table, ModelKind kind,
                size_t memory_mb, const Path& scratch) {
  Workspace workspace(memory_mb, scratch);
  TextFile lines(text, name);
  Packer(lines, table, kind).pack(workspace);
}

void write_table_text(const Path& path, const Path& text, ModelKind kind) {
  const PairTable table(path, kind);
  std::vector<Cursor> records;
  for (Cursor rest = table.records(); !rest.done();) records.push_back(rest.block());
  const LineOrder order(table.vocabulary());
  std::sort(records.begin(), records.end(), [&](Cursor a, Cursor b) { return order.before(a, b); });

  FileWriter file(text);
  const bool reorders = kind == ModelKind::kReorderingTable;
  std::vector<float> scores(records.empty() ? 0
                            : reorders      ? kReorderingScores
                                            : table.score_count());
  std::vector<std::string> lines;
  for (Cursor record : records) {
    const Cursor source = record.phrase();
    for (lines.clear(); !record.done();) {
      const StoredOption option = StoredOption::read(record);
      std::string& line = lines.emplace_back();
      append_phrase(table.vocabulary(), source, line);
      append_phrase(table.vocabulary(), option.target, line += ' ');
      reorders ? table.read_reordering(option, scores.data())
               : table.read_scores(option, scores.data());
      for (const double score : scores) append_number(line += ' ', std::exp(score), 6);
      if (reorders) continue;
      line += " |||";
      for (const auto& [from, to] : table.read_links(option)) {
        line += ' ' + std::to_string(from) + '-' + std::to_string(to);
      }
      line += " ||| ||| |||";  // No counts, sparse scores or properties.
    }
    std::sort(lines.begin(), lines.end());
    for (std::string& line : lines) file.write(line += '\n');
  }
  file.close();
}

}  // namespace freshmt

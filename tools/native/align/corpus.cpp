#include "align/corpus.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <unordered_map>
#include <utility>

#include "align/links.hpp"
#include "common/parallel.hpp"

namespace freshmt {
namespace {

constexpr size_t kStemLetters = 5;
// The sweeps before these go by stems alone, which is quicker and as good.
constexpr size_t kSweepsOnWords = 2;
// A block's pairs are out of the counts together, and aligned side by side.
constexpr size_t kBlocks = 200;
// Fewer pairs are not worth starting a thread for.
constexpr size_t kPairsAThread = 8;

std::string_view stem_of(std::string_view word) {
  size_t end = 0;
  for (size_t letters = 0; end < word.size(); ++end) {
    if ((uint8_t(word[end]) & 0xc0) != 0x80 && ++letters > kStemLetters) break;
  }
  return word.substr(0, end);
}

// Gives equal texts equal numbers, from 0.
class Numbering {
 public:
  uint32_t operator()(std::string_view text) {
    return numbers_.emplace(text, numbers_.size()).first->second;
  }

 private:
  std::unordered_map<std::string_view, uint32_t> numbers_;
};

// The counts of one source word with each target word. Most rows fit in a cache line or two.
class Row {
 public:
  // Rounding may have left a trace of a large count that was taken out.
  float count(uint32_t word) const { return std::max(slots_[locate(word)].count, 0.f); }

  void add(uint32_t word, float amount) {
    if (4 * used_ >= slots_.size()) grow();
    Slot& slot = slots_[locate(word)];
    used_ += !slot.tag;
    slot = {word + 1, slot.count + amount};
  }

 private:
  struct Slot {
    uint32_t tag;  // the word + 1, or 0 for an empty slot
    float count;
  };

  size_t locate(uint32_t word) const {
    size_t at = (uint64_t(word * 0x9e3779b1U) * slots_.size()) >> 32;
    while ((slots_[at].tag != word + 1) & (slots_[at].tag != 0))
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.tag) slots_[locate(slot.tag - 1)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(8);
  size_t used_ = 0;
};

// The counts of stems, or of whole words. One thread changes them, in a fixed order.
struct Level {
  // By side: each word's class, and each class's counts.
  std::vector<uint32_t> classes[2];
  std::vector<double> tokens[2], links[2];
  std::vector<Row> rows;

  void add_together(size_t source, size_t target, float count) {
    rows[classes[kSource][source]].add(classes[kTarget][target], count);
  }
};

// What one thread works in.
struct Worker {
  Evidence evidence;
  Posteriors posteriors;
  std::vector<uint32_t> columns;
  std::vector<int64_t> jumps[2];
};

class CorpusAligner {
 public:
  CorpusAligner(const TextSide (&sides)[2], const PriorLexicon& lexicon, size_t threads);

  // Calls visit(pair, worker) with the posteriors of each pair that has words on both sides.
  template <class Visit>
  void sweep(bool on_words, Visit visit);
  void count_jumps(Worker& worker) const;
  // Fills in the pair's origins, and returns its line.
  std::string link(size_t pair, Worker& worker) const;

 private:
  Span<const int32_t> sentence(Side side, size_t pair) const {
    const Span<const int64_t>& starts = sides_[side].starts;
    return {sides_[side].tokens.data + starts[pair], size_t(starts[pair + 1] - starts[pair])};
  }

  void renew_jumps();
  void recount(Level& level) const;
  void count(Level& level, size_t pair, int sign) const;
  void gather(const Level& level, size_t pair, Worker& worker, Evidence::Counts& counts) const;
  void compare_spellings(size_t pair, Worker& worker) const;

  const TextSide (&sides_)[2];
  const PriorLexicon& lexicon_;
  std::vector<Worker> workers_;
  // By side and word. Equal on the two sides for the same spelling, and for the same beginning.
  std::vector<uint32_t> spellings_[2], beginnings_[2];
  Level stems_, words_;
  Jumps jumps_[2];
  // By pair: its share of the counts, which it lacks until it is first aligned.
  std::vector<std::optional<std::vector<ExpectedLink>>> expected_;
};

CorpusAligner::CorpusAligner(const TextSide (&sides)[2], const PriorLexicon& lexicon,
                             size_t threads)
    : sides_(sides),
      lexicon_(lexicon),
      workers_(std::max<size_t>(threads, 1)),
      expected_(sides[kSource].starts.size - 1) {
  Numbering spellings, beginnings;
  for (const Side side : {kSource, kTarget}) {
    Numbering stems;
    for (const std::string_view word : sides[side].words) {
      spellings_[side].push_back(spellings(word));
      beginnings_[side].push_back(beginnings(word.substr(0, kLeastAlike)));
      words_.classes[side].push_back(words_.classes[side].size());
      stems_.classes[side].push_back(stems(stem_of(word)));
    }
    // There is one jump for each token of the other side that is linked, and a few more.
    const Span<const int64_t> jumps = sides[1 - side].prior_jumps;
    const int64_t earlier = std::accumulate(jumps.begin(), jumps.end(), int64_t(0));
    for (Worker& worker : workers_) {
      worker.evidence.all_tokens[side] = earlier + sides[side].tokens.size + kLeastTokens;
      worker.jumps[side].resize(sides[side].prior_jumps.size);
    }
  }
}

template <class Visit>
void CorpusAligner::sweep(bool on_words, Visit visit) {
  std::vector<Level*> levels{&stems_};
  if (on_words) levels.push_back(&words_);
  for (Level* level : levels) recount(*level);
  renew_jumps();
  // A block has every so many pairs, as neighbours share their rare words and need each other.
  const size_t pairs = expected_.size(), blocks = std::min(pairs, kBlocks);
  for (size_t block = 0; block < blocks; ++block) {
    const auto count_block = [&](int sign) {
      for (Level* level : levels) {
        for (size_t pair = block; pair < pairs; pair += blocks) count(*level, pair, sign);
      }
    };
    count_block(-1);
    const size_t size = (pairs - block + blocks - 1) / blocks;
    const size_t threads = std::min(workers_.size(), 1 + size / kPairsAThread);
    parallel_for(size, threads, [&](size_t task, size_t thread) {
      const size_t pair = block + task * blocks;
      if (!sentence(kSource, pair).size || !sentence(kTarget, pair).size) return;
      Worker& worker = workers_[thread];
      gather(stems_, pair, worker, worker.evidence.coarse);
      if (on_words) gather(words_, pair, worker, worker.evidence.fine);
      compare_spellings(pair, worker);
      worker.posteriors.compute(worker.evidence, jumps_);
      expected_[pair] = worker.posteriors.expected();
      visit(pair, worker);
    });
    count_block(1);
  }
}

// From the priors and the last sweep.
void CorpusAligner::renew_jumps() {
  for (const Side side : {kSource, kTarget}) {
    std::vector<int64_t> counts(sides_[side].prior_jumps.begin(), sides_[side].prior_jumps.end());
    for (Worker& worker : workers_) {
      for (size_t at = 0; at < counts.size(); ++at) {
        counts[at] += std::exchange(worker.jumps[side][at], 0);
      }
    }
    jumps_[side] = Jumps(counts);
  }
}

void CorpusAligner::count_jumps(Worker& worker) const {
  for (const Side from : {kSource, kTarget}) {
    std::vector<int64_t>& counts = worker.jumps[from];
    int last = -1;
    for (size_t at = 0; at < worker.posteriors.words(Side(1 - from)); ++at) {
      if (const int origin = worker.posteriors.origin(from, at); origin >= 0) {
        ++counts.at(counts.size() / 2 + origin - std::exchange(last, origin));
      }
    }
  }
}

// From nothing, which clears the rows of the links that no pair has any more.
void CorpusAligner::recount(Level& level) const {
  for (const Side side : {kSource, kTarget}) {
    const std::vector<uint32_t>& classes = level.classes[side];
    level.tokens[side].assign(classes.size(), 0);
    level.links[side].assign(classes.size(), 0);
    for (size_t word = 0; word < classes.size(); ++word) {
      level.tokens[side][classes[word]] += sides_[side].prior_tokens[word];
      level.links[side][classes[word]] += sides_[side].prior_links[word];
    }
  }
  level.rows.assign(level.classes[kSource].size(), Row());
  for (size_t entry = 0; entry < lexicon_.counts.size; ++entry) {
    level.add_together(lexicon_.sources[entry], lexicon_.targets[entry], lexicon_.counts[entry]);
  }
  for (size_t pair = 0; pair < expected_.size(); ++pair) count(level, pair, 1);
}

void CorpusAligner::count(Level& level, size_t pair, int sign) const {
  if (!expected_[pair]) return;
  for (const Side side : {kSource, kTarget}) {
    for (const int32_t word : sentence(side, pair)) {
      level.tokens[side][level.classes[side][word]] += sign;
    }
  }
  const auto sources = sentence(kSource, pair), targets = sentence(kTarget, pair);
  for (const auto& [i, j, units] : *expected_[pair]) {
    const float amount = float(sign * units) / kLinkUnit;
    level.links[kSource][level.classes[kSource][sources[i]]] += amount;
    level.links[kTarget][level.classes[kTarget][targets[j]]] += amount;
    level.add_together(sources[i], targets[j], amount);
  }
}

void CorpusAligner::gather(const Level& level, size_t pair, Worker& worker,
                           Evidence::Counts& counts) const {
  // The target comes last, and so leaves its classes in `columns`.
  for (const Side side : {kSource, kTarget}) {
    counts.words[side].clear();
    worker.columns.clear();
    for (const int32_t word : sentence(side, pair)) {
      const uint32_t own = worker.columns.emplace_back(level.classes[side][word]);
      const float tokens = level.tokens[side][own], links = level.links[side][own];
      counts.words[side].push_back({tokens, std::max(tokens - links, 0.f), links});
    }
  }
  counts.together.resize(counts.words[kSource].size() * worker.columns.size());
  float* cell = counts.together.data();
  for (const int32_t word : sentence(kSource, pair)) {
    const Row& row = level.rows[level.classes[kSource][word]];
    for (const uint32_t column : worker.columns) *cell++ = row.count(column);
  }
}

void CorpusAligner::compare_spellings(size_t pair, Worker& worker) const {
  const auto sources = sentence(kSource, pair), targets = sentence(kTarget, pair);
  worker.evidence.likeness.assign(sources.size * targets.size, 0);
  worker.columns.clear();
  for (const int32_t target : targets) worker.columns.push_back(beginnings_[kTarget][target]);
  for (size_t i = 0; i < sources.size; ++i) {
    const uint32_t beginning = beginnings_[kSource][sources[i]];
    for (size_t j = 0; j < targets.size; ++j) {
      if (worker.columns[j] != beginning) continue;
      worker.evidence.likeness[i * targets.size + j] =
          spellings_[kSource][sources[i]] == spellings_[kTarget][targets[j]]
              ? 1
              : likeness(sides_[kSource].words[sources[i]], sides_[kTarget].words[targets[j]]);
    }
  }
}

std::string CorpusAligner::link(size_t pair, Worker& worker) const {
  std::vector<Token> tokens[2];
  for (const Side side : {kSource, kTarget}) {
    const Span<const int32_t> words = sentence(side, pair);
    for (size_t at = 0; at < words.size; ++at) {
      tokens[side].push_back({spellings_[side][words[at]], sides_[side].words[words[at]].size()});
      if (const int origin = worker.posteriors.origin(Side(1 - side), at); origin >= 0) {
        sides_[side].origins[sides_[side].starts[pair] + at] =
            sides_[1 - side].starts[pair] + origin;
      }
    }
  }
  const auto is_unusual = [&](Link link) {
    const Evidence::Counts& counts = worker.evidence.fine;
    return counts.together[link.first * tokens[kTarget].size() + link.second] <
           kUnusual * counts.words[kSource][link.first].links;
  };
  std::string line;
  for (const auto& [i, j] : choose_links(worker.posteriors, worker.evidence, tokens, is_unusual)) {
    if (!line.empty()) line += ' ';
    line.append(std::to_string(i)).append("-").append(std::to_string(j));
  }
  return line;
}

}  // namespace

void align_corpus(const TextSide (&sides)[2], const PriorLexicon& lexicon, size_t sweeps,
                  size_t threads, const Path& links) {
  CorpusAligner aligner(sides, lexicon, threads);
  for (size_t left = sweeps; left > 1; --left) {
    aligner.sweep(left <= kSweepsOnWords,
                  [&](size_t, Worker& worker) { aligner.count_jumps(worker); });
  }
  std::vector<std::string> lines(sides[kSource].starts.size - 1);
  aligner.sweep(true,
                [&](size_t pair, Worker& worker) { lines[pair] = aligner.link(pair, worker); });
  FileWriter file(links);
  for (std::string& line : lines) file.write(line += '\n');
  file.close();
}

}  // namespace freshmt

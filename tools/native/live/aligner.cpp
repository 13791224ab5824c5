#include "live/aligner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace freshmt {
namespace {

constexpr size_t kFertilities = 8;
constexpr double kUnit = 1024;  // a count of one
// A post-edit counts for this many pairs of the priors, most of which are from another domain.
constexpr double kPairWeight = 2;
// Pseudo-counts that let a rare word translate as anything.
constexpr double kSmoothing = 1;
// Even a frequent word may be given a translation that it never had.
constexpr double kNovelty = 0.01;
constexpr double kSameSpelling = 0.2;
constexpr double kNull = 0.15;

// Posteriors needed: of both directions; of either, for two unlinked words; of either, for one.
constexpr double kAgreed = 0.3, kLeftOver = 0.1, kAttached = 0.5;
constexpr size_t kLongestEntry = 4;

// Of all tokens.
constexpr double kFunctionWord = 0.004;
// Of a word's links.
constexpr double kUnusual = 0.05;
// In little text, a word that has come a few times is not yet a common one.
constexpr double kLeastCommon = 20;
// Of the length of its two source words.
constexpr double kLeastCompound = 0.8;

uint64_t token_key(Side side, int64_t word) { return combine(combine(side, word), 0); }
uint64_t link_key(Side side, int64_t word) { return combine(combine(side, word), 1); }
uint64_t pair_key(int64_t source, int64_t target) { return combine(combine(2, source), target); }

// 1 for the same word, and less for words that start alike.
double likeness(const LivePair& pair, size_t i, size_t j) {
  if (pair.keys[kSource][i] == pair.keys[kTarget][j]) return 1;
  const std::string_view a = pair.words[kSource][i].text, b = pair.words[kTarget][j].text;
  size_t same = 0;
  while (same < std::min(a.size(), b.size()) && (a[same] | 32) == (b[same] | 32)) ++same;
  return same < 4 ? 0 : 0.1 * same / std::max(a.size(), b.size());
}

void add_link(LivePair& pair, size_t i, size_t j) {
  for (const auto& [word, other] :
       {std::pair(&pair.words[kSource][i], j), std::pair(&pair.words[kTarget][j], i)}) {
    word->low = std::min<size_t>(word->low, other);
    word->high = std::max<size_t>(word->high, other);
  }
  pair.links.emplace_back(i, j);
}

// Like grow-diag-final-and, but in order of confidence.
void choose_links(const std::vector<double>& forward, const std::vector<double>& reverse,
                  LivePair& pair) {
  auto &sources = pair.words[kSource], &targets = pair.words[kTarget];
  const size_t width = targets.size();
  std::vector<bool> chosen(forward.size());
  const auto link = [&](size_t i, size_t j) {
    chosen[i * width + j] = true;
    add_link(pair, i, j);
  };
  std::vector<size_t> rest;
  for (size_t cell = 0; cell < forward.size(); ++cell) {
    if (std::sqrt(forward[cell] * reverse[cell]) > kAgreed) {
      link(cell / width, cell % width);
    } else if (std::max(forward[cell], reverse[cell]) > kLeftOver) {
      rest.push_back(cell);
    }
  }
  std::stable_sort(rest.begin(), rest.end(), [&](size_t a, size_t b) {
    return forward[a] + reverse[a] > forward[b] + reverse[b];
  });
  for (const size_t cell : rest) {
    const size_t i = cell / width, j = cell % width;
    if (!sources[i].is_linked() && !targets[j].is_linked()) link(i, j);
  }
  const auto has_neighbour = [&](size_t i, size_t j) {
    for (size_t row = i - (i > 0); row <= i + 1 && row < sources.size(); ++row) {
      for (size_t column = j - (j > 0); column <= j + 1 && column < width; ++column) {
        if (chosen[row * width + column]) return true;
      }
    }
    return false;
  };
  for (size_t before = 0; std::exchange(before, pair.links.size()) != pair.links.size();) {
    for (const size_t cell : rest) {
      const size_t i = cell / width, j = cell % width;
      const bool attaches = (!targets[j].is_linked() && forward[cell] > kAttached) ||
                            (!sources[i].is_linked() && reverse[cell] > kAttached);
      if (attaches && has_neighbour(i, j)) link(i, j);
    }
  }
  // A short pair with no link at all, such as a glossary entry, is one phrase.
  if (pair.links.empty() && std::max(sources.size(), width) <= kLongestEntry) {
    for (size_t cell = 0; cell < forward.size(); ++cell) link(cell / width, cell % width);
  }
}

}  // namespace

Aligner::Aligner(std::vector<Priors> priors) : priors_(std::move(priors)) {
  for (const Side side : {kSource, kTarget}) {
    // A few made-up jumps, mostly short ones forward, stand in where the priors have none.
    for (int jump = -kLongestJump; jump <= kLongestJump; ++jump) {
      jumps_[side][jump + kLongestJump] = 20.0 / std::pow(1 + std::abs(jump - 1), 2);
    }
    for (const Priors& file : priors_) {
      const Priors::Words& words = file.sides[side];
      const int middle = words.jumps.size / 2;
      for (int jump = -kLongestJump; jump <= kLongestJump; ++jump) {
        jumps_[side][jump + kLongestJump] += std::max<int64_t>(words.jumps[middle + jump], 0);
      }
      // There is one jump for each token of the other side that is linked, and a few more.
      for (const int64_t jumps : words.jumps) prior_tokens_[1 - side] += jumps;
    }
  }
}

void Aligner::learn(LivePair& pair) {
  if (pair.words[kSource].empty() || pair.words[kTarget].empty()) return count(pair, 1);
  const Evidence evidence = gather(pair);
  const auto forward = posteriors(evidence, kSource), reverse = posteriors(evidence, kTarget);
  choose_links(forward, reverse, pair);
  join_compounds(evidence, pair);
  std::sort(pair.links.begin(), pair.links.end());
  weigh_words(evidence, pair);
  for (const auto& [i, j] : pair.links) {
    pair.words[kTarget][j].is_new = !evidence.words[kTarget][j].tokens;
  }
  const size_t width = pair.words[kTarget].size();
  for (size_t cell = 0; cell < forward.size(); ++cell) {
    // As in the priors, only what both directions agree on: each then learns from the other.
    if (const double agreed = std::sqrt(forward[cell] * reverse[cell]); agreed > kLeftOver) {
      pair.expected.push_back(
          {uint16_t(cell / width), uint16_t(cell % width), uint16_t(agreed * kUnit)});
    }
  }
  count(pair, 1);
}

void Aligner::count(const LivePair& pair, int sign) {
  const auto add = [&](uint64_t key, int64_t amount) {
    if (!(counts_[key] += sign * amount)) counts_.erase(key);
  };
  for (const Side side : {kSource, kTarget}) {
    for (const int64_t word : pair.keys[side]) add(token_key(side, word), kUnit);
    tokens_[side] += sign * int64_t(pair.keys[side].size());
  }
  for (const auto& [i, j, amount] : pair.expected) {
    const int64_t source = pair.keys[kSource][i], target = pair.keys[kTarget][j];
    add(link_key(kSource, source), amount);
    add(link_key(kTarget, target), amount);
    add(pair_key(source, target), amount);
  }
}

Aligner::Evidence Aligner::gather(const LivePair& pair) const {
  Evidence evidence;
  for (const Side side : {kSource, kTarget}) {
    for (const int64_t word : pair.keys[side]) {
      evidence.words[side].push_back(
          {learnt(token_key(side, word)), 0, learnt(link_key(side, word))});
    }
  }
  for (size_t i = 0; i < pair.keys[kSource].size(); ++i) {
    for (size_t j = 0; j < pair.keys[kTarget].size(); ++j) {
      evidence.together.push_back(learnt(pair_key(pair.keys[kSource][i], pair.keys[kTarget][j])));
      evidence.likeness.push_back(likeness(pair, i, j));
    }
  }
  for (const Priors& priors : priors_) add_priors(priors, pair, evidence);
  return evidence;
}

void Aligner::add_priors(const Priors& priors, const LivePair& pair, Evidence& evidence) const {
  // The file's number for a word, and its place in the sentence.
  std::vector<std::pair<int64_t, size_t>> known[2];
  for (const Side side : {kSource, kTarget}) {
    const Priors::Words& words = priors.sides[side];
    for (size_t place = 0; place < pair.keys[side].size(); ++place) {
      const int64_t key = pair.keys[side][place];
      const size_t id =
          std::lower_bound(words.keys.begin(), words.keys.end(), key) - words.keys.begin();
      if (id == words.keys.size || words.keys[id] != key) continue;
      known[side].emplace_back(id, place);
      WordCounts& counts = evidence.words[side][place];
      const int64_t* fertilities = &words.fertilities[id * kFertilities];
      counts.tokens += std::accumulate(fertilities, fertilities + kFertilities, 0.0);
      counts.unlinked += fertilities[0];
      counts.links += words.links[id];
    }
  }
  // A frequent word's row is long. This rules out most of it without a search.
  std::array<bool, 1024> possible{};
  for (const auto& [id, j] : known[kTarget]) possible[id % possible.size()] = true;
  for (const auto& [row, i] : known[kSource]) {
    const size_t end = std::min<size_t>(priors.row_starts[row + 1], priors.columns.size);
    for (size_t entry = priors.row_starts[row]; entry < end; ++entry) {
      if (!possible[size_t(priors.columns[entry]) % possible.size()]) continue;
      for (const auto& [id, j] : known[kTarget]) {
        if (id != priors.columns[entry]) continue;
        evidence.together[i * pair.keys[kTarget].size() + j] += priors.counts[entry];
      }
    }
  }
}

// Forward-backward. A word that comes from no word leaves the position as it was. Position 0 is
// before the first word.
std::vector<double> Aligner::posteriors(const Evidence& evidence, Side from) const {
  const auto &givers = evidence.words[from], &made = evidence.words[1 - from];
  const size_t positions = givers.size() + 1, steps = made.size();
  const auto cell = [&](size_t step, size_t position) {
    return from == kSource ? (position - 1) * steps + step : step * givers.size() + position - 1;
  };
  const double total = all_tokens(Side(1 - from));
  // By step, then position; at position 0, for coming from no word.
  std::vector<double> emission(steps * positions);
  for (size_t step = 0; step < steps; ++step) {
    const WordCounts& word = made[step];
    const double frequency = (word.tokens + 1) / total;
    emission[step * positions] = frequency * (word.unlinked + kNull) / (word.tokens + 1);
    for (size_t at = 1; at < positions; ++at) {
      const double guess = frequency + kSameSpelling * evidence.likeness[cell(step, at)];
      const double seen = (evidence.together[cell(step, at)] + kSmoothing * guess) /
                          (givers[at - 1].links + kSmoothing);
      emission[step * positions + at] = (1 - kNull) * (seen + kNovelty * guess);
    }
  }
  // By position, then next position. Going to 0 is the end of the sentence.
  std::vector<double> move(positions * positions);
  for (size_t at = 0; at < positions; ++at) {
    double* row = &move[at * positions];
    for (size_t next = 0; next < positions; ++next) {
      const int jump = int(next ? next : positions) - int(at);
      row[next] = jumps_[from][std::clamp(jump, -kLongestJump, kLongestJump) + kLongestJump];
    }
    const double sum = std::accumulate(row, row + positions, 0.0);
    for (size_t next = 0; next < positions; ++next) row[next] /= sum;
  }

  std::vector<double> linked(steps * positions), scales(steps), here(positions);
  here[0] = 1;
  for (size_t step = 0; step < steps; ++step) {
    double* arrived = &linked[step * positions];
    const double* emits = &emission[step * positions];
    for (size_t at = 0; at < positions; ++at) {
      for (size_t next = 1; next < positions; ++next) {
        arrived[next] += here[at] * move[at * positions + next];
      }
    }
    for (size_t at = 0; at < positions; ++at) {
      scales[step] += here[at] = here[at] * emits[0] + (arrived[at] *= emits[at]);
    }
    for (double& share : here) share /= scales[step];
  }
  std::vector<double> after(positions), before(positions), found(steps * givers.size());
  double ending = 0;
  for (size_t at = 0; at < positions; ++at) ending += here[at] * move[at * positions];
  for (size_t at = 0; at < positions; ++at) after[at] = move[at * positions] / ending;
  for (size_t step = steps; step--; after.swap(before)) {
    const double* emits = &emission[step * positions];
    for (size_t at = 0; at < positions; ++at) {
      if (at) found[cell(step, at)] = linked[step * positions + at] * after[at] / scales[step];
      double sum = emits[0] * after[at];
      for (size_t next = 1; next < positions; ++next) {
        sum += move[at * positions + next] * emits[next] * after[next];
      }
      before[at] = sum / scales[step];
    }
  }
  return found;
}

bool Aligner::is_over(const Evidence& evidence, Side side, size_t at, double share) const {
  return evidence.words[side][at].tokens > kLeastCommon + share * all_tokens(side);
}

// Whether the release seldom or never had this link.
bool Aligner::is_unusual(const Evidence& evidence, const LivePair& pair, Link link) const {
  const auto [i, j] = link;
  const double together = evidence.together[i * pair.words[kTarget].size() + j];
  const double before = together - learnt(pair_key(pair.keys[kSource][i], pair.keys[kTarget][j]));
  return before < kUnusual * evidence.words[kSource][i].links;
}

// The two directions seldom agree on both parts of a new compound. So a content word with no link
// joins its neighbour's unusual translation, if that is rare, and long enough for the two.
void Aligner::join_compounds(const Evidence& evidence, LivePair& pair) const {
  const std::vector<LiveWord>& sources = pair.words[kSource];
  for (size_t link = 0; link < pair.links.size(); ++link) {
    const auto [i, j] = pair.links[link];
    if (!is_unusual(evidence, pair, {i, j}) || is_over(evidence, kTarget, j, 0)) continue;
    for (const size_t next : {size_t(i) - 1, size_t(i) + 1}) {
      if (next >= sources.size() || sources[next].is_linked()) continue;
      const size_t both = sources[i].text.size() + sources[next].text.size();
      if (pair.words[kTarget][j].text.size() >= kLeastCompound * both &&
          !is_over(evidence, kSource, next, kFunctionWord)) {
        add_link(pair, next, j);
      }
    }
  }
}

// The pair's own links count, as they do in a table's lexical weights.
void Aligner::weigh_words(const Evidence& evidence, LivePair& pair) const {
  for (const Side side : {kSource, kTarget}) {
    std::vector<double> sums(pair.words[side].size()), links(sums.size());
    for (const auto& [i, j] : pair.links) {
      const size_t own = side == kSource ? i : j, other = side == kSource ? j : i;
      sums[own] += (evidence.together[i * pair.words[kTarget].size() + j] + kPairWeight) /
                   (evidence.words[1 - side][other].links + kPairWeight);
      ++links[own];
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      const double alone =
          (evidence.words[side][i].unlinked + 1) / (kNull * prior_tokens_[side] + 100);
      const double probability = links[i] ? sums[i] / links[i] : alone;
      // In this order, a NaN from damaged priors becomes the floor.
      pair.words[side][i].lexical = std::log(std::min(std::max(1e-7, probability), 1.0));
    }
  }
}

double Aligner::all_tokens(Side side) const {
  return prior_tokens_[side] + kPairWeight * tokens_[side] + 100;
}

double Aligner::learnt(uint64_t key) const {
  const auto found = counts_.find(key);
  return found == counts_.end() ? 0 : found->second * kPairWeight / kUnit;
}

}  // namespace freshmt

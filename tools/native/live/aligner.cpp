#include "live/aligner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "align/links.hpp"

namespace freshmt {
namespace {

// A post-edit counts for this many pairs of the priors, most of which are from another domain.
constexpr double kPairWeight = 2;

uint64_t token_key(Side side, int64_t word) { return combine(combine(side, word), 0); }
uint64_t link_key(Side side, int64_t word) { return combine(combine(side, word), 1); }
uint64_t pair_key(int64_t source, int64_t target) { return combine(combine(2, source), target); }

void add_link(LivePair& pair, size_t i, size_t j) {
  for (const auto& [word, other] :
       {std::pair(&pair.words[kSource][i], j), std::pair(&pair.words[kTarget][j], i)}) {
    word->low = std::min<size_t>(word->low, other);
    word->high = std::max<size_t>(word->high, other);
  }
  pair.links.emplace_back(i, j);
}

}  // namespace

Aligner::Aligner(std::vector<Priors> priors) : priors_(std::move(priors)) {
  for (const Side side : {kSource, kTarget}) {
    std::vector<int64_t> counts;
    for (const Priors& file : priors_) {
      const Priors::Numbers jumps = file.sides[side].jumps;
      counts.resize(jumps.size);
      for (size_t at = 0; at < jumps.size; ++at) counts[at] += jumps[at];
    }
    jumps_[side] = Jumps(counts);
    // There is one jump for each token of the other side that is linked, and a few more.
    prior_tokens_[1 - side] = std::accumulate(counts.begin(), counts.end(), 0.0);
  }
}

void Aligner::learn(LivePair& pair) {
  if (pair.words[kSource].empty() || pair.words[kTarget].empty()) return count(pair, 1);
  const Evidence evidence = gather(pair);
  Posteriors posteriors;
  posteriors.compute(evidence, jumps_);
  std::vector<Token> tokens[2];
  for (const Side side : {kSource, kTarget}) {
    for (size_t at = 0; at < pair.words[side].size(); ++at)
      tokens[side].push_back({pair.keys[side][at], pair.words[side][at].text.size()});
  }
  const auto unusual = [&](Link link) { return is_unusual(evidence, pair, link); };
  for (const auto& [i, j] : choose_links(posteriors, evidence, tokens, unusual))
    add_link(pair, i, j);
  weigh_words(evidence, pair);
  for (const auto& [i, j] : pair.links) {
    pair.words[kTarget][j].is_new = !evidence.coarse.words[kTarget][j].tokens;
  }
  pair.expected = posteriors.expected();
  count(pair, 1);
}

void Aligner::count(const LivePair& pair, int sign) {
  const auto add = [&](uint64_t key, int64_t amount) {
    if (!(counts_[key] += sign * amount)) counts_.erase(key);
  };
  for (const Side side : {kSource, kTarget}) {
    for (const int64_t word : pair.keys[side]) add(token_key(side, word), kLinkUnit);
    tokens_[side] += sign * int64_t(pair.keys[side].size());
  }
  for (const auto& [i, j, amount] : pair.expected) {
    const int64_t source = pair.keys[kSource][i], target = pair.keys[kTarget][j];
    add(link_key(kSource, source), amount);
    add(link_key(kTarget, target), amount);
    add(pair_key(source, target), amount);
  }
}

Evidence Aligner::gather(const LivePair& pair) const {
  Evidence evidence;
  for (const Side side : {kSource, kTarget}) {
    for (const int64_t word : pair.keys[side]) {
      evidence.coarse.words[side].push_back(
          {learnt(token_key(side, word)), 0, learnt(link_key(side, word))});
    }
    evidence.all_tokens[side] = prior_tokens_[side] + kPairWeight * tokens_[side] + kLeastTokens;
  }
  for (size_t i = 0; i < pair.keys[kSource].size(); ++i) {
    for (size_t j = 0; j < pair.keys[kTarget].size(); ++j) {
      const int64_t source = pair.keys[kSource][i], target = pair.keys[kTarget][j];
      evidence.coarse.together.push_back(learnt(pair_key(source, target)));
      evidence.likeness.push_back(
          source == target ? 1
                           : likeness(pair.words[kSource][i].text, pair.words[kTarget][j].text));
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
      WordCounts& counts = evidence.coarse.words[side][place];
      const size_t each = words.tokens.size / words.keys.size;
      const int64_t* parts = &words.tokens[id * each];
      const double tokens = std::accumulate(parts, parts + each, 0.0);
      counts.tokens += tokens;
      counts.unlinked += std::max(tokens - words.links[id], 0.0);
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
        evidence.coarse.together[i * pair.keys[kTarget].size() + j] += priors.counts[entry];
      }
    }
  }
}

// Whether the release seldom or never had this link.
bool Aligner::is_unusual(const Evidence& evidence, const LivePair& pair, Link link) const {
  const auto [i, j] = link;
  const double together = evidence.coarse.together[i * pair.words[kTarget].size() + j];
  const double before = together - learnt(pair_key(pair.keys[kSource][i], pair.keys[kTarget][j]));
  return before < kUnusual * evidence.coarse.words[kSource][i].links;
}

// The pair's own links count, as they do in a table's lexical weights.
void Aligner::weigh_words(const Evidence& evidence, LivePair& pair) const {
  for (const Side side : {kSource, kTarget}) {
    std::vector<double> sums(pair.words[side].size()), links(sums.size());
    for (const auto& [i, j] : pair.links) {
      const size_t own = side == kSource ? i : j, other = side == kSource ? j : i;
      sums[own] += (evidence.coarse.together[i * pair.words[kTarget].size() + j] + kPairWeight) /
                   (evidence.coarse.words[1 - side][other].links + kPairWeight);
      ++links[own];
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      const double alone =
          (evidence.coarse.words[side][i].unlinked + 1) / (kNull * prior_tokens_[side] + 100);
      const double probability = links[i] ? sums[i] / links[i] : alone;
      // In this order, a NaN from damaged priors becomes the floor.
      pair.words[side][i].lexical = std::log(std::min(std::max(1e-7, probability), 1.0));
    }
  }
}

float Aligner::learnt(uint64_t key) const {
  const auto found = counts_.find(key);
  return found == counts_.end() ? 0 : found->second * kPairWeight / kLinkUnit;
}

}  // namespace freshmt

#include "align/links.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace freshmt {
namespace {

// Posteriors needed: of both directions; of either, for two unlinked words; of either, for one.
constexpr float kAgreed = 0.3, kLeftOver = 0.1, kAttached = 0.5;
constexpr size_t kLongestEntry = 4;

// Of all tokens.
constexpr float kFunctionWord = 0.004;
// In little text, a word that has come a few times is not yet a common one.
constexpr float kLeastCommon = 20;
// Of the length of its two source words.
constexpr float kLeastCompound = 0.8;

// Whether a word has more than this share of all tokens.
bool is_over(const Evidence& evidence, Side side, size_t at, float share) {
  return evidence.by_word().words[side][at].tokens >
         kLeastCommon + share * evidence.all_tokens[side];
}

// The first places of the runs of each word and length.
std::map<std::pair<int64_t, size_t>, std::vector<size_t>> runs_in(
    const std::vector<Token>& tokens) {
  decltype(runs_in(tokens)) runs;
  for (size_t start = 0, end = 0; start < tokens.size(); start = end) {
    while (end < tokens.size() && tokens[end].key == tokens[start].key) ++end;
    if (end - start > 1) runs[{tokens[start].key, end - start}].push_back(start);
  }
  return runs;
}

// Token to token, the runs such as `= = =` that both sides have equally often. No word model can
// tell their copies apart.
template <class Visit>
void for_each_copied(const std::vector<Token> (&tokens)[2], Visit visit) {
  auto target_runs = runs_in(tokens[kTarget]);
  for (const auto& [run, sources] : runs_in(tokens[kSource])) {
    const std::vector<size_t>& targets = target_runs[run];
    if (sources.size() != targets.size()) continue;
    for (size_t n = 0; n < sources.size(); ++n) {
      for (size_t at = 0; at < run.second; ++at) visit(sources[n] + at, targets[n] + at);
    }
  }
}

}  // namespace

std::vector<Link> choose_links(const Posteriors& posteriors, const Evidence& evidence,
                               const std::vector<Token> (&tokens)[2],
                               const std::function<bool(Link)>& is_unusual) {
  const size_t height = tokens[kSource].size(), width = tokens[kTarget].size();
  std::vector<Link> links;
  std::vector<bool> chosen(height * width), sources(height), targets(width);
  const auto link = [&](size_t i, size_t j) {
    chosen[i * width + j] = sources[i] = targets[j] = true;
    links.emplace_back(i, j);
  };
  for_each_copied(tokens, link);
  const std::vector<bool> copied[2] = {sources, targets};

  struct Cell {
    size_t i, j;
    float forward, reverse;
  };
  std::vector<Cell> rest;
  for (size_t i = 0; i < height; ++i) {
    for (size_t j = 0; j < width; ++j) {
      const float forward = posteriors.forward(i, j), reverse = posteriors.reverse(i, j);
      if (!(std::max(forward, reverse) > kLeftOver) || copied[kSource][i] || copied[kTarget][j]) {
        continue;
      }
      if (forward * reverse > kAgreed * kAgreed) {
        link(i, j);
      } else {
        rest.push_back({i, j, forward, reverse});
      }
    }
  }
  std::stable_sort(rest.begin(), rest.end(), [](const Cell& a, const Cell& b) {
    return a.forward + a.reverse > b.forward + b.reverse;
  });
  for (const Cell& cell : rest) {
    if (!sources[cell.i] && !targets[cell.j]) link(cell.i, cell.j);
  }
  const auto has_neighbour = [&](size_t i, size_t j) {
    for (size_t row = i - (i > 0); row <= i + 1 && row < height; ++row) {
      for (size_t column = j - (j > 0); column <= j + 1 && column < width; ++column) {
        if (chosen[row * width + column]) return true;
      }
    }
    return false;
  };
  for (size_t before = 0; std::exchange(before, links.size()) != links.size();) {
    for (const auto& [i, j, forward, reverse] : rest) {
      const bool attaches =
          (!targets[j] && forward > kAttached) || (!sources[i] && reverse > kAttached);
      if (attaches && has_neighbour(i, j)) link(i, j);
    }
  }
  // A short pair with no link at all, such as a glossary entry, is one phrase.
  if (links.empty() && std::max(height, width) <= kLongestEntry) {
    for (size_t cell = 0; cell < chosen.size(); ++cell) link(cell / width, cell % width);
  }
  // The two directions seldom agree on both parts of a rare compound. So a content word with no
  // link joins its neighbour's unusual translation, if that is rare, and long enough for the two.
  for (size_t at = 0; at < links.size(); ++at) {
    const auto [i, j] = links[at];
    if (is_over(evidence, kTarget, j, 0) || !is_unusual({i, j})) continue;
    for (const size_t next : {size_t(i) - 1, size_t(i) + 1}) {
      if (next >= height || sources[next]) continue;
      const size_t both = tokens[kSource][i].bytes + tokens[kSource][next].bytes;
      if (tokens[kTarget][j].bytes >= kLeastCompound * both &&
          !is_over(evidence, kSource, next, kFunctionWord))
        link(next, j);
    }
  }
  std::sort(links.begin(), links.end());
  return links;
}

}  // namespace freshmt

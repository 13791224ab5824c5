#include "align/links.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace freshmt {
namespace {

// Posteriors needed: of both directions; of either, for two unlinked words; of either, for one.
constexpr float kAgreed = 0.3, kLeftOver = 0.1, kAttached = 0.5;
constexpr size_t kLongestEntry = 4;

// The first places of the runs of each word and length.
std::map<std::pair<int64_t, size_t>, std::vector<size_t>> runs_in(
    const std::vector<int64_t>& keys) {
  decltype(runs_in(keys)) runs;
  for (size_t start = 0, end = 0; start < keys.size(); start = end) {
    while (end < keys.size() && keys[end] == keys[start]) ++end;
    if (end - start > 1) runs[{keys[start], end - start}].push_back(start);
  }
  return runs;
}

// Token to token, the runs such as `= = =` that both sides have equally often. No word model can
// tell their copies apart.
template <class Visit>
void for_each_copied(const std::vector<int64_t> (&keys)[2], Visit visit) {
  auto target_runs = runs_in(keys[kTarget]);
  for (const auto& [run, sources] : runs_in(keys[kSource])) {
    const std::vector<size_t>& targets = target_runs[run];
    if (sources.size() != targets.size()) continue;
    for (size_t n = 0; n < sources.size(); ++n) {
      for (size_t at = 0; at < run.second; ++at) visit(sources[n] + at, targets[n] + at);
    }
  }
}

}  // namespace

std::vector<Link> choose_links(const Posteriors& posteriors,
                               const std::vector<int64_t> (&keys)[2]) {
  const size_t height = keys[kSource].size(), width = keys[kTarget].size();
  std::vector<Link> links;
  std::vector<bool> chosen(height * width), sources(height), targets(width);
  const auto link = [&](size_t i, size_t j) {
    chosen[i * width + j] = sources[i] = targets[j] = true;
    links.emplace_back(i, j);
  };
  for_each_copied(keys, link);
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
  std::sort(links.begin(), links.end());
  return links;
}

}  // namespace freshmt

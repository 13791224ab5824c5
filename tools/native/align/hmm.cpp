#include "align/hmm.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace freshmt {
namespace {

// Pseudo-counts that let a rare word translate as its stem does, and a rare stem as anything.
constexpr float kFineSmoothing = 3, kSmoothing = 1;
// Even a frequent word may be given a translation that it never had.
constexpr float kNovelty = 0.01;
constexpr float kSameSpelling = 0.2;
constexpr float kLeastCount = 0.1;

// Sums run in four lanes on every processor, so that their order is the same.
using Lanes = float __attribute__((vector_size(16)));

Lanes load(const float* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

void store(float* to, Lanes lanes) { std::memcpy(to, &lanes, sizeof lanes); }
float sum_of(Lanes lanes) { return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]); }

constexpr int kReach = Jumps::kLongest - 1;
using Taps = std::array<Lanes, 2 * kReach + 1>;

// For four positions in a row, the weighted sum of the values within reach.
Lanes spread(const Taps& taps, const float* at) {
  Lanes even = taps[0] * load(at - kReach), odd{};
  for (int tap = 1; tap < 2 * kReach; tap += 2) {
    odd += taps[tap] * load(at - kReach + tap);
    even += taps[tap + 1] * load(at - kReach + tap + 1);
  }
  return even + odd;
}

}  // namespace

float likeness(std::string_view source, std::string_view target) {
  size_t same = 0;
  const size_t shorter = std::min(source.size(), target.size());
  while (same < shorter && (source[same] | 32) == (target[same] | 32)) ++same;
  return same < kLeastAlike ? 0 : 0.1f * same / std::max(source.size(), target.size());
}

Jumps::Jumps(const std::vector<int64_t>& counts) {
  for (int distance = -kLongest; distance <= kLongest; ++distance) {
    // A few made-up jumps, mostly short ones forward, stand in where there are no counts.
    const int oddness = 1 + std::abs(distance - 1);
    const int64_t seen = counts.empty() ? 0 : counts[counts.size() / 2 + distance];
    counts_[distance + kLongest] = 20.f / (oddness * oddness) + std::max<int64_t>(seen, 0);
  }
}

void Posteriors::compute(const Evidence& evidence, const Jumps (&jumps)[2]) {
  for (const Side side : {kSource, kTarget}) words_[side] = evidence.coarse.words[side].size();
  for (const Side from : {kSource, kTarget}) {
    emit(evidence, from);
    forward_backward(jumps[from], from);
  }
}

// Each probability is divided by its word's frequency, which changes no posterior.
void Posteriors::emit(const Evidence& evidence, Side from) {
  const size_t givers = words_[from], steps = words_[1 - from];
  const size_t along = from == kSource ? steps : 1, down = from == kSource ? 1 : givers;
  const bool has_fine = !evidence.fine.together.empty();
  const Evidence::Counts &coarse = evidence.coarse, &fine = evidence.by_word();
  emissions_.assign(steps * width(from), 0);
  nulls_.resize(steps);
  rows_.resize(2 * givers);
  float *coarse_shares = rows_.data(), *fine_shares = coarse_shares + givers;
  for (size_t at = 0; at < givers; ++at) {
    coarse_shares[at] = 1 / (coarse.words[from][at].links + kSmoothing);
    fine_shares[at] = 1 / (fine.words[from][at].links + kFineSmoothing);
  }
  const float total = evidence.all_tokens[1 - from];
  for (size_t step = 0; step < steps; ++step) {
    const WordCounts& word = fine.words[1 - from][step];
    nulls_[step] = (word.unlinked + kNull) / (word.tokens + 1) / (1 - kNull);
    const float rarity = total / (word.tokens + 1);
    const float coarse_rarity = total / (coarse.words[1 - from][step].tokens + 1);
    float* __restrict emits = &emissions_[step * width(from) + 1];
    for (size_t at = 0, cell = step * down; at < givers; ++at, cell += along) {
      const float guess = 1 + kSameSpelling * rarity * evidence.likeness[cell];
      float seen = (coarse.together[cell] * coarse_rarity + kSmoothing * guess) * coarse_shares[at];
      if (has_fine) seen = (fine.together[cell] * rarity + kFineSmoothing * seen) * fine_shares[at];
      emits[at] = seen + kNovelty * guess;
    }
  }
}

// A word that comes from no word leaves the position as it was. The path starts before the first
// word, and ends with a jump to just after the last.
void Posteriors::forward_backward(const Jumps& jumps, Side from) {
  const size_t givers = words_[from], steps = words_[1 - from], size = width(from);
  const float far = jumps.far();
  Taps arriving, leaving;
  for (int distance = -kReach; distance <= kReach; ++distance) {
    arriving[kReach - distance] = leaving[kReach + distance] = Lanes{} + jumps.extra(distance);
  }
  rows_.assign(4 * size + 2 * kReach + 1, 0);
  // `moving` has zeros for a reach on both sides.
  float *here = rows_.data(), *after = here + size, *norms = after + size;
  float* moving = norms + size + kReach;

  std::fill_n(moving + 1, givers + 1, 1);
  for (size_t at = 0; at < size; at += 4) {
    store(norms + at, 1 / (spread(leaving, moving + at) + far * (givers + 1)));
  }
  std::fill_n(moving + 1, givers, 0);
  for (size_t at = 0; at < size; at += 4) {
    store(after + at, (spread(leaving, moving + at) + far) * load(norms + at));
  }
  moving[givers + 1] = 0;

  std::vector<float>& found = found_[from];
  found.resize(steps * size);
  scales_.resize(steps);
  here[0] = 1;
  for (size_t step = 0; step < steps; ++step) {
    Lanes moved{}, sum{};
    for (size_t at = 0; at < size; at += 4) {
      store(moving + at, load(here + at) * load(norms + at));
      moved += load(moving + at);
    }
    const float from_afar = far * sum_of(moved), null = nulls_[step];
    for (size_t at = 0, cell = step * size; at < size; at += 4, cell += 4) {
      const Lanes arrived = (spread(arriving, moving + at) + from_afar) * load(&emissions_[cell]);
      store(&found[cell], arrived);
      store(here + at, load(here + at) * null + arrived);
      sum += load(here + at);
    }
    const float scale = scales_[step] = 1 / sum_of(sum);
    for (size_t at = 0; at < size; at += 4) store(here + at, load(here + at) * scale);
    // It only ever shrinks, and subnormal numbers are slow.
    if (here[0] < 1e-20f) here[0] = 0;
  }

  Lanes ending{};
  for (size_t at = 0; at < size; at += 4) ending += load(here + at) * load(after + at);
  for (size_t at = 0; at < size; at += 4) store(after + at, load(after + at) / sum_of(ending));
  for (size_t step = steps; step--;) {
    Lanes moved{};
    const float scale = scales_[step], null = nulls_[step];
    for (size_t at = 0, cell = step * size; at < size; at += 4, cell += 4) {
      const Lanes later = load(after + at) * scale;
      store(after + at, later);
      store(&found[cell], load(&found[cell]) * later);
      store(moving + at, load(&emissions_[cell]) * later);
      moved += load(moving + at);
    }
    const float to_afar = far * sum_of(moved);
    for (size_t at = 0; at < size; at += 4) {
      store(after + at,
            load(after + at) * null + (spread(leaving, moving + at) + to_afar) * load(norms + at));
    }
    // No path is in the padding, whose values would otherwise be free to overflow.
    std::fill(after + givers + 1, after + size, 0);
  }
}

int Posteriors::origin(Side from, size_t at) const {
  const float* row = &found_[from][at * width(from) + 1];
  float best = 0, none = 1;
  int found = -1;
  for (size_t giver = 0; giver < words_[from]; ++giver) {
    none -= row[giver];
    if (row[giver] > best) best = row[giver], found = giver;
  }
  return best > none ? found : -1;
}

// Nearly every cell has some small count. Those are pooled, and the cell that fills the pool gets
// it all, so that the counts stay sparse and a link that nothing favours yet has its chance.
std::vector<ExpectedLink> Posteriors::expected() const {
  std::vector<ExpectedLink> links;
  links.reserve(words_[kSource] + words_[kTarget]);
  float pool = 0;
  for (size_t i = 0; i < words_[kSource]; ++i) {
    for (size_t j = 0; j < words_[kTarget]; ++j) {
      float agreed = std::sqrt(forward(i, j) * reverse(i, j));
      // So put that a NaN from damaged priors counts as nothing.
      if (!(agreed >= kLeastCount)) {
        if (!((pool += agreed) >= kLeastCount)) continue;
        pool -= agreed = kLeastCount;
      }
      links.push_back({uint16_t(i), uint16_t(j), uint16_t(std::min(agreed, 1.f) * kLinkUnit)});
    }
  }
  return links;
}

}  // namespace freshmt

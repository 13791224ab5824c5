#include "live/sample.hpp"

#include <algorithm>
#include <cmath>

namespace freshmt {
namespace {

constexpr size_t kOccurrencesEach = 30;
constexpr size_t kRecentPairs = 40;
constexpr float kRecencyDecay = 0.9f;

}  // namespace

void LiveSample::draw(const LiveTier& tier, Span<const Word> sentence) {
  pairs_.clear();
  places_.reset(sentence.size * kOccurrencesEach);
  folded_.clear();
  for (const Word& word : sentence) folded_.push_back(folded_hash(word.text));
  occurrences_.assign(sentence.size * kMaxLivePhrase, 0);
  size_t tier_size = 0;
  tier.read([&](const LiveIndex& index) {
    tier_size = index.size();
    float recency = 1;
    index.for_newest(kRecentPairs, [&](const LivePair& pair) {
      take(pair).recency = std::exchange(recency, recency * kRecencyDecay);
    });
    for (size_t start = 0; start < sentence.size; ++start) {
      for (size_t length = 1; length <= std::min(kMaxLivePhrase, sentence.size - start); ++length) {
        occurrences_[start * kMaxLivePhrase + length - 1] =
            index.find(kSource, {&folded_[start], length}, kOccurrencesEach, found_);
        if (found_.empty()) break;
        for (const Occurrence& occurrence : found_) take(*occurrence.pair);
      }
    }
  });
  rank(tier_size);
}

SampledPair& LiveSample::take(const LivePair& pair) {
  auto [place, fresh] = places_.insert(uintptr_t(&pair));
  if (fresh) {
    place = pairs_.size();
    pairs_.push_back({pair.shared_from_this(), 0, 0});
  }
  return pairs_[place];
}

// Similarity is the share of the sentence's words and word pairs that a source has, the rare ones
// counting most. A source that is longer than the sentence loses some.
void LiveSample::rank(size_t tier_size) {
  struct Wanted {
    float weight;
    const LivePair* met_in;
  };
  FlatMap<Wanted> wanted;
  float total = 0;
  for (size_t i = 0; i < folded_.size(); ++i) {
    for (size_t length = 1; length <= 2 && i + length <= folded_.size(); ++length) {
      auto [entry, fresh] =
          wanted.insert((length == 1 ? folded_[i] : combine(folded_[i], folded_[i + 1])) >> 1);
      const float rarity = std::log(1 + (tier_size + 10) / (occurrences(i, length) + 1));
      if (fresh) total += entry.weight = rarity / length;
    }
  }
  for (SampledPair& sampled : pairs_) {
    const std::vector<LiveWord>& words = sampled.pair->words[kSource];
    float shared = 0;
    for_each_key(words, [&](uint64_t key, size_t) {
      if (!wanted.find(key >> 1)) return;
      Wanted& entry = wanted[key >> 1];
      if (std::exchange(entry.met_in, sampled.pair.get()) != sampled.pair.get()) {
        shared += entry.weight;
      }
    });
    if (!shared) continue;
    const float fit = std::min(1.0f, float(folded_.size()) / words.size());
    sampled.similarity = shared / total * std::sqrt(fit);
  }
  std::sort(pairs_.begin(), pairs_.end(), [](const SampledPair& a, const SampledPair& b) {
    return std::pair(a.similarity, a.pair->number) > std::pair(b.similarity, b.pair->number);
  });
}

}  // namespace freshmt

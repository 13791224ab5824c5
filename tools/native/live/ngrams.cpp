#include "live/ngrams.hpp"

#include <algorithm>
#include <cmath>

#include "live/features.hpp"

namespace freshmt {
namespace {

constexpr size_t kMostSimilar = 300;
// Witten-Bell smoothing, made heavier, for what it backs off to is a whole model.
constexpr float kBackOff = 3;
// Single words get a small share, which is enough to make a new word possible.
constexpr float kWordBackOff = 10, kLeastWords = 1000;

}  // namespace

void LiveNgrams::count(const LiveSample& sample) {
  const std::vector<SampledPair>& pairs = sample.pairs();
  const size_t similar = std::min(pairs.size(), kMostSimilar);
  nodes_.assign(pairs.empty() ? 1 : 2, {});
  sentence_start_ = nodes_.size() - 1;
  children_.reset(similar * 40);
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (i < similar || pairs[i].recency) count(pairs[i]);
  }
  best_similarity_ = pairs.empty() ? 0 : pairs[0].similarity;
  fullness_ = float(similar) / kMostSimilar;
}

void LiveNgrams::count(const SampledPair& sampled) {
  const std::vector<LiveWord>& words = sampled.pair->words[kTarget];
  // By length.
  State histories[live::kOrder + 1] = {kNoHistory, sentence_start_};
  for (size_t i = 0; i <= words.size(); ++i) {
    const uint64_t word = i < words.size() ? words[i].hash : hash_word("</s>");
    State shorter = kNoHistory;
    size_t length = 0;
    for (; length < std::min(live::kOrder, i + 2); ++length) {
      const State history = std::exchange(histories[length], shorter);
      auto [child, fresh] = children_.insert(key(history, word));
      if (fresh) {
        child = nodes_.size();
        nodes_.push_back({shorter});
      }
      nodes_[history].followers += 1;
      nodes_[history].kinds += fresh;
      Node& node = nodes_[shorter = child];
      node.count += 1;
      node.similarity = std::max(node.similarity, sampled.similarity);
      node.recency = std::max(node.recency, sampled.recency);
    }
    histories[length] = shorter;
  }
}

LiveNgrams::State LiveNgrams::step(State state, uint64_t word, float release,
                                   float* features) const {
  State histories[live::kOrder];
  size_t count = 0;
  for (; state != kNoHistory; state = nodes_[state].shorter) histories[count++] = state;
  histories[count++] = kNoHistory;

  // As a multiple of the release's probability.
  float gain = 1;
  const float unit = std::exp(-std::clamp(release, -30.0f, 0.0f));
  bool matches = true;
  for (size_t length = 0; length < count; ++length) {
    const State history = histories[count - 1 - length];
    const Node& context = nodes_[history];
    const State* child = matches ? children_.find(key(history, word)) : nullptr;
    const float rest =
        length ? kBackOff * context.kinds : kWordBackOff * context.followers + kLeastWords;
    gain = ((child ? nodes_[*child].count * unit : 0) + rest * gain) / (context.followers + rest);
    if (!(matches = child)) continue;
    const Node& node = nodes_[*child];
    features[live::kSimilarNgrams + length] += node.similarity;
    features[live::kCommonNgrams + length] += node.count / (node.count + 1);
    if (length < 2) features[live::kRecentWord + length] += node.recency;
    if (node.followers) state = *child;
  }
  features[live::kGain] += std::log(gain);
  features[live::kWordsBySimilarity] += best_similarity_;
  features[live::kWordsBySize] += fullness_;
  return state;
}

}  // namespace freshmt

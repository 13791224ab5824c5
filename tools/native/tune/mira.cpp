#include "tune/mira.hpp"

#include <algorithm>
#include <cmath>

namespace freshmt {
namespace {

constexpr float kMaxStep = 0.01;
constexpr float kBackgroundDecay = 0.999;
// An order that never matches would decay to nothing, and every hypothesis's BLEU with it.
constexpr float kLeastBackground = 1e-3;
constexpr size_t kHypothesisLength = 1, kReferenceLength = kBleuStatistics - 1;

using Background = std::array<float, kBleuStatistics>;

void score(const Hypotheses& list, const std::vector<float>& weights, std::vector<float>& scores) {
  scores.assign(list.count, 0);
  const float* row = list.features;
  for (const float weight : weights) {
    for (float& sum : scores) sum += weight * *row++;
  }
}

// BLEU with the background's statistics added, times the reference length (Chiang et al. 2008).
float gain(const Hypotheses& list, size_t at, const Background& background) {
  const auto statistic = [&](size_t n) {
    return list.statistics[n * list.count + at] + background[n];
  };
  double matches = 1, totals = 1;
  for (size_t n = 0; n < kReferenceLength; n += 2)
    matches *= statistic(n), totals *= statistic(n + 1);
  const float reference = statistic(kReferenceLength), length = statistic(kHypothesisLength);
  const float brevity = length < reference ? std::exp(1 - reference / length) : 1;
  return std::sqrt(std::sqrt(float(matches / totals))) * brevity * reference;
}

Epoch judge(const std::vector<Hypotheses>& sentences, std::vector<double> weights) {
  const std::vector<float> single(weights.begin(), weights.end());
  Epoch epoch{std::move(weights), {}};
  std::vector<float> scores;
  for (const Hypotheses& list : sentences) {
    score(list, single, scores);
    const size_t best = std::max_element(scores.begin(), scores.end()) - scores.begin();
    for (size_t n = 0; n < kBleuStatistics; ++n)
      epoch.second[n] += list.statistics[n * list.count + best];
  }
  return epoch;
}

}  // namespace

std::vector<Epoch> run_mira(const std::vector<Hypotheses>& sentences, std::vector<double> start,
                            const std::vector<std::vector<size_t>>& orders) {
  std::vector<float> weights(start.begin(), start.end()), difference(start.size()), scores, gains;
  std::vector<double> total = std::move(start);
  size_t updates = 1;
  Background background;
  background.fill(1);
  std::vector<Epoch> epochs;
  for (const std::vector<size_t>& order : orders) {
    for (const size_t sentence : order) {
      const Hypotheses& list = sentences.at(sentence);
      score(list, weights, scores);
      gains.resize(list.count);
      for (size_t at = 0; at < list.count; ++at) gains[at] = gain(list, at, background);
      size_t hope = 0, fear = 0;
      for (size_t at = 1; at < list.count; ++at) {
        if (scores[at] + gains[at] > scores[hope] + gains[hope]) hope = at;
        if (scores[at] - gains[at] > scores[fear] - gains[fear]) fear = at;
      }
      const float margin = gains[hope] - gains[fear];
      if (margin <= 0) continue;
      const float loss = margin - (scores[hope] - scores[fear]);
      float norm = 0;
      for (size_t n = 0; n < weights.size(); ++n) {
        difference[n] = list.features[n * list.count + hope] - list.features[n * list.count + fear];
        norm += difference[n] * difference[n];
      }
      if (loss > 0 && norm > 0) {
        const float step = std::min(kMaxStep, loss / norm);
        for (size_t n = 0; n < weights.size(); ++n) total[n] += weights[n] += step * difference[n];
        ++updates;
      }
      for (size_t n = 0; n < kBleuStatistics; ++n) {
        const float hoped = list.statistics[n * list.count + hope];
        background[n] = std::max(background[n] * kBackgroundDecay + hoped, kLeastBackground);
      }
    }
    std::vector<double> averaged = total;
    for (double& weight : averaged) weight /= updates;
    epochs.push_back(judge(sentences, std::move(averaged)));
  }
  return epochs;
}

}  // namespace freshmt

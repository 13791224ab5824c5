#include "live/phrases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/protected.hpp"
#include "live/features.hpp"
#include "live/spelling.hpp"

namespace freshmt {
namespace {

constexpr size_t kOffered = 10;
constexpr size_t kTargetsCounted = 8;

// How much an occurrence counts.
float weight_of(const SampledPair& sampled) {
  return 0.2f + 8 * sampled.similarity * sampled.similarity + sampled.recency;
}

// What orientations are expected before any is seen, and how many sightings that is worth.
constexpr float kUsualTurns[kOrientations] = {0.7f, 0.05f, 0.25f};
constexpr float kTurnSmoothing = 1;

// The nearest linked word past `from` in this direction, or one past the end.
int next_linked(const std::vector<LiveWord>& words, int from, int step) {
  do {
    from += step;
  } while (from >= 0 && from < int(words.size()) && !words[from].is_linked());
  return from;
}

// How a phrase pair lies towards the target word before it (step -1) or after it (step 1).
Orientation turn_of(const LivePair& pair, int first, int last, int target_edge, int step) {
  const auto &sources = pair.words[kSource], &targets = pair.words[kTarget];
  const int onward = next_linked(sources, step < 0 ? first : last, step);
  const int back = next_linked(sources, step < 0 ? last : first, -step);
  const size_t neighbour = next_linked(targets, target_edge, step);
  if (neighbour >= targets.size()) {
    return size_t(onward) >= sources.size() ? kMonotone : kDiscontinuous;
  }
  const auto links_to = [&](int source) {
    return targets[neighbour].low <= source && source <= targets[neighbour].high;
  };
  return links_to(onward) ? kMonotone : links_to(back) ? kSwap : kDiscontinuous;
}

float lexical_weight(Span<const LiveWord> words) {
  float sum = 0;
  for (const LiveWord& word : words) sum += word.lexical;
  return sum;
}

}  // namespace

std::vector<Link> LivePhrase::links() const {
  std::vector<Link> inside;
  for (const auto& [i, j] : pair->links) {
    if (i - source_start < source_length) inside.emplace_back(i - source_start, j - target_start);
  }
  return inside;
}

void LivePhrases::extract(const LiveTier& tier, const LiveSample& sample, Span<const Word> sentence,
                          const Usual& usual) {
  const Span<const uint64_t> folded = folded_ = sample.folded();
  spans_.assign(folded.size * kMaxLivePhrase, {});
  for (size_t span = 0; span < spans_.size(); ++span) {
    spans_[span].in_tier = sample.occurrences(span / kMaxLivePhrase, span % kMaxLivePhrase + 1);
  }
  phrases_.clear();
  places_.reset(sample.pairs().size() * 2);
  for (const SampledPair& sampled : sample.pairs()) {
    const std::vector<LiveWord>& words = sampled.pair->words[kSource];
    for (size_t at = 0; at < words.size(); ++at) {
      for (size_t start = 0; start < folded.size; ++start) {
        if (words[at].folded != folded[start]) continue;
        const size_t longest = std::min({kMaxLivePhrase, words.size() - at, folded.size - start});
        bool same_case = true;
        for (size_t i = 0; i < longest && words[at + i].folded == folded[start + i]; ++i) {
          same_case &= words[at + i].hash == sentence[start + i].hash;
          count(sampled, at, start, i + 1, same_case);
        }
      }
    }
  }
  for (const LivePhrase& phrase : phrases_) {
    if (!is_usable(phrase, sentence, usual)) continue;
    SpanCounts& span = spans_[phrase.span];
    span.offered.push_back(&phrase);
    span.newest = std::max(span.newest, phrase.newest);
  }
  choose_offers(tier);
}

// One occurrence of a span, at this place in a post-edit's source.
void LivePhrases::count(const SampledPair& sampled, size_t at, size_t start, size_t length,
                        bool same_case) {
  const LivePair& pair = *sampled.pair;
  const std::vector<LiveWord>& targets = pair.words[kTarget];
  SpanCounts& span = spans_[span_of(start, length)];
  span.sampled += 1;
  span.weight += weight_of(sampled);
  size_t low = SIZE_MAX, high = 0;
  for (const LiveWord& word : Span<const LiveWord>{&pair.words[kSource][at], length}) {
    low = std::min<size_t>(low, word.low);
    high = std::max<size_t>(high, word.high);
  }
  if (low > high || high - low >= kMaxLivePhrase) return;
  for (size_t j = low; j <= high; ++j) {
    if (targets[j].low < at || targets[j].high >= at + length) return;
  }
  span.translated += 1;
  const size_t turns[] = {size_t(turn_of(pair, at, at + length - 1, low, -1)),
                          size_t(kOrientations) + turn_of(pair, at, at + length - 1, high, 1)};
  for (const size_t turn : turns) span.turns[turn] += weight_of(sampled);
  const auto same_word = [&](size_t theirs, size_t ours) {
    const std::vector<LiveWord>& sources = pair.words[kSource];
    return (theirs < sources.size() ? sources[theirs].folded : 0) ==
           (ours < folded_.size ? folded_[ours] : 0);
  };
  // The target may also take in unlinked neighbours.
  for (size_t from = low; from <= low && high - from < kMaxLivePhrase; --from) {
    if (from != low && targets[from].is_linked()) break;
    uint64_t hash = 0;
    for (size_t to = from; to < std::min(targets.size(), from + kMaxLivePhrase); ++to) {
      if (to > high && targets[to].is_linked()) break;
      hash = combine(hash, targets[to].hash);
      if (to < high) continue;
      auto [place, fresh] = places_.insert(combine(hash, span_of(start, length)) >> 1);
      if (fresh) {
        place = phrases_.size();
        phrases_.push_back({&pair,
                            uint16_t(at),
                            uint16_t(length),
                            uint16_t(from),
                            uint16_t(to - from + 1),
                            uint32_t(span_of(start, length)),
                            pair.number,
                            sampled.similarity});
      }
      LivePhrase& phrase = phrases_[place];
      phrase.newest = std::max(phrase.newest, pair.number);
      phrase.same_case |= same_case;
      phrase.same_before |= same_word(at - 1, start - 1);
      phrase.same_after |= same_word(at + length, start + length);
      for (const size_t turn : turns) phrase.turns[turn] += weight_of(sampled);
      phrase.count += 1;
      phrase.weight += weight_of(sampled);
      phrase.recency = std::max(phrase.recency, sampled.recency);
    }
  }
}

// What a word was translated as before this phrase, by the release and by older post-edits.
std::vector<std::string_view> LivePhrases::rivals(size_t at, const LivePhrase& phrase,
                                                  const Usual& usual) const {
  std::vector<std::string_view> words = usual(at);
  for (const LivePhrase& other : phrases_) {
    if (other.span == span_of(at, 1) && other.target_length == 1 &&
        (other.count > 1 || other.newest < phrase.newest)) {
      words.push_back(other.target()[0].text);
    }
  }
  return words;
}

// Whether it keeps its protected spans, and has no typo: a word that was never seen before, and is
// a near miss of an earlier translation. A second post-edit with the word shows that it is meant.
bool LivePhrases::is_usable(const LivePhrase& phrase, Span<const Word> sentence,
                            const Usual& usual) const {
  const size_t start = phrase.span / kMaxLivePhrase;
  uint64_t keys = 0;
  for (size_t i = 0; i < phrase.source_length; ++i) keys += protected_key(sentence[start + i].text);
  for (const LiveWord& word : phrase.target()) {
    keys -= protected_key(word.text);
    if (!word.is_new || phrase.count > 1) continue;
    for (size_t i = word.low; i <= word.high; ++i) {
      for (const std::string_view rival : rivals(start + i - phrase.source_start, phrase, usual)) {
        if (is_near_miss(word.text, rival)) return false;
      }
    }
  }
  return !keys;
}

void LivePhrases::choose_offers(const LiveTier& tier) {
  std::vector<uint64_t> folded;
  std::vector<Occurrence> found;
  for (SpanCounts& span : spans_) {
    if (span.offered.empty()) continue;
    const auto rank = [&](const LivePhrase* phrase) {
      return std::pair(phrase->weight, -phrase->target_length);
    };
    std::stable_sort(span.offered.begin(), span.offered.end(),
                     [&](const auto* a, const auto* b) { return rank(a) > rank(b); });
    span.offered.resize(std::min(span.offered.size(), kOffered));
    tier.read([&](const LiveIndex& index) {
      for (const LivePhrase* phrase : span.offered) {
        folded.clear();
        for (const LiveWord& word : phrase->target()) folded.push_back(word.folded);
        phrases_[phrase - phrases_.data()].target_count =
            index.find(kTarget, {folded.data(), folded.size()}, kTargetsCounted, found);
      }
    });
  }
}

Span<const LivePhrase* const> LivePhrases::offered(size_t start, size_t length) const {
  if (length > kMaxLivePhrase) return {};
  const auto& offered = spans_[span_of(start, length)].offered;
  return {offered.data(), offered.size()};
}

const LivePhrase* LivePhrases::find(size_t start, size_t length, uint64_t target_hash) const {
  if (length > kMaxLivePhrase) return nullptr;
  const uint32_t* place = places_.find(combine(target_hash, span_of(start, length)) >> 1);
  return place ? &phrases_[*place] : nullptr;
}

void LivePhrases::add_evidence(size_t start, size_t length, const LivePhrase* phrase,
                               float* features) const {
  if (length > kMaxLivePhrase) return;
  const SpanCounts& span = spans_[span_of(start, length)];
  if (!phrase) {
    features[live::kPassedOver] += std::log1p(span.translated);
    return;
  }
  features[live::kSeen] += phrase->count / (phrase->count + 1);
  features[live::kSameBefore] += phrase->same_before;
  features[live::kSameAfter] += phrase->same_after;
  features[live::kShare] += length * phrase->weight / (span.weight + 0.3f);
  features[live::kSimilarity] += length * phrase->similarity;
  features[live::kRecency] += length * phrase->recency;
  features[live::kLatest] += length * (phrase->newest == span.newest);
}

// The pair's counts back off to its span's, and those to the counts of the word at that edge.
void LivePhrases::score_turns(size_t start, size_t length, const LivePhrase* phrase,
                              float* scores) const {
  for (const size_t side : {size_t(0), size_t(kOrientations)}) {
    float* shares = scores + side;
    std::copy_n(kUsualTurns, kOrientations, shares);
    const auto refine = [&](const float* turns) {
      const float total = std::accumulate(turns + side, turns + side + kOrientations, 0.0f);
      for (size_t i = 0; i < kOrientations; ++i) {
        shares[i] = (turns[side + i] + kTurnSmoothing * shares[i]) / (total + kTurnSmoothing);
      }
    };
    refine(spans_[span_of(side ? start + length - 1 : start, 1)].turns);
    if (length > 1 && length <= kMaxLivePhrase) refine(spans_[span_of(start, length)].turns);
    if (phrase) refine(phrase->turns);
    for (size_t i = 0; i < kOrientations; ++i) shares[i] = std::log(shares[i] / kUsualTurns[i]);
  }
}

void LivePhrases::add_own_features(const LivePhrase& phrase, float* features) const {
  const SpanCounts& span = spans_[phrase.span];
  const float in_tier = phrase.count * std::max(1.0f, span.in_tier / span.sampled);
  features[live::kOwn] += 1;
  features[live::kOwnWords] += phrase.source_length;
  features[live::kDirect] += std::log(phrase.count / (span.sampled + 1));
  features[live::kInverse] += std::log(in_tier / (std::max(in_tier, phrase.target_count) + 1));
  features[live::kLexicalDirect] += lexical_weight(phrase.target());
  features[live::kLexicalInverse] += lexical_weight(phrase.source());
  features[live::kOtherCase] += !phrase.same_case;
}

}  // namespace freshmt

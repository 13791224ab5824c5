#include "live/tier.hpp"

#include <algorithm>

namespace freshmt {
namespace {

// Candidates looked at for each occurrence that is wanted, so that no search grows with the tier.
constexpr size_t kCandidatesEach = 8;

auto first_after(std::vector<Occurrence>& postings, int64_t number) {
  return std::partition_point(postings.begin(), postings.end(),
                              [&](const Occurrence& one) { return one.pair->number <= number; });
}

}  // namespace

void LiveIndex::add(std::shared_ptr<const LivePair> pair) {
  for (const Side side : {kSource, kTarget}) {
    for_each_key(pair->words[side], [&](uint64_t key, uint32_t start) {
      Postings& postings = postings_[side][key];
      const bool is_newest = postings.empty() || postings.back().pair->number <= pair->number;
      postings.insert(is_newest ? postings.end() : first_after(postings, pair->number),
                      {pair.get(), start});
    });
  }
  pairs_.emplace(pair->number, pair);
}

std::shared_ptr<const LivePair> LiveIndex::remove(int64_t number) {
  const auto node = pairs_.extract(number);
  if (!node) return nullptr;
  for (const Side side : {kSource, kTarget}) {
    for_each_key(node.mapped()->words[side], [&](uint64_t key, uint32_t) {
      Postings& postings = postings_[side][key];
      postings.erase(first_after(postings, number) - 1);
      if (postings.empty()) postings_[side].erase(key);
    });
  }
  return node.mapped();
}

float LiveIndex::find(Side side, Span<const uint64_t> phrase, size_t most,
                      std::vector<Occurrence>& found) const {
  found.clear();
  const Postings* rarest = nullptr;
  size_t offset = 0;
  for (size_t i = 0; i == 0 || i + 1 < phrase.size; ++i) {
    const auto at =
        postings_[side].find(phrase.size == 1 ? phrase[0] : combine(phrase[i], phrase[i + 1]));
    if (at == postings_[side].end()) return 0;
    if (!rarest || at->second.size() < rarest->size()) rarest = &at->second, offset = i;
  }
  size_t tried = 0;
  while (tried < std::min(rarest->size(), most * kCandidatesEach) && found.size() < most) {
    const auto [pair, start] = rarest->rbegin()[tried++];
    const std::vector<LiveWord>& words = pair->words[side];
    const auto same = [](uint64_t folded, const LiveWord& word) { return folded == word.folded; };
    if (phrase.size <= 2 ||
        (start >= offset && start - offset + phrase.size <= words.size() &&
         std::equal(phrase.begin(), phrase.end(), &words[start - offset], same))) {
      found.push_back({pair, uint32_t(start - offset)});
    }
  }
  return float(found.size()) * rarest->size() / tried;
}

void LiveTier::learn(std::shared_ptr<LivePair> pair) {
  const std::lock_guard one_at_a_time(learning_);
  remove(pair->number);
  aligner_.learn(*pair);
  const std::lock_guard lock(reading_);
  index_.add(std::move(pair));
}

void LiveTier::forget(int64_t number) {
  const std::lock_guard one_at_a_time(learning_);
  remove(number);
}

size_t LiveTier::entries() const {
  const std::lock_guard one_at_a_time(learning_);
  return aligner_.entries() + index_.entries();
}

void LiveTier::remove(int64_t number) {
  std::unique_lock lock(reading_);
  const auto pair = index_.remove(number);
  lock.unlock();
  if (pair) aligner_.forget(*pair);
}

}  // namespace freshmt

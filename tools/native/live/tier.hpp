// The tier: aligned post-edits, and an index of where their words and word pairs occur.
//
// Nothing is extracted ahead. A translation samples the pairs that it needs (live/sample.hpp), so
// learning a pair or forgetting it only touches that pair's own entries.
#pragma once

#include <map>
#include <mutex>
#include <shared_mutex>

#include "live/aligner.hpp"

namespace freshmt {

struct Occurrence {
  const LivePair* pair;
  uint32_t start;
};

// Calls visit(key, start) for each word, and each two words in a row.
template <class Visit>
void for_each_key(const std::vector<LiveWord>& words, Visit visit) {
  for (size_t i = 0; i < words.size(); ++i) {
    visit(words[i].folded, i);
    if (i + 1 < words.size()) visit(combine(words[i].folded, words[i + 1].folded), i);
  }
}

class LiveIndex {
 public:
  void add(std::shared_ptr<const LivePair> pair);
  // Null if there is no such pair.
  std::shared_ptr<const LivePair> remove(int64_t number);

  size_t size() const { return pairs_.size(); }
  size_t entries() const { return postings_[kSource].size() + postings_[kTarget].size(); }

  // Puts the newest occurrences of a phrase of folded words in `found`, newest first, and returns
  // how many there are in all. That is an estimate for a frequent phrase of three words or more.
  float find(Side side, Span<const uint64_t> phrase, size_t most,
             std::vector<Occurrence>& found) const;

  // Calls visit(pair) for the newest pairs, newest first.
  template <class Visit>
  void for_newest(size_t most, Visit visit) const {
    for (auto at = pairs_.rbegin(); at != pairs_.rend() && most--; ++at) visit(*at->second);
  }

 private:
  // Oldest first.
  using Postings = std::vector<Occurrence>;

  std::map<int64_t, std::shared_ptr<const LivePair>> pairs_;
  std::unordered_map<uint64_t, Postings> postings_[2];
};

// Any number of threads may use it. A pair is aligned before readers are locked out, which they
// are only while its words go into the index.
class LiveTier {
 public:
  explicit LiveTier(std::vector<Priors> priors) : aligner_(std::move(priors)) {}

  // In place of any pair with its number.
  void learn(std::shared_ptr<LivePair> pair);
  void forget(int64_t number);

  template <class Read>
  void read(Read read) const {
    const std::shared_lock lock(reading_);
    read(index_);
  }

  // How many keys the aligner and the index hold.
  size_t entries() const;

 private:
  void remove(int64_t number);

  mutable std::mutex learning_;
  Aligner aligner_;
  mutable std::shared_mutex reading_;
  LiveIndex index_;
};

}  // namespace freshmt

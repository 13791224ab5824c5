// Hashing. The mapped formats depend on these functions: changing one needs a new format version.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace freshmt {

__extension__ using uint128 = unsigned __int128;

inline uint64_t combine(uint64_t hash, uint64_t value) {
  const uint128 product = uint128(hash ^ 0xa0761d6478bd642fULL) * 0x9e3779b97f4a7c15ULL;
  return (uint64_t(product) ^ uint64_t(product >> 64) ^ value) * 0xe7037ed1a0b428dbULL;
}

inline uint64_t hash_word(std::string_view word) {
  uint64_t hash = word.size();
  for (size_t at = 0; at < word.size(); at += 8) {
    uint64_t chunk = 0;
    for (size_t i = at; i < word.size() && i < at + 8; ++i) chunk = chunk << 8 | uint8_t(word[i]);
    hash = combine(hash, chunk);
  }
  return combine(hash, 0);
}

// Where probing starts. Uses the high bits of the hash.
inline size_t home_slot(uint64_t hash, size_t slots) { return (uint128(hash) * slots) >> 64; }

inline size_t next_slot(size_t slot, size_t slots) { return slot + 1 == slots ? 0 : slot + 1; }

// Enough slots to keep probes short; one is always empty.
inline size_t slots_for(size_t entries) { return entries + entries / 2 + 1; }

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// A growing map from 64-bit keys (any but all ones), with linear probing.
template <class Value>
class FlatMap {
 public:
  FlatMap() { reset(0); }

  void reset(size_t expected) {
    for (shift_ = 60; (size_t(1) << (63 - shift_)) < expected;) --shift_;
    slots_.assign(size_t(1) << (64 - shift_), Slot{});
    mask_ = slots_.size() - 1;
    size_ = 0;
  }

  size_t size() const { return size_; }

  const Value* find(uint64_t key) const {
    const Slot& slot = slots_[locate(key)];
    return slot.tag ? &slot.value : nullptr;
  }

  // The key's value, valid until the next insertion, and whether the key is new.
  std::pair<Value&, bool> insert(uint64_t key) {
    if (size_ * 2 > mask_) grow();
    Slot& slot = slots_[locate(key)];
    const bool fresh = !slot.tag;
    if (fresh) {
      slot.tag = key + 1;
      ++size_;
    }
    return {slot.value, fresh};
  }

  Value& operator[](uint64_t key) { return insert(key).first; }

 private:
  struct Slot {
    uint64_t tag;
    Value value;
  };

  size_t locate(uint64_t key) const {
    size_t at = ((key ^ key >> 29) * 0x9e3779b97f4a7c15ULL) >> shift_;
    while (slots_[at].tag != key + 1 && slots_[at].tag) at = (at + 1) & mask_;
    return at;
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    mask_ = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (slot.tag) slots_[locate(slot.tag - 1)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_, mask_;
  int shift_;
};

}  // namespace freshmt

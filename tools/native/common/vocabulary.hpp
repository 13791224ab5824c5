// Words and their numbers: growing while a model is built, then three sections of its file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/file.hpp"
#include "common/hash.hpp"

namespace freshmt {

using WordId = uint32_t;

class VocabularyBuilder {
 public:
  // Words are numbered from 0 in the order first seen.
  WordId add(std::string_view word);
  size_t size() const { return hashes_.size(); }
  uint64_t hash(WordId id) const { return hashes_[id]; }
  void write(ModelWriter& file) const;

 private:
  FlatMap<WordId> ids_;
  std::vector<uint64_t> hashes_, offsets_{0};
  std::string letters_;
};

class Vocabulary {
 public:
  static constexpr size_t kSections = 3;

  Vocabulary(const ModelFile& file, size_t first_section);

  size_t size() const { return offsets_.size - 1; }
  std::optional<WordId> find(std::string_view word, uint64_t hash) const;

  std::string_view operator[](uint64_t id) const {
    if (id >= size() || offsets_[id] > offsets_[id + 1] || offsets_[id + 1] > letters_.size) {
      file_.damaged();
    }
    return {letters_.data + offsets_[id], offsets_[id + 1] - offsets_[id]};
  }

 private:
  const ModelFile& file_;
  Span<const uint64_t> offsets_;
  Span<const char> letters_;
  Span<const uint32_t> index_;  // id + 1, or 0 for an empty slot
};

}  // namespace freshmt

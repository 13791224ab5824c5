#include "common/vocabulary.hpp"

namespace freshmt {

WordId VocabularyBuilder::add(std::string_view word) {
  const uint64_t hash = hash_word(word);
  // Two words with one hash take neighbouring keys.
  for (uint64_t key = hash >> 1;; ++key) {
    auto [id, fresh] = ids_.insert(key);
    if (fresh) {
      id = size();
      hashes_.push_back(hash);
      letters_ += word;
      offsets_.push_back(letters_.size());
    }
    if (word == std::string_view(&letters_[offsets_[id]], offsets_[id + 1] - offsets_[id])) {
      return id;
    }
  }
}

void VocabularyBuilder::write(ModelWriter& file) const {
  std::vector<uint32_t> index(2 * size() + 1);
  for (WordId id = 0; id < size(); ++id) {
    size_t slot = home_slot(hashes_[id], index.size());
    while (index[slot]) slot = next_slot(slot, index.size());
    index[slot] = id + 1;
  }
  file.add_section(offsets_.data(), offsets_.size());
  file.add_section(letters_.data(), letters_.size());
  file.add_section(index.data(), index.size());
}

Vocabulary::Vocabulary(const ModelFile& file, size_t first_section)
    : file_(file),
      offsets_(file.section<uint64_t>(first_section)),
      letters_(file.section<char>(first_section + 1)),
      index_(file.section<uint32_t>(first_section + 2)) {
  if (!offsets_.size || !index_.size) file.damaged();
}

std::optional<WordId> Vocabulary::find(std::string_view word, uint64_t hash) const {
  size_t slot = home_slot(hash, index_.size);
  for (size_t probes = 0; index_[slot]; slot = next_slot(slot, index_.size)) {
    if ((*this)[index_[slot] - 1] == word) return index_[slot] - 1;
    if (++probes == index_.size) file_.damaged();
  }
  return std::nullopt;
}

}  // namespace freshmt

// Files: mapped for reading, buffered for writing, and the container that all models share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "common/error.hpp"

namespace freshmt {

using Path = std::filesystem::path;

template <class T>
struct Span {
  T* data = nullptr;
  size_t size = 0;

  T& operator[](size_t index) const { return data[index]; }
  T* begin() const { return data; }
  T* end() const { return data + size; }
};

// Throws a Failure for a write to `path` that set this errno.
[[noreturn]] void cannot_write(const std::string& path, int error);

class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {data_, size_}; }
  // Stops counting the pages read so far as this process's memory. They stay readable.
  void release_pages() const;

 private:
  char* data_ = nullptr;
  size_t size_ = 0;
};

class FileWriter {
 public:
  explicit FileWriter(std::string path);
  FileWriter(const FileWriter&) = delete;
  ~FileWriter();

  void write(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void flush();
  void close();
  uint64_t size() const { return written_ + buffer_.size(); }
  const std::string& path() const { return path_; }

 private:
  void write_at(uint64_t offset, std::string_view bytes);

  std::string path_, buffer_;
  int descriptor_;
  uint64_t written_ = 0;
};

enum class ModelKind : uint32_t { kPhraseTable, kReorderingTable, kLanguageModel };

inline constexpr std::string_view kMagic{
    "\x89"
    "freshmt",
    8};

struct ModelHeader {
  // Version 2 added forms of table, so a file of version 1 is read in the same way.
  static constexpr uint32_t kVersion = 2;
  static constexpr size_t kMaxSections = 14;

  char magic[8];
  uint32_t version;
  ModelKind kind;
  uint64_t file_size;  // 0 until the file is whole
  uint64_t section_count;
  struct {
    uint64_t offset, size;
  } sections[kMaxSections];
};

// A header, then sections of bytes. Opening one reads only the header.
class ModelFile {
 public:
  // A phrase table passes for a reordering table, as it may hold one.
  ModelFile(const std::string& path, ModelKind kind);

  ModelKind kind() const { return header_.kind; }
  size_t section_count() const { return header_.section_count; }

  template <class T>
  Span<const T> section(size_t index) const {
    if (index >= header_.section_count) damaged();
    const auto [offset, size] = header_.sections[index];
    return {reinterpret_cast<const T*>(file_.bytes().data() + offset), size / sizeof(T)};
  }

  [[noreturn]] void damaged() const;

 private:
  std::string path_;
  MappedFile file_;
  ModelHeader header_{};
};

class ModelWriter {
 public:
  ModelWriter(const std::string& path, ModelKind kind);

  void start_section();
  void append(std::string_view bytes);

  template <class T>
  void add_section(const T* items, size_t count) {
    start_section();
    append({reinterpret_cast<const char*>(items), count * sizeof(T)});
  }

  // What has been written so far, header included.
  MappedFile read_back();
  void finish();

 private:
  FileWriter file_;
  ModelHeader header_{};
};

}  // namespace freshmt

#include "common/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

namespace freshmt {
namespace {

constexpr size_t kBufferBytes = 1 << 20;
constexpr size_t kSectionAlignment = 64;
constexpr const char* kKindNames[] = {"phrase table", "reordering table", "language model"};

std::string describe(int error) { return std::generic_category().message(error); }

std::string_view bytes_of(const ModelHeader& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

void cannot_write(const std::string& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw Failure(path + ": cannot be written: " + describe(error) +
                (full ? ". Free some disk space." : ". Check the folder and its permissions."));
}

MappedFile::MappedFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  std::string problem;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) {
    problem = describe(errno);
  } else if (!S_ISREG(status.st_mode)) {
    problem = "not a regular file";
  } else if ((size_ = status.st_size) > 0) {
    data_ = static_cast<char*>(mmap(nullptr, size_, PROT_READ, MAP_SHARED, descriptor, 0));
    if (data_ == MAP_FAILED) problem = describe(errno);
  }
  if (descriptor >= 0) ::close(descriptor);
  if (!problem.empty()) {
    throw InputError(path + ": cannot be read: " + problem + ". Check the path and file.");
  }
}

MappedFile::~MappedFile() {
  if (data_) munmap(data_, size_);
}

void MappedFile::release_pages() const {
  if (data_) madvise(data_, size_, MADV_DONTNEED);
}

FileWriter::FileWriter(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) cannot_write(path_, errno);
}

FileWriter::~FileWriter() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void FileWriter::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    write_at(written_, bytes);
    written_ += bytes.size();
  } else {
    buffer_ += bytes;
  }
}

void FileWriter::overwrite_start(std::string_view bytes) {
  flush();
  write_at(0, bytes);
}

void FileWriter::flush() {
  write_at(written_, buffer_);
  written_ += buffer_.size();
  buffer_.clear();
}

void FileWriter::close() {
  flush();
  if (::close(std::exchange(descriptor_, -1)) != 0) cannot_write(path_, errno);
}

void FileWriter::write_at(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) cannot_write(path_, errno);
    bytes.remove_prefix(count);
    offset += count;
  }
}

ModelFile::ModelFile(const std::string& path, ModelKind kind) : path_(path), file_(path) {
  const std::string_view bytes = file_.bytes();
  const std::string wanted = kKindNames[size_t(kind)];
  const auto refuse = [&](const std::string& why) { throw InputError(path + ": " + why); };
  if (bytes.substr(0, kMagic.size()) != kMagic) {
    refuse("not a " + wanted + " in freshmt's mapped format. Check the path.");
  }
  bytes.copy(reinterpret_cast<char*>(&header_), sizeof header_);
  if (bytes.size() < sizeof header_) refuse("incomplete. Copy or build it again.");
  if (header_.version < 1 || header_.version > ModelHeader::kVersion) {
    refuse("has format version " + std::to_string(header_.version) +
           ", and this freshmt reads up to " + std::to_string(ModelHeader::kVersion) +
           ". Build it again, or upgrade freshmt.");
  }
  if (header_.file_size == 0 || header_.file_size > bytes.size()) {
    refuse("incomplete. Copy or build it again.");
  }
  if (header_.file_size < bytes.size() || header_.kind > ModelKind::kLanguageModel ||
      header_.section_count > ModelHeader::kMaxSections) {
    damaged();
  }
  if (header_.kind != kind &&
      !(header_.kind == ModelKind::kPhraseTable && kind == ModelKind::kReorderingTable)) {
    refuse(std::string("is a ") + kKindNames[size_t(header_.kind)] + ", not a " + wanted +
           ". Check the path.");
  }
  for (const auto [offset, size] : header_.sections) {
    if (offset % kSectionAlignment || offset > bytes.size() || size > bytes.size() - offset) {
      damaged();
    }
  }
}

void ModelFile::damaged() const { throw InputError(path_ + ": damaged. Copy or build it again."); }

ModelWriter::ModelWriter(const std::string& path, ModelKind kind) : file_(path) {
  kMagic.copy(header_.magic, sizeof header_.magic);
  header_.version = ModelHeader::kVersion;
  header_.kind = kind;
  file_.write(bytes_of(header_));
}

void ModelWriter::start_section() {
  file_.write(std::string(-file_.size() % kSectionAlignment, '\0'));
  header_.sections[header_.section_count++].offset = file_.size();
}

void ModelWriter::append(std::string_view bytes) {
  file_.write(bytes);
  header_.sections[header_.section_count - 1].size += bytes.size();
}

MappedFile ModelWriter::read_back() {
  file_.flush();
  return MappedFile(file_.path());
}

void ModelWriter::finish() {
  header_.file_size = file_.size();
  file_.overwrite_start(bytes_of(header_));
  file_.close();
}

}  // namespace freshmt

#include "common/workspace.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace freshmt {

std::shared_ptr<void> Workspace::allocate(size_t bytes) {
  if (bytes == 0) return nullptr;
  if (bytes > available_) {
    return {map_scratch_file(bytes), [bytes](void* memory) { munmap(memory, bytes); }};
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);  // Most of these arrays are read at random.
  available_ -= bytes;
  return {memory, [this, bytes](void* released) {
            munmap(released, bytes);
            available_ += bytes;
          }};
}

void* Workspace::map_scratch_file(size_t bytes) const {
  std::string path = scratch_ + "/freshmt-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) cannot_write(scratch_, errno);
  unlink(path.c_str());
  // Reserving the blocks now makes a full disk an error here, not a SIGBUS later.
  int error = posix_fallocate(descriptor, 0, bytes);
  void* memory = MAP_FAILED;
  if (!error) {
    memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    error = errno;
  }
  close(descriptor);
  if (memory == MAP_FAILED) cannot_write(scratch_, error);
  return memory;
}

}  // namespace freshmt

// Large arrays under a memory budget. Past it they live in scratch files, which the system pages.
#pragma once

#include <memory>
#include <string>

#include "common/file.hpp"

namespace freshmt {

// Starts zeroed, and never grows.
template <class T>
struct Array : Span<T> {
  std::shared_ptr<void> memory;
};

// For one thread. Must outlive its arrays.
class Workspace {
 public:
  Workspace(size_t memory_mb, std::string scratch)
      : available_(memory_mb << 20), scratch_(std::move(scratch)) {}

  template <class T>
  Array<T> array(size_t size) {
    std::shared_ptr<void> memory = allocate(size * sizeof(T));
    return {{static_cast<T*>(memory.get()), size}, std::move(memory)};
  }

 private:
  std::shared_ptr<void> allocate(size_t bytes);
  void* map_scratch_file(size_t bytes) const;

  size_t available_;
  std::string scratch_;
};

}  // namespace freshmt

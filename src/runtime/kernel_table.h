#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace weft {

/// The kernels of one device's program, each made when it is first asked for. Thread-safe.
template <class Kernel>
class KernelTable {
 public:
  explicit KernelTable(size_t count) : kernels_(count) {}

  /// `make` gives a `std::unique_ptr`.
  template <class Make>
  Kernel& get(size_t index, Make make) {
    const std::lock_guard lock(mutex_);
    if (!kernels_[index]) kernels_[index] = make();
    return *kernels_[index];
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
};

}  // namespace weft

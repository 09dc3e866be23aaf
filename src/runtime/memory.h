#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

namespace weft {

inline constexpr uint64_t allocation_alignment = 128;

/// Mapped bytes after the end of each allocation, for kernels that read a little too far.
inline constexpr uint64_t allocation_slack = 256;

/// Mapped bytes before and after a host allocation of `size` bytes. A stencil kernel may load its neighbours beyond the
/// border and discard them afterwards, so this covers one row of a grid that has at least 8 rows of up to 1 MiB.
inline uint64_t get_allocation_margin(uint64_t size) {
  return std::clamp<uint64_t>(size / 8 + 64, allocation_slack, 1 << 20);
}

inline std::byte* as_pointer(uint64_t address) { return reinterpret_cast<std::byte*>(address); }
inline uint64_t as_address(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
inline uint64_t round_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

/// A place where bytes can lie: the host's memory, a card's, another machine's. It lives as long as the process.
/// Every function is thread-safe, returns when its work is done, and throws weft::Error.
class Memory {
 public:
  virtual std::string name() const = 0;

  /// `owner` stands for a context. The block holds nothing that another owner left in it.
  virtual uint64_t allocate(uint64_t size, const void* owner) = 0;
  virtual void free(uint64_t address, uint64_t size, const void* owner) noexcept = 0;

  /// The owner is gone: drops whatever was kept for it.
  virtual void forget(const void* owner) noexcept = 0;

  virtual void write(uint64_t address, const void* from, uint64_t size) = 0;
  virtual void read(uint64_t address, void* to, uint64_t size) = 0;

  /// Copies from another device's memory without passing through the host's. False if there is no such path.
  virtual bool fetch(uint64_t /*address*/, Memory& /*source*/, uint64_t /*source_address*/, uint64_t /*size*/) {
    return false;
  }

 protected:
  ~Memory() = default;
};

/// The memory whose addresses are the process's own.
Memory& host_memory();

}  // namespace weft

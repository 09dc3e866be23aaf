#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "abi/printf.h"

namespace weft {

/// The host memory that one launch prints into, or that takes a copy of a device's. Pages are touched only when used.
class PrintBuffer {
 public:
  /// CL_DEVICE_PRINTF_BUFFER_SIZE
  static constexpr uint64_t capacity = uint64_t{64} << 20;

  /// While it exists, what this thread's launches print is added to a string instead.
  class Diversion {
   public:
    explicit Diversion(std::string& text);
    ~Diversion();
    Diversion(const Diversion&) = delete;
    Diversion& operator=(const Diversion&) = delete;
  };

  static void print(std::string_view text);

  PrintBuffer();
  /// Writes the text to standard output, also where the launch failed.
  ~PrintBuffer();

  WeftPrintBuffer* header() const { return reinterpret_cast<WeftPrintBuffer*>(memory_.get()); }
  uint64_t address() const { return reinterpret_cast<uint64_t>(memory_.get()); }

 private:
  std::unique_ptr<char[]> memory_;
};

}  // namespace weft

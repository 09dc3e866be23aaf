#include "runtime/print_buffer.h"

#include <algorithm>
#include <cstdio>
#include <format>

#include "runtime/print_format.h"

namespace weft {
namespace {

thread_local std::string* diverted = nullptr;

}  // namespace

PrintBuffer::Diversion::Diversion(std::string& text) { diverted = &text; }
PrintBuffer::Diversion::~Diversion() { diverted = nullptr; }

void PrintBuffer::print(std::string_view text) {
  if (diverted != nullptr) {
    diverted->append(text);
    return;
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

PrintBuffer::PrintBuffer() : memory_(std::make_unique_for_overwrite<char[]>(sizeof(WeftPrintBuffer) + capacity)) {
  *header() = {.used = 0, .capacity = capacity};
}

PrintBuffer::~PrintBuffer() {
  const uint64_t used = header()->used;
  if (used == 0) return;
  try {
    std::string text = format_records({memory_.get() + sizeof(WeftPrintBuffer), std::min(used, capacity)});
    if (used > capacity) {
      if (!text.empty() && !text.ends_with('\n')) text += '\n';
      text += std::format(
          "weft: printf output is truncated: the launch needed {} bytes, and CL_DEVICE_PRINTF_BUFFER_SIZE is {}\n",
          used, capacity);
    }
    print(text);
  } catch (const std::bad_alloc&) {
    std::fputs("weft: printf output is lost: the host has no memory to format it\n", stdout);
    std::fflush(stdout);
  }
}

}  // namespace weft

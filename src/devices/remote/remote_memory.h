#pragma once

#include <atomic>

#include "devices/remote/link.h"

namespace weft::remote {

/// A number that no other request, address or program of this process has. It may stand for the `size` after it too.
uint64_t unique_number(uint64_t size = 1);

/// One device of another rank, as rank 0 addresses it.
struct Line {
  Link& link;
  uint32_t rank, device;

  void tell(Message message, std::string_view body = {}) const;
  /// For requests that give something up: there is nothing to give up on a rank that has gone.
  void tell_if_there(const Message& message) const noexcept;
  /// Returns the ticket to await.
  uint64_t ask(Message message) const;
};

/// Writes and fetches return before the bytes have arrived, which no later use of the device can tell.
class RemoteMemory final : public Memory {
 public:
  RemoteMemory(Line line, std::string name) : line_(line), name_(std::move(name)) {}

  const Line& line() const { return line_; }

  std::string name() const override { return name_; }
  uint64_t allocate(uint64_t size, const void* owner) override;
  void free(uint64_t address, uint64_t size, const void* owner) noexcept override;
  void forget(const void* owner) noexcept override;
  void write(uint64_t address, const void* from, uint64_t size) override;
  void read(uint64_t address, void* to, uint64_t size) override;
  bool fetch(uint64_t address, Memory& source, uint64_t source_address, uint64_t size) override;

 private:
  void count_incoming(uint64_t size);

  const Line line_;
  const std::string name_;
  std::atomic<uint64_t> incoming_ = 0;
};

}  // namespace weft::remote

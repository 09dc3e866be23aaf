#pragma once

#include "devices/cuda/card.h"
#include "runtime/kept_blocks.h"
#include "runtime/memory.h"

namespace weft::cuda {

/// The card's own memory. Freed blocks are kept for the same owner, since the driver is slow to give one and waits for
/// the card to take one back. Bytes come and go through pinned buffers.
class CardMemory final : public Memory {
 public:
  CardMemory(Card& card, std::string name);

  std::string name() const override { return name_; }
  uint64_t allocate(uint64_t size, const void* owner) override;
  void free(uint64_t address, uint64_t size, const void* owner) noexcept override;
  void forget(const void* owner) noexcept override;
  void write(uint64_t address, const void* from, uint64_t size) override;
  void read(uint64_t address, void* to, uint64_t size) override;

  void clear(uint64_t address, uint64_t size);

  /// Up to this many bytes go through one pinned buffer.
  static constexpr uint64_t piece_bytes = 1 << 20;

  /// Reads one piece once the stream has done all that it has now.
  void read_behind(StreamHandle stream, uint64_t address, void* to, uint64_t size);

 private:
  struct Stage {
    void* bytes = nullptr;
    StreamHandle stream = nullptr;
  };
  class Lease;

  template <class Start>
  void in_pieces(uint64_t size, Start start);

  Card& card_;
  const std::string name_;
  KeptBlocks kept_;
  std::mutex mutex_;
  std::vector<Stage> stages_;  // Those not in use.
};

/// Memory whose pages move to whichever processor touches them, for SVM and USM.
class ManagedMemory final : public Memory {
 public:
  explicit ManagedMemory(Card& card) : card_(card) {}

  std::string name() const override { return "managed"; }
  uint64_t allocate(uint64_t size, const void* owner) override;
  void free(uint64_t address, uint64_t size, const void* owner) noexcept override;
  void forget(const void* /*owner*/) noexcept override {}
  void write(uint64_t address, const void* from, uint64_t size) override { host_memory().write(address, from, size); }
  void read(uint64_t address, void* to, uint64_t size) override { host_memory().read(address, to, size); }

 private:
  Card& card_;
  std::mutex mutex_;
  uint64_t allocated_ = 0;
};

}  // namespace weft::cuda

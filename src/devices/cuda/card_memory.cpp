#include "devices/cuda/card_memory.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <exception>
#include <optional>
#include <span>

#include "devices/cuda/mark.h"
#include "runtime/host.h"
#include "runtime/workers.h"

namespace weft::cuda {
namespace {

/// Enough to fill the bus.
constexpr unsigned most_staging_threads = 12;
constexpr uint64_t least_piece_bytes = 256 << 10;
constexpr size_t most_kept = 256;

/// Blocks come in 16 lengths for each power of two, so that they suit later buffers of nearly the same size.
uint64_t block_length(uint64_t size) {
  return round_up(size + allocation_slack, std::clamp<uint64_t>(std::bit_floor(size) / 16, 512, 2 << 20));
}

}  // namespace

/// The use of a pinned buffer and of its stream.
class CardMemory::Lease {
 public:
  explicit Lease(CardMemory& memory) : memory_(memory), current_(memory.card_) {
    if (const std::lock_guard lock(memory.mutex_); !memory.stages_.empty()) {
      stage_ = memory.stages_.back();
      memory.stages_.pop_back();
      return;
    }
    check(current_->allocate_pinned(&stage_.bytes, piece_bytes, 0), "pinning host memory");
    stage_.stream = Card::create_stream();
  }
  ~Lease() {
    const std::lock_guard lock(memory_.mutex_);
    memory_.stages_.push_back(stage_);
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  /// Each start first finishes the move before it.
  void start_write(uint64_t address, const void* from, uint64_t size) {
    finish();
    std::memcpy(stage_.bytes, from, size);
    check(current_->copy(address, as_address(stage_.bytes), size, stage_.stream), "copying");
    destination_.emplace();
  }

  void start_read(uint64_t address, void* to, uint64_t size) {
    finish();
    check(current_->copy(as_address(stage_.bytes), address, size, stage_.stream), "copying");
    destination_.emplace(static_cast<std::byte*>(to), size);
  }

  void finish() {
    if (!destination_) return;
    // A stage's own stream is never long, and threads that wait for theirs in the driver do not contend.
    check(current_->synchronise(stage_.stream), "copying");
    std::copy_n(static_cast<const std::byte*>(stage_.bytes), destination_->size(), destination_->data());
    destination_.reset();
  }

  void read_behind(StreamHandle stream, uint64_t address, void* to, uint64_t size) const {
    check(current_->copy(as_address(stage_.bytes), address, size, stream), "copying");
    Mark(memory_.card_, stream).wait();
    std::memcpy(to, stage_.bytes, size);
  }

 private:
  CardMemory& memory_;
  const Card::Current current_;
  Stage stage_;
  std::optional<std::span<std::byte>> destination_;  // Of the move under way; empty for a write.
};

CardMemory::CardMemory(Card& card, std::string name)
    : card_(card),
      name_(std::move(name)),
      kept_(most_kept, card.description().memory_bytes / 16, [&card](const KeptBlocks::Block& block) {
        card.quietly([&](const Card::Current& api) { api->free(block.address); });
      }) {}

uint64_t CardMemory::allocate(uint64_t size, const void* owner) {
  const uint64_t length = block_length(size);
  uint64_t address = kept_.take(length, owner);
  if (address != 0) return address;
  const Card::Current api(card_);
  if (api->allocate(&address, length) != success) {
    kept_.release_all();
    check(api->allocate(&address, length), "allocating memory");
  }
  clear(address, length);
  return address;
}

void CardMemory::clear(uint64_t address, uint64_t size) {
  check(Card::Current(card_)->set_8(address, 0, size, card_.own_stream()), "clearing memory");
  check(Card::Current(card_)->synchronise(card_.own_stream()), "clearing memory");
}

void CardMemory::free(uint64_t address, uint64_t size, const void* owner) noexcept {
  kept_.keep({address, block_length(size), owner});
}

void CardMemory::forget(const void* owner) noexcept { kept_.release_those_of(owner); }

/// Each thread has two pinned buffers, and copies between one and the application's memory while the card works on
/// the other.
template <class Start>
void CardMemory::in_pieces(uint64_t size, Start start) {
  const unsigned threads = std::min(thread_limit(), most_staging_threads);
  const uint64_t piece = std::clamp(round_up(size / threads / 2, 4096), least_piece_bytes, piece_bytes);
  std::atomic<uint64_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  workers::for_each_piece(std::min<uint64_t>(threads, (size + piece - 1) / piece), threads, [&](size_t) {
    try {
      std::array<std::optional<Lease>, 2> leases;
      size_t turn = 0;
      for (uint64_t at = 0; (at = next.fetch_add(piece)) < size; turn ^= 1) {
        if (!leases[turn]) leases[turn].emplace(*this);
        start(*leases[turn], at, std::min(piece, size - at));
      }
      for (const size_t each : {turn, turn ^ 1}) {
        if (leases[each]) leases[each]->finish();
      }
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void CardMemory::write(uint64_t address, const void* from, uint64_t size) {
  in_pieces(size, [&](Lease& lease, uint64_t at, uint64_t bytes) {
    lease.start_write(address + at, as_pointer(as_address(from) + at), bytes);
  });
}

void CardMemory::read(uint64_t address, void* to, uint64_t size) {
  in_pieces(size, [&](Lease& lease, uint64_t at, uint64_t bytes) {
    lease.start_read(address + at, as_pointer(as_address(to) + at), bytes);
  });
}

void CardMemory::read_behind(StreamHandle stream, uint64_t address, void* to, uint64_t size) {
  Lease(*this).read_behind(stream, address, to, size);
}

uint64_t ManagedMemory::allocate(uint64_t size, const void* /*owner*/) {
  constexpr unsigned for_any_stream = 1;
  constexpr uint64_t own_pages_from = 2 << 20;
  const Card::Current api(card_);
  const std::lock_guard lock(mutex_);
  // CUDA would grant more than the card holds, and then spend its time moving pages.
  size_t left = 0;
  size_t total = 0;
  check(api->memory_left(&left, &total), "allocating shared memory");
  require(size <= left && allocated_ + size <= total, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the GPU has no room for ",
          size, " bytes");
  uint64_t address = 0;
  check(api->allocate_managed(&address, size + allocation_slack, for_any_stream), "allocating shared memory");
  if (size < own_pages_from) std::memset(as_pointer(address), 0, size + allocation_slack);
  allocated_ += size;
  return address;
}

void ManagedMemory::free(uint64_t address, uint64_t size, const void* /*owner*/) noexcept {
  card_.quietly([&](const Card::Current& api) { api->free(address); });
  const std::lock_guard lock(mutex_);
  allocated_ -= size;
}

}  // namespace weft::cuda

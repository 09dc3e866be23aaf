#pragma once

#include <atomic>

#include "devices/cuda/card_memory.h"
#include "devices/cuda/mark.h"
#include "runtime/command.h"

namespace weft::cuda {

/// Starts each command in a CUDA stream. Those that need the host, such as reads, wait for the stream to get there.
class CudaStream final : public Stream {
 public:
  CudaStream(Context& context, Card& card, CardMemory& memory, CardClock& clock);
  ~CudaStream() override;

  std::optional<std::chrono::nanoseconds> estimate(const Command& command) override;
  void prepare(const Command& command) override;
  void run(const Command& command) override;
  bool asynchronous() const override { return true; }
  std::shared_ptr<Fence> fence() override;
  std::shared_ptr<Fence> timed_fence() override;

 private:
  struct Graph;

  bool is_on_card(const Place& place) const;
  bool is_inline_write(const Copy& copy) const;
  /// Whether the card does the command with no help from the host.
  bool is_self_contained(const Command& command) const;
  void start(StreamHandle stream, const Command& command, bool may_time);
  void run_with_host(const Copy& copy);
  void run_printing(const Launch& launch);
  void replay(const Recording& recording);
  GraphRunHandle capture(const Recording& recording);
  void drain();

  Context& context_;
  Card& card_;
  CardMemory& memory_;
  CardClock& clock_;
  StreamHandle stream_ = nullptr;
  std::atomic<uint64_t> started_ = 0, drained_ = 0;  // Commands in all, and how many of them are known to have ended.
};

}  // namespace weft::cuda

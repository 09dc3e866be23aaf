#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "devices/cuda/card_list.h"
#include "support/error.h"

namespace weft::cuda {

/// One card's CUDA context, which starts on first use and lasts as long as the process. Thread-safe.
class Card {
 public:
  explicit Card(CardDescription description) : description_(std::move(description)) {}

  const CardDescription& description() const { return description_; }

  /// False once starting has failed, and in a child forked after CUDA started. Starts only a GPU that is exclusively
  /// held, since NVML cannot tell whether the holder is this process or an MPS server that would admit it.
  bool is_available();

  /// Makes the context current in this thread while it lives, and then gives back the application's own.
  class Current {
   public:
    explicit Current(Card& card);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

    const Driver* operator->() const { return &api_; }

   private:
    const Driver& api_;
  };

  /// For releasing things, where a card that has failed or belongs to a parent process needs nothing done.
  template <class Action>
  void quietly(Action action) noexcept {
    try {
      action(Current(*this));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  // These need a `Current`.
  /// For allocations and clock readings, which must not wait behind a queue's commands.
  StreamHandle own_stream() const { return own_stream_; }
  static StreamHandle create_stream();
  EventHandle take_event(bool timed);

  void give_back(EventHandle event, bool timed);

 private:
  void start();

  const CardDescription description_;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> has_start_failed_ = false;
  ContextHandle context_ = nullptr;
  StreamHandle own_stream_ = nullptr;
  std::mutex mutex_;
  std::array<std::vector<EventHandle>, 2> spare_events_;  // Untimed and timed.
};

}  // namespace weft::cuda

#pragma once

#include <memory>

#include "devices/cuda/card.h"
#include "runtime/device.h"

namespace weft::cuda {

/// A point in a stream.
class Mark {
 public:
  /// Needs a `Card::Current`.
  Mark(Card& card, StreamHandle stream, bool timed = false);
  ~Mark() { card_.give_back(event_, timed_); }
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;

  /// Throws weft::Error if the card has failed.
  bool is_reached() const;
  /// Spins at first, and then sleeps for a small share of the time that it has waited.
  void wait() const;
  /// Both must be timed and reached.
  double nanoseconds_since(const Mark& earlier) const;

 private:
  Card& card_;
  const bool timed_;
  EventHandle event_;
};

/// Tells when timed marks were reached, by the host's clock.
class CardClock {
 public:
  explicit CardClock(Card& card) : card_(card) {}

  /// Needs a `Card::Current`.
  std::shared_ptr<Fence> fence(StreamHandle stream);

 private:
  struct Reading;
  class TimedFence;

  Card& card_;
  std::mutex mutex_;
  std::shared_ptr<const Reading> reading_;
};

}  // namespace weft::cuda

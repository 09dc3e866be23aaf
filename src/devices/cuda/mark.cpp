#include "devices/cuda/mark.h"

#include <algorithm>
#include <thread>

#include "runtime/waiting.h"
#include "support/clock.h"

namespace weft::cuda {
namespace {

/// A sleep overruns by tens of microseconds, which would show in anything shorter than this.
constexpr uint64_t longest_spin = 3'000'000;
constexpr uint64_t longest_sleep = 2'000'000;

/// CUDA gives intervals as floats, which are fine enough over this long.
constexpr uint64_t reading_lifetime = 500'000'000;

}  // namespace

Mark::Mark(Card& card, StreamHandle stream, bool timed) : card_(card), timed_(timed), event_(card.take_event(timed)) {
  const Status status = driver().record_event(event_, stream);
  if (status != success) card.give_back(event_, timed);
  check(status, "running a command");
}

bool Mark::is_reached() const {
  const Status status = driver().query_event(event_);
  if (status != not_ready) check(status, "running a command");
  return status == success;
}

void Mark::wait() const {
  const Card::Current current(card_);
  const uint64_t start = now();
  if (spin_until([&] { return is_reached(); }, longest_spin)) return;
  while (!is_reached())
    std::this_thread::sleep_for(std::chrono::nanoseconds(std::min((now() - start) / 128, longest_sleep)));
}

double Mark::nanoseconds_since(const Mark& earlier) const {
  float milliseconds = 0;
  check(Card::Current(card_)->elapsed_time(&milliseconds, earlier.event_, event_), "reading its clock");
  return 1e6 * milliseconds;
}

/// One moment on both clocks.
struct CardClock::Reading {
  explicit Reading(Card& card) : mark(card, card.own_stream(), true) {
    mark.wait();
    time = now();
  }

  Mark mark;
  uint64_t time;
};

class CardClock::TimedFence final : public Fence {
 public:
  TimedFence(Card& card, StreamHandle stream, std::shared_ptr<const Reading> reading)
      : reading_(std::move(reading)), mark_(card, stream, true) {}

  uint64_t wait() override {
    mark_.wait();
    const auto since = static_cast<uint64_t>(std::max(mark_.nanoseconds_since(reading_->mark), 0.0));
    return std::clamp(reading_->time + since, made_, now());
  }

 private:
  const std::shared_ptr<const Reading> reading_;
  const uint64_t made_ = now();
  const Mark mark_;
};

std::shared_ptr<Fence> CardClock::fence(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  if (!reading_ || now() - reading_->time > reading_lifetime) reading_ = std::make_shared<Reading>(card_);
  return std::make_shared<TimedFence>(card_, stream, reading_);
}

}  // namespace weft::cuda

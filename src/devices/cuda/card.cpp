#include "devices/cuda/card.h"

#include "abi/opencl.h"

namespace weft::cuda {

constexpr unsigned apart_from_default_stream = 1;

Card::Current::Current(Card& card) : api_(driver()) {
  if (!card.has_started_) card.start();
  check(api_.push_context(card.context_), "entering its context");
}

Card::Current::~Current() {
  ContextHandle ours = nullptr;
  api_.pop_context(&ours);
}

bool Card::is_available() {
  if (description_.is_exclusively_held) quietly([](const Current&) {});
  return !is_driver_unavailable() && (has_started_ || !has_start_failed_);
}

void Card::start() try {
  const std::lock_guard lock(mutex_);
  if (has_started_) return;
  const Driver& api = driver();
  int count = 0;
  check(api.device_count(&count), "starting");
  int ordinal = 0;
  for (;; ++ordinal) {
    require(ordinal < count, CL_OUT_OF_RESOURCES, "CUDA does not offer the card ", description_.name.c_str());
    Uuid uuid{};
    check(api.device_uuid(&uuid, ordinal), "starting");
    if (uuid == description_.uuid) break;
  }
  check(api.retain_context(&context_, ordinal), "starting");
  check(api.push_context(context_), "starting");
  const Status status = api.create_stream(&own_stream_, apart_from_default_stream);
  api.pop_context(&context_);
  check(status, "starting");
  has_started_ = true;
} catch (const Error&) {
  has_start_failed_ = true;
  throw;
}

StreamHandle Card::create_stream() {
  StreamHandle stream = nullptr;
  check(driver().create_stream(&stream, apart_from_default_stream), "making a stream");
  return stream;
}

EventHandle Card::take_event(bool timed) {
  constexpr unsigned without_time = 2;
  const std::lock_guard lock(mutex_);
  std::vector<EventHandle>& spare = spare_events_[timed ? 1 : 0];
  EventHandle event = nullptr;
  if (spare.empty()) {
    check(driver().create_event(&event, timed ? 0 : without_time), "making an event");
  } else {
    event = spare.back();
    spare.pop_back();
  }
  return event;
}

void Card::give_back(EventHandle event, bool timed) {
  const std::lock_guard lock(mutex_);
  spare_events_[timed ? 1 : 0].push_back(event);
}

}  // namespace weft::cuda

#include "devices/cpu/separate.h"

#include <deque>
#include <functional>
#include <future>
#include <mutex>

#include "runtime/workers.h"
#include "support/clock.h"
#include "support/error.h"

namespace weft::cpu {
namespace {

struct PromisedFence final : Fence {
  uint64_t wait() override try { return std::shared_future(time).get(); } catch (const Error& error) {
    // ThreadSanitizer cannot see the reference count of an exception that two threads share.
    throw Error(error.code(), error.what());
  }

  std::promise<uint64_t> promise;
  const std::shared_future<uint64_t> time = promise.get_future();
};

}  // namespace

bool SeparateMemory::fetch(uint64_t address, Memory& source, uint64_t source_address, uint64_t size) {
  source.read(source_address, as_pointer(address), size);
  return true;
}

/// Steps that run one after another. It outlives the stream while its thread does.
class DeferredStream::Line : public std::enable_shared_from_this<Line> {
 public:
  explicit Line(std::unique_ptr<Stream> stream) : inner(std::move(stream)) {}

  void add(std::function<void()> step) {
    std::unique_lock lock(mutex_);
    steps_.push_back(std::move(step));
    if (steps_.size() > 1) return;
    lock.unlock();
    workers::run_aside([line = shared_from_this()] { line->drain(); });
  }

  const std::unique_ptr<Stream> inner;
  std::exception_ptr failure;  // Since the last fence. Only steps use it.

 private:
  void drain() {
    for (std::unique_lock lock(mutex_); !steps_.empty(); steps_.pop_front()) {
      const std::function<void()>& step = steps_.front();
      lock.unlock();
      step();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::deque<std::function<void()>> steps_;
};

DeferredStream::DeferredStream(std::unique_ptr<Stream> inner) : line_(std::make_shared<Line>(std::move(inner))) {}

void DeferredStream::prepare(const Command& command) { line_->inner->prepare(command); }

void DeferredStream::run(const Command& command) {
  line_->add([line = line_.get(), &command] {
    try {
      if (!line->failure) line->inner->run(command);
    } catch (...) {
      line->failure = std::current_exception();
    }
  });
}

std::shared_ptr<Fence> DeferredStream::fence() {
  auto fence = std::make_shared<PromisedFence>();
  line_->add([line = line_.get(), fence] {
    if (line->failure) return fence->promise.set_exception(std::exchange(line->failure, nullptr));
    fence->promise.set_value(now());
  });
  return fence;
}

}  // namespace weft::cpu

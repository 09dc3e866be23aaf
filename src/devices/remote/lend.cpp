// A session on a rank that lends its devices: one thread reads requests, and one for each device carries them out.
#include <future>

#include "devices/remote/lent_device.h"
#include "runtime/platform.h"
#include "runtime/workers.h"

namespace weft {
namespace remote {
namespace {

class Servant {
 public:
  Servant(Device& device, Link& link, uint32_t rank) {
    auto ended = std::make_shared<std::promise<void>>();
    ended_ = ended->get_future();
    workers::run_aside([this, &device, &link, rank, ended] {
      serve(LentDevice(device, link, rank), link);
      ended->set_value();
    });
  }

  /// Drops the requests that have not begun.
  ~Servant() {
    change([&] { is_dismissed_ = true; });
    ended_.wait();
  }

  void add(Packet request) {
    change([&] { requests_.push_back(std::move(request)); });
  }

 private:
  void change(const std::function<void()>& how) {
    const std::lock_guard lock(mutex_);
    how();
    changed_.notify_one();
  }

  void serve(LentDevice device, Link& link) {
    for (;;) {
      std::unique_lock lock(mutex_);
      if (requests_.empty()) {
        lock.unlock();
        const Link::Vigil vigil(link);
        lock.lock();
        changed_.wait(lock, [&] { return is_dismissed_ || !requests_.empty(); });
      }
      if (is_dismissed_) return;
      const Packet request = std::move(requests_.front());
      requests_.pop_front();
      lock.unlock();
      try {
        device.serve(request);
      } catch (const Error&) {
        return;  // The session has ended.
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Packet> requests_;
  bool is_dismissed_ = false;
  std::future<void> ended_;
};

}  // namespace
}  // namespace remote

void lend_devices(int stream, uint32_t rank) {
  using namespace remote;
  Link link(stream);
  std::deque<Servant> servants;
  std::vector<LentTraits> traits;
  for (Device* device : root_devices()) {
    servants.emplace_back(*device, link, rank);
    traits.push_back({device->traits()});
  }
  link.listen([&](Packet request) {
    const Message& message = request.message;
    if (message.kind == Kind::list) return link.send(0, {.ticket = message.ticket}, pack(traits));
    require(message.device < servants.size(), CL_INVALID_DEVICE, "a request names a device that was not listed");
    servants[message.device].add(std::move(request));
  });
}

}  // namespace weft

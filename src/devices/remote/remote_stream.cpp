#include "devices/remote/remote_stream.h"

#include <numeric>

#include "devices/cpu/launch/kernel_runner.h"
#include "support/clock.h"

namespace weft::remote {
namespace {

class RemoteFence final : public Fence {
 public:
  /// A queue cannot take a failure here, so `wait` reports it.
  explicit RemoteFence(const Line& line) : link_(line.link) {
    try {
      ticket_ = line.ask({Kind::fence});
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
  }
  ~RemoteFence() override {
    if (ticket_ != 0) link_.abandon(ticket_);
  }

  uint64_t wait() override {
    const std::lock_guard lock(mutex_);
    try {
      if (ticket_ != 0) time_ = link_.await(std::exchange(ticket_, 0)).arrived;
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    if (failure_) std::rethrow_exception(failure_);
    return time_;
  }

 private:
  Link& link_;
  std::mutex mutex_;
  uint64_t ticket_ = 0, time_ = 0;
  std::exception_ptr failure_;
};

/// With no command between it and an earlier fence, it need not ask the rank.
class LaterFence final : public Fence {
 public:
  explicit LaterFence(std::shared_ptr<Fence> earlier) : earlier_(std::move(earlier)) {}
  uint64_t wait() override { return std::max(earlier_->wait(), made_); }

 private:
  const std::shared_ptr<Fence> earlier_;
  const uint64_t made_ = now();
};

}  // namespace

/// As a CPU would, since asking the rank would make every launch wait.
compiler::Size3 RemoteKernel::choose_local_size(const compiler::NDRange& range, const Device& device) const {
  compiler::Size3 local = cpu::choose_local_size(info(), range, device.traits().compute_units);
  uint64_t room = limits_.work_group_size;
  for (unsigned d = 0; d < 3; room /= local[d++]) {
    const uint64_t most = std::min(room, device.traits().max_local_size[d]);
    if (local[d] > most) local[d] = std::gcd(local[d], most);
  }
  return local;
}

std::optional<std::chrono::nanoseconds> RemoteStream::estimate(const Command& command) {
  const auto* copy = std::get_if<Copy>(&command);
  if (copy == nullptr || (copy->from.object && copy->to.object)) return std::chrono::nanoseconds(0);
  return std::chrono::seconds(1);  // It may have to wait for the device.
}

void RemoteStream::run(const Command& command) {
  send(command);
  // A read has waited for its bytes.
  if (const auto* copy = std::get_if<Copy>(&command); copy != nullptr && !copy->to.object) return;
  const std::lock_guard lock(mutex_);
  last_fence_ = nullptr;
}

void RemoteStream::send(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    run(*launch);
  } else if (const auto* copy = std::get_if<Copy>(&command)) {
    run(*copy);
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    require(static_cast<bool>(fill->to.object), CL_INVALID_OPERATION, memory_.name().c_str(),
            " has no shared virtual memory");
    const std::span pattern = fill->pattern();
    memory_.line().tell(
        {.kind = Kind::fill, .owner = owner_},
        pack(TransferBody{{}, fill->to.rows_in(memory_), fill->region, {pattern.begin(), pattern.end()}}));
  } else if (const auto* replay = std::get_if<Replay>(&command)) {
    for (const Command& each : replay->recording->commands) send(each);
  }
}

void RemoteStream::run(const Launch& launch) {
  const auto& kernel = static_cast<const RemoteKernel&>(*launch.kernel);
  const Arguments& arguments = *launch.arguments;
  LaunchBody body{launch.range, launch.range.box(launch.share), {arguments.block().begin(), arguments.block().end()}};
  for (size_t i = 0; i < arguments.slots().size(); ++i) {
    const compiler::ArgKind kind = kernel.info().args[i].kind;
    if (const MemoryObject* object = arguments.slots()[i].object) {
      body.objects.push_back({i, object->address_in(memory_), object->description()});
    } else if (kind == compiler::ArgKind::global || kind == compiler::ArgKind::constant) {
      require(arguments.word(i) == 0, CL_INVALID_OPERATION, "argument ", i, " of kernel ", kernel.info().name.c_str(),
              " points to shared virtual memory, which ", memory_.name().c_str(), " cannot reach");
    }
  }
  memory_.line().tell({.kind = Kind::launch, .owner = owner_, .address = kernel.program, .size = kernel.index},
                      pack(body));
}

void RemoteStream::run(const Copy& copy) {
  const Rows from = copy.from.rows_in(memory_), to = copy.to.rows_in(memory_);
  const compiler::Size3& region = copy.region;
  if (copy.from.object && copy.to.object) {
    memory_.line().tell({.kind = Kind::copy, .owner = owner_}, pack(TransferBody{from, to, region}));
  } else if (copy.to.object) {
    for (uint64_t z = 0; z < region[2]; ++z) {
      for (uint64_t y = 0; y < region[1]; ++y) {
        const auto row = [&](const Rows& rows) { return rows.address + y * rows.row_pitch + z * rows.slice_pitch; };
        memory_.write(row(to), as_pointer(row(from)), region[0]);
      }
    }
  } else if (!copy.from.object) {
    copy_rows(to, from, region, 1);
  } else if (const uint64_t size = copy.from.span(region).size(); region[1] * region[2] == 1) {
    memory_.read(from.address, as_pointer(to.address), size);
  } else {
    const auto staged = std::make_unique_for_overwrite<std::byte[]>(size);
    memory_.read(from.address, staged.get(), size);
    copy_rows(to, {as_address(staged.get()), from.row_pitch, from.slice_pitch}, region, 1);
  }
}

std::shared_ptr<Fence> RemoteStream::fence() {
  const std::lock_guard lock(mutex_);
  if (last_fence_) return std::make_shared<LaterFence>(last_fence_);
  return last_fence_ = std::make_shared<RemoteFence>(memory_.line());
}

}  // namespace weft::remote

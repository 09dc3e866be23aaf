#include "devices/team/member_streams.h"

#include <list>

#include "support/clock.h"

namespace weft::team {

/// The commands that an asynchronous home has not been seen to end.
struct MemberStreams::Started {
  std::mutex mutex;
  std::list<Command> commands;
  uint64_t ended = 0;
  std::exception_ptr failure;  // One that `settle` met, which the queue's next fence must report too.
};

struct MemberStreams::HomeFence final : Fence {
  uint64_t wait() override {
    uint64_t time = 0;
    std::exception_ptr failure = earlier;
    try {
      time = inner->wait();
    } catch (...) {
      failure = std::current_exception();
    }
    std::list<Command> done;  // They may hold the last reference to an object with callbacks.
    for (const std::lock_guard lock(started->mutex); started->ended < count; ++started->ended) {
      done.splice(done.end(), started->commands, started->commands.begin());
    }
    if (failure) std::rethrow_exception(failure);
    return time;
  }

  std::shared_ptr<Started> started;
  std::shared_ptr<Fence> inner;
  uint64_t count = 0;
  std::exception_ptr earlier;
};

MemberStreams::MemberStreams(std::span<const Member> members, Context& context)
    : members_(members), context_(context), executors_(members.size()), started_(std::make_shared<Started>()) {
  on(home);
}

const Executor& MemberStreams::on(size_t member) {
  if (!executors_[member]) executors_[member] = std::make_unique<Executor>(context_, *members_[member].device);
  return *executors_[member];
}

void MemberStreams::start(size_t member, Command command) {
  const Executor& executor = on(member);
  if (member != home) settle();
  if (member != home || !executor.asynchronous()) {
    executor.run(command);
    if (executor.asynchronous()) executor.stream().fence()->wait();
    return;
  }
  std::list<Command> kept;
  executor.run(kept.emplace_back(std::move(command)));
  const std::lock_guard lock(started_->mutex);
  started_->commands.splice(started_->commands.end(), kept);
}

void MemberStreams::run_together(std::span<Job> jobs) {
  std::exception_ptr failure;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  for (const Job& job : jobs) on(job.member);
  std::vector<std::shared_ptr<Fence>> fences(jobs.size());
  for (const bool asynchronous : {true, false}) {
    for (size_t i = 0; i < jobs.size() && !failure; ++i) {
      Stream& stream = on(jobs[i].member).stream();
      if (stream.asynchronous() != asynchronous) continue;
      attempt([&] {
        for (size_t j = 0; j < jobs.size() && !asynchronous; ++j) on(jobs[j].member).stream().hand_over();
        stream.run(jobs[i].command);
        if (asynchronous) fences[i] = stream.fence();
        jobs[i].ended = now();
      });
    }
  }
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (fences[i]) attempt([&] { jobs[i].ended = fences[i]->wait(); });
  }
  if (failure) std::rethrow_exception(failure);
}

void MemberStreams::settle() {
  if (const std::lock_guard lock(started_->mutex); started_->commands.empty()) return;
  try {
    fence()->wait();
  } catch (...) {
    const std::lock_guard lock(started_->mutex);
    started_->failure = std::current_exception();
    throw;
  }
}

std::shared_ptr<Fence> MemberStreams::fence() {
  auto fence = std::make_shared<HomeFence>();
  const std::lock_guard lock(started_->mutex);
  fence->started = started_;
  fence->inner = at_home().stream().fence();
  fence->count = started_->ended + started_->commands.size();
  fence->earlier = std::exchange(started_->failure, nullptr);
  return fence;
}

}  // namespace weft::team

#pragma once

#include <atomic>

#include "devices/team/member_streams.h"

namespace weft::team {

/// It is asynchronous if the home's stream is, so that work which stays at home costs what it would there.
class TeamStream final : public Stream {
 public:
  TeamStream(std::span<const Member> members, Context& context) : members_(members), streams_(members, context) {}

  std::optional<std::chrono::nanoseconds> estimate(const Command& command) override;
  void prepare(const Command& command) override;
  void run(const Command& command) override;
  bool asynchronous() const override { return streams_.at_home().asynchronous(); }
  std::shared_ptr<Fence> fence() override { return streams_.fence(); }

 private:
  void transfer(const Command& command);

  const std::span<const Member> members_;
  MemberStreams streams_;
  std::mutex mutex_;                    // One command runs at a time.
  std::atomic<size_t> carrier_ = home;  // Takes the data that the application writes.
};

}  // namespace weft::team

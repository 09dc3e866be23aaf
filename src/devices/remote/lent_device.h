#pragma once

#include <map>
#include <memory>

#include "devices/remote/link.h"

namespace weft::remote {

/// Carries out one session's requests on one of this rank's devices. It holds all that the session made there.
class LentDevice {
 public:
  LentDevice(Device& device, Link& link, uint32_t rank) : device_(device), link_(link), rank_(rank) {}

  /// Throws only if the link is lost.
  void serve(const Packet& request);

 private:
  /// One of rank 0's contexts.
  struct Tenant {
    Ref<Context> context;
    std::unique_ptr<Stream> stream;
  };

  struct Program {
    Ref<Context> context;
    std::shared_ptr<const compiler::Module> module;
    std::shared_ptr<Executable> executable;
  };

  void carry_out(const Message& message, const std::string& body);
  void answer(const Message& request, std::string_view body = {});
  Tenant& tenant(uint64_t owner);
  DeviceKernel& kernel_of(const Message& message) const;
  Place place_of(const Rows& rows, const compiler::Size3& region) const;
  uint64_t own_address(uint64_t address, uint64_t size) const;
  void run(uint64_t owner, const Command& command);
  void launch(const Message& message, const LaunchBody& body);
  void fill(const Message& message, const TransferBody& body);
  void send(const Message& message);
  void receive(const Message& message);

  Device& device_;
  Link& link_;
  const uint32_t rank_;
  std::optional<Error> failure_;
  std::map<uint64_t, Tenant> tenants_;
  std::map<uint64_t, Program> programs_;
  std::map<uint64_t, Ref<MemoryObject>, std::greater<>> objects_;  // By rank 0's address.
};

}  // namespace weft::remote

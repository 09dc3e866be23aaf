#include "devices/remote/remote_device.h"

#include <sys/stat.h>
#include <unistd.h>

#include <sstream>

#include "compiler/build.h"
#include "devices/remote/frame.h"
#include "devices/remote/remote_stream.h"
#include "runtime/kernel_table.h"
#include "runtime/print_buffer.h"
#include "runtime/workers.h"
#include "support/settings.h"

namespace weft::remote {
namespace {

/// The rank gets portable IR, and compiles it for its own hardware.
class RemoteProgram final : public Executable {
 public:
  RemoteProgram(Line line, std::shared_ptr<const compiler::Module> module, const Context& context)
      : line_(line), module_(std::move(module)), kernels_(module_->kernels.size()) {
    line_.tell({.kind = Kind::load, .owner = as_address(&context), .address = name_}, compiler::write_binary(*module_));
  }
  ~RemoteProgram() override { line_.tell_if_there({.kind = Kind::unload, .address = name_}); }

  RemoteKernel& kernel(size_t index) override {
    return kernels_.get(index, [&] {
      const Packet limits = line_.link.await(line_.ask({.kind = Kind::describe, .address = name_, .size = index}));
      return std::make_unique<RemoteKernel>(module_->kernels[index], name_, index, unpack<KernelLimits>(limits.body));
    });
  }

 private:
  const Line line_;
  const std::shared_ptr<const compiler::Module> module_;
  const uint64_t name_ = unique_number();
  KernelTable<RemoteKernel> kernels_;
};

DeviceTraits seen_from_afar(DeviceTraits traits, uint32_t rank) {
  traits.name += concat(" on rank ", rank);
  traits.short_name += concat('@', rank);
  traits.reaches_host = false;
  // A card's is its own, but a CPU's says only what model it is.
  if (traits.type != CL_DEVICE_TYPE_GPU) std::memcpy(traits.uuid.data(), &rank, sizeof rank);
  return traits;
}

class RemoteDevice final : public Device {
 public:
  RemoteDevice(Line line, DeviceTraits lent)
      : Device(seen_from_afar(std::move(lent), line.rank)), memory_(line, traits().short_name) {}

  Memory* memory() override { return &memory_; }
  std::shared_ptr<Executable> load(std::shared_ptr<const compiler::Module> module, Context& context) override {
    return std::make_shared<RemoteProgram>(memory_.line(), std::move(module), context);
  }
  std::unique_ptr<Stream> open_stream(Context& context) override {
    return std::make_unique<RemoteStream>(memory_, context);
  }

 private:
  RemoteMemory memory_;
};

/// The link lasts as long as the process.
Link& open_session(int channel, ino_t inode) {
  struct stat status{};
  require(fstat(channel, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_ino == inode, CL_DEVICE_NOT_AVAILABLE,
          "file descriptor ", channel, ", the channel to the other ranks, was closed before this process started");
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, CL_OUT_OF_RESOURCES,
          "there is no file descriptor left for the link to the other ranks");
  const File theirs(ends[1]);
  auto link = std::make_unique<Link>(ends[0]);
  require(Handover::send(channel, ends[1]), CL_DEVICE_NOT_AVAILABLE, "the MPI helper on rank 0 has ended");
  workers::run_aside([link = link.get()] {
    link->listen([](const Packet& packet) {
      if (packet.message.kind == Kind::print) PrintBuffer::print(packet.body);
    });
  });
  return *link.release();
}

}  // namespace

void add_devices(std::vector<Device*>& devices) {
  if (setting(Setting::cluster).empty()) return;
  int channel = -1;
  ino_t inode = 0;
  uint32_t ranks = 0;
  std::istringstream(std::string(setting(Setting::cluster))) >> channel >> inode >> ranks;
  Link& link = open_session(channel, inode);
  std::vector<uint64_t> tickets;
  for (uint32_t rank = 1; rank < ranks; ++rank) tickets.push_back(Line{link, rank, 0}.ask({Kind::list}));
  for (uint32_t rank = 1; rank < ranks; ++rank) {
    uint32_t index = 0;
    for (LentTraits& lent : unpack<std::vector<LentTraits>>(link.await(tickets[rank - 1]).body)) {
      devices.push_back(new RemoteDevice({link, rank, index++}, std::move(lent.traits)));
    }
  }
}

}  // namespace weft::remote

#pragma once

#include <vector>

#include "devices/cpu/launch/crew.h"
#include "runtime/device.h"

namespace weft::cpu {

/// Adds this machine's CPU device, or those that WEFT_SEPARATE_CPUS asks for.
void add_devices(std::vector<Device*>& devices);

/// Some of the process's workers.
class WorkerCrew final : public Crew {
 public:
  /// With `processors`, threads keep to those while they work for this crew.
  WorkerCrew(unsigned size, std::vector<unsigned> processors) : size_(size), processors_(std::move(processors)) {}

  unsigned size() const override { return size_; }
  void share(Job& job, unsigned threads) override;

  /// Empty if any will do.
  const std::vector<unsigned>& processors() const { return processors_; }

 private:
  const unsigned size_;
  const std::vector<unsigned> processors_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(DeviceTraits traits, Memory& memory, std::vector<unsigned> processors);

  Memory* memory() override { return &memory_; }
  std::shared_ptr<Executable> load(std::shared_ptr<const compiler::Module> module, Context& context) override;
  std::unique_ptr<Stream> open_stream(Context& context) override;
  std::vector<Ref<Device>> partition_by_counts(std::span<const uint32_t> counts) override;
  std::vector<Ref<Device>> partition_by_domain(cl_device_affinity_domain domain) override;

 private:
  Ref<Device> part(uint32_t units, std::vector<unsigned> processors);

  Memory& memory_;
  WorkerCrew crew_;
};

}  // namespace weft::cpu

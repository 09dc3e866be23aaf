#include "devices/cpu/cpu_device.h"

#include <cstring>

#include "compiler/digest.h"
#include "compiler/target/cpu_target.h"
#include "devices/cpu/cpu_program.h"
#include "devices/cpu/cpu_stream.h"
#include "devices/cpu/separate.h"
#include "devices/cpu/topology.h"
#include "runtime/host.h"
#include "runtime/workers.h"
#include "support/affinity.h"
#include "support/settings.h"
#include "support/text.h"

namespace weft::cpu {
namespace {

DeviceTraits traits_of(const std::string& short_name, const std::string& name, uint32_t units,
                       std::span<const unsigned> processors = {}) {
  if (processors.empty()) processors = allowed_processors();
  const Processor& processor = this_processor();
  DeviceTraits traits{
      .type = CL_DEVICE_TYPE_CPU,
      .name = name,
      .short_name = short_name,
      .vendor_id = processor.vendor_id,
      .compute_units = units,
      .megahertz = processor.megahertz,
      .vector_bytes = compiler::host_cpu().vector_bytes,
      .fast_fma = compiler::host_cpu().has_fma,
      .max_work_group_size = max_work_group_size,
      .max_local_size = {max_work_group_size, max_work_group_size, max_work_group_size},
      .sub_group_sizes = {sub_group_sizes.begin(), sub_group_sizes.end()},
      .work_group_multiple = 16,
      .global_bytes = memory_limit(),
      .max_allocation_bytes = memory_limit() / 2 / allocation_alignment * allocation_alignment,
      .cache_bytes = last_cache_bytes(),
      .local_bytes = 256 << 10,
      .constant_bytes = 16 << 20,
      .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM |
             CL_DEVICE_SVM_ATOMICS,
      .native_kernels = true,
      .pipes_and_enqueue = true,
      .partitions = units > 1,
      .affinity_domains =
          units > 1 ? dividing_domains(processors.first(std::min<size_t>(units, processors.size()))) : 0,
  };
  std::memcpy(traits.uuid.data(), compiler::digest_of({name}).data(), traits.uuid.size());
  return traits;
}

}  // namespace

void add_devices(std::vector<Device*>& devices) {
  const std::string name = "CPU (" + this_processor().name + ")";
  const auto separate = static_cast<unsigned>(get_numeric_setting(Setting::separate_cpus).value_or(0));
  if (separate == 0) devices.push_back(new CpuDevice(traits_of("cpu", name, thread_limit()), host_memory(), {}));
  for (unsigned i = 0; i < separate; ++i) {
    const DeviceTraits traits =
        traits_of(concat("cpu", i), concat(name, " #", i), std::max(1U, thread_limit() / separate));
    devices.push_back(new CpuDevice(traits, *new SeparateMemory(traits.short_name), {}));
  }
}

void WorkerCrew::share(Job& job, unsigned threads) {
  struct Call {
    Job& job;
    const std::vector<unsigned>& processors;
  } call{job, processors_};
  workers::share(
      [](void* context, unsigned seat) {
        const Call& shared = *static_cast<Call*>(context);
        if (shared.processors.empty()) return shared.job.run(seat);
        const std::vector<unsigned> before = get_thread_affinity();
        set_thread_affinity(shared.processors);
        shared.job.run(seat);
        set_thread_affinity(before);
      },
      &call, threads, size_);
}

CpuDevice::CpuDevice(DeviceTraits traits, Memory& memory, std::vector<unsigned> processors)
    : Device(std::move(traits)), memory_(memory), crew_(this->traits().compute_units, std::move(processors)) {}

std::shared_ptr<Executable> CpuDevice::load(std::shared_ptr<const compiler::Module> module, Context& context) {
  return std::make_shared<CpuProgram>(std::move(module), context);
}

std::unique_ptr<Stream> CpuDevice::open_stream(Context& context) {
  auto stream = std::make_unique<CpuStream>(context, *this, crew_);
  if (&memory_ == &host_memory()) return stream;
  return std::make_unique<DeferredStream>(std::move(stream));
}

Ref<Device> CpuDevice::part(uint32_t units, std::vector<unsigned> processors) {
  DeviceTraits part_traits = traits_of(traits().short_name, traits().name, units, processors);
  return Ref<Device>::adopt(new CpuDevice(std::move(part_traits), memory_, std::move(processors)));
}

std::vector<Ref<Device>> CpuDevice::partition_by_counts(std::span<const uint32_t> counts) {
  std::vector<Ref<Device>> parts;
  for (const uint32_t units : counts) parts.push_back(part(units, crew_.processors()));
  return parts;
}

std::vector<Ref<Device>> CpuDevice::partition_by_domain(cl_device_affinity_domain domain) {
  const std::vector<unsigned>& own = crew_.processors().empty() ? allowed_processors() : crew_.processors();
  std::vector<Ref<Device>> parts;
  uint32_t units_left = traits().compute_units;  // A quota may leave fewer units than processors.
  for (std::vector<unsigned>& group : group_by_domain(own, domain)) {
    const uint32_t units = std::min<uint32_t>(group.size(), units_left);
    if (units != 0) parts.push_back(part(units, std::move(group)));
    units_left -= units;
  }
  return parts;
}

}  // namespace weft::cpu

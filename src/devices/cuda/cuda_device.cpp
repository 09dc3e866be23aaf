#include "devices/cuda/cuda_device.h"

#include "devices/cuda/cuda_program.h"
#include "devices/cuda/cuda_stream.h"
#include "support/settings.h"

namespace weft::cuda {
namespace {

using compiler::gpu_max_work_group_size;

/// The memory, less an allowance for what the driver reserves and for the CUDA context.
uint64_t get_max_allocation_bytes(uint64_t memory_bytes) {
  const uint64_t reserved_bytes = std::min(memory_bytes / 2, (uint64_t{512} << 20) + memory_bytes / 64);
  return (memory_bytes - reserved_bytes) / allocation_alignment * allocation_alignment;
}

DeviceTraits traits_of(const CardDescription& card, size_t index) {
  return {
      .type = CL_DEVICE_TYPE_GPU,
      .name = "GPU (" + card.name + ")",
      .short_name = concat("gpu", index),
      .uuid = card.uuid,
      .vendor_id = 0x10de,
      .compute_units = card.processors,
      .megahertz = card.megahertz,
      .fast_fma = true,
      .max_work_group_size = gpu_max_work_group_size,
      .max_local_size = {gpu_max_work_group_size, gpu_max_work_group_size, gpu_max_work_group_size},
      .sub_group_sizes = {compiler::gpu_sub_group_sizes.begin(), compiler::gpu_sub_group_sizes.end()},
      .work_group_multiple = compiler::gpu_sub_group_size,
      .global_bytes = card.memory_bytes,
      .max_allocation_bytes = get_max_allocation_bytes(card.memory_bytes),
      .cache_bytes = uint64_t{card.processors} * (32 << 10),  // The least that the first level has.
      .cache_line_bytes = 128,
      .local_bytes = 48 << 10,
      .dedicated_local_memory = true,
      .constant_bytes = 16 << 20,
      .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
  };
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const CardDescription& description, size_t index)
      : Device(traits_of(description, index)),
        card_(description),
        memory_(card_, traits().short_name),
        managed_(card_),
        clock_(card_) {}

  bool is_available() { return card_.is_available(); }

  Memory* memory() override { return &memory_; }
  Memory& shared_memory() override { return managed_; }

  std::shared_ptr<Executable> load(std::shared_ptr<const compiler::Module> module, Context& context) override {
    return std::make_shared<CudaProgram>(std::move(module), card_, memory_, context);
  }

  std::unique_ptr<Stream> open_stream(Context& context) override {
    return std::make_unique<CudaStream>(context, card_, memory_, clock_);
  }

 private:
  Card card_;
  CardMemory memory_;
  ManagedMemory managed_;
  CardClock clock_;
};

}  // namespace

void add_devices(std::vector<Device*>& devices) {
  if (setting(Setting::device) == "cpu") return;
  size_t index = 0;
  for (const CardDescription& card : list_cards()) devices.push_back(new CudaDevice(card, index++));
}

bool is_unavailable_gpu(Device& device) {
  auto* gpu = dynamic_cast<CudaDevice*>(&device);
  return gpu != nullptr && !gpu->is_available();
}

}  // namespace weft::cuda

#include "devices/cuda/cuda_kernel.h"

#include "compiler/threads.h"
#include "devices/cuda/code.h"
#include "devices/cuda/cuda_program.h"
#include "runtime/local_size.h"

namespace weft::cuda {

using namespace std::chrono_literals;
using compiler::gpu_most_blocks;
using compiler::Size3;

namespace {

/// Timing a launch adds a few microseconds to it, so of short ones only a few are timed.
constexpr Nanoseconds short_launch = 20us;
constexpr unsigned short_launches_for_a_sample = 128;
constexpr size_t most_samples = 64;

VariantTarget target_of(Card& card) {
  // A variant that has lost its place may still be running, so all stay loaded while the kernel lives.
  struct Kept {
    std::mutex mutex;
    std::vector<SharedVariant> variants;
  };
  return {card.description().name, short_launch,
          [&card, kept = std::make_shared<Kept>()](const auto& module, const auto& kernel, const auto& request) {
            SharedVariant variant = std::make_shared<LoadedVariant>(load_variant(card, module, kernel, request));
            const compiler::NonLlvmSection section;
            const std::lock_guard lock(kept->mutex);
            return kept->variants.emplace_back(std::move(variant));
          }};
}

void start_grids(StreamHandle stream, const LoadedVariant& variant, LaunchRecord& record,
                 const std::optional<compiler::Box>& share) {
  const compiler::LaunchHeader& header = record.header();
  const compiler::GpuGrid& grid = variant.grid;
  Size3 first{}, blocks{grid.blocks(header, 0), grid.blocks(header, 1), grid.blocks(header, 2)};
  for (unsigned d = 0; share && d < 3; ++d) {
    require(grid.flat == 0 && grid.span[d] == 1, CL_OUT_OF_RESOURCES, "the kernel's blocks do not fit a team's share");
    first[d] = share->begin[d] / header.local[d];
    blocks[d] = (share->end[d] - 1) / header.local[d] + 1;
  }
  const uint64_t threads = grid.threads != 0 ? grid.threads : header.local[0] * header.local[1] * header.local[2];
  const void* parameter = &header;
  for (uint64_t z = first[2]; z < blocks[2]; z += gpu_most_blocks[2]) {
    for (uint64_t y = first[1]; y < blocks[1]; y += gpu_most_blocks[1]) {
      for (uint64_t x = first[0]; x < blocks[0]; x += gpu_most_blocks[0]) {
        record.set_first_block({x, y, z});
        const auto count = [&](unsigned d) { return std::min(blocks[d] - header.first_block[d], gpu_most_blocks[d]); };
        check(driver().launch(variant.function, count(0), count(1), count(2), threads, 1, 1,
                              variant.shared_bytes(header), stream, &parameter, nullptr),
              "launching a kernel");
      }
    }
  }
}

}  // namespace

struct CudaKernel::Sample {
  VariantSet::Choice choice;
  LaunchRecord record;
  uint64_t items;
  unsigned launches;
  std::optional<Mark> began, ended;
};

CudaKernel::CudaKernel(CudaProgram& program, const compiler::KernelInfo& info)
    : DeviceKernel(info),
      program_(program),
      card_(program.card()),
      variants_(std::make_shared<VariantSet>(program.module(), info, target_of(card_))) {}

CudaKernel::~CudaKernel() = default;

Size3 CudaKernel::choose_local_size(const compiler::NDRange& range, const Device& /*device*/) const {
  uint64_t room = 256;
  Size3 local{1, 1, 1};
  for (unsigned d = 0; d < range.dimensions; ++d) {
    const bool leaves_room = d == 0 && range.global[1] % 8 == 0;
    local[d] = largest_divisor(std::max<uint64_t>(range.global[d], 1), leaves_room ? 32 : room);
    room /= local[d];
  }
  return local;
}

bool CudaKernel::has_variant_for(const BoundLaunch& launch) const {
  LaunchRecord record(launch, info());
  record.set_grid_share(launch.share.has_value());
  return variants_->has_variant_for(record);
}

void CudaKernel::prepare(const BoundLaunch& launch) {
  variants_->prepare(LaunchRecord(launch, info()), card_.description().processors);
}

void CudaKernel::report_samples() {
  for (; !samples_.empty() && samples_.front()->ended->is_reached(); samples_.pop_front()) {
    const Sample& sample = *samples_.front();
    const Nanoseconds time(sample.ended->nanoseconds_since(*sample.began));
    is_short_ = time < short_launch;
    variants_->report(sample.choice, sample.record, sample.items, {time, time, sample.launches});
  }
}

bool CudaKernel::should_time(const VariantSet::Choice& choice) {
  is_steady_ = !choice.is_on_trial && (is_short_ || !choice.is_learning);
  untimed_ = std::min(untimed_ + 1, short_launches_for_a_sample);
  if (samples_.size() >= (choice.is_on_trial ? most_samples : most_samples / 16)) return false;
  return !is_steady_ || (choice.is_learning && untimed_ == short_launches_for_a_sample);
}

void CudaKernel::start(StreamHandle stream, const BoundLaunch& launch, bool may_time) {
  LaunchRecord record(launch, info());
  record.set_grid_share(launch.share.has_value());
  const VariantSet::Choice choice = variants_->choose(record, card_.description().processors);
  const auto& variant = static_cast<const LoadedVariant&>(*choice.variant);
  const std::lock_guard lock(mutex_);
  if (!may_time || !should_time(choice)) {
    start_grids(stream, variant, record, launch.share);
  } else {
    std::unique_ptr<Sample> sample(
        new Sample{choice, {launch, info()}, launch.box().work_items(), std::exchange(untimed_, 0)});
    sample->record.set_grid_share(launch.share.has_value());
    sample->began.emplace(card_, stream, true);
    start_grids(stream, variant, record, launch.share);
    sample->ended.emplace(card_, stream, true);
    samples_.push_back(std::move(sample));
  }
  has_run_ = true;
  if (may_time) report_samples();
}

}  // namespace weft::cuda

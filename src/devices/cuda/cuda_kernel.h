#pragma once

#include <atomic>
#include <deque>

#include "devices/cuda/mark.h"
#include "runtime/variants/variant_set.h"

namespace weft::cuda {

class CudaProgram;

/// Picks the variant for each launch, and times launches on the card while that can lead to a better one.
class CudaKernel final : public DeviceKernel {
 public:
  CudaKernel(CudaProgram& program, const compiler::KernelInfo& info);
  ~CudaKernel() override;

  CudaProgram& program() const { return program_; }

  uint64_t work_group_size_limit() const override { return compiler::gpu_max_work_group_size; }
  uint32_t sub_group_size() const override { return compiler::get_gpu_sub_group_size(info()); }
  compiler::Size3 choose_local_size(const compiler::NDRange& range, const Device& device) const override;

  bool has_run() const { return has_run_; }
  /// Whether it is worth no more timing: its variant is the final one, or its launches are short.
  bool is_steady() const { return is_steady_; }

  /// Whether `start` would not have to compile.
  bool has_variant_for(const BoundLaunch& launch) const;
  void prepare(const BoundLaunch& launch);
  /// Needs a `Card::Current`.
  void start(StreamHandle stream, const BoundLaunch& launch, bool may_time);

 private:
  struct Sample;

  bool should_time(const VariantSet::Choice& choice);
  void report_samples();

  CudaProgram& program_;
  Card& card_;
  const std::shared_ptr<VariantSet> variants_;
  std::atomic<bool> has_run_ = false, is_steady_ = false;

  std::mutex mutex_;
  std::deque<std::unique_ptr<Sample>> samples_;  // Timed launches that have not been reported.
  bool is_short_ = false;
  unsigned untimed_ = 0;
};

}  // namespace weft::cuda

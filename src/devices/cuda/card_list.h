#pragma once

#include <string>
#include <vector>

#include "compiler/gpu_variant.h"
#include "devices/cuda/driver.h"

namespace weft::cuda {

struct CardDescription {
  std::string name;
  Uuid uuid{};
  uint32_t capability = 0;  // Ten times the major number plus the minor.
  uint32_t cuda_version = 0;
  uint32_t processors = 0;
  uint32_t megahertz = 0;
  uint64_t memory_bytes = 0;
  bool is_exclusively_held = false;  // In exclusive-process mode, and some process had a context at listing.
  compiler::GpuTarget target;
};

/// The cards that Weft can use, in CUDA's order and under CUDA_VISIBLE_DEVICES. It asks NVIDIA's management library,
/// and so does not start CUDA, which is slow and does not survive a fork.
std::vector<CardDescription> list_cards();

}  // namespace weft::cuda

#include "tools/sample_launch.h"

#include <CL/cl.h>

#include <cstring>
#include <numeric>
#include <utility>

#include "abi/image.h"
#include "compiler/cpu_variant.h"
#include "runtime/host.h"
#include "runtime/memory.h"
#include "runtime/variants/launch_record.h"
#include "support/error.h"

namespace weft::tools {
namespace {

using compiler::ArgInfo;
using compiler::ArgKind;
using compiler::Size3;

constexpr int64_t usual_integer = 1024;
constexpr uint64_t buffer_bytes = 1 << 30, local_bytes = 4096;
constexpr std::array<Size3, 3> usual_global{{{1 << 20, 1, 1}, {1024, 1024, 1}, {256, 256, 64}}};
constexpr std::array<Size3, 3> usual_local{{{256, 1, 1}, {16, 16, 1}, {16, 4, 4}}};

bool is_integer(const ArgInfo& argument) {
  std::string_view name = argument.type_name;
  if (name.starts_with('u')) name.remove_prefix(1);
  return argument.kind == ArgKind::value && (name == "char" || name == "short" || name == "int" || name == "long");
}

}  // namespace

compiler::NDRange sample_range(const compiler::Module& module, const compiler::KernelInfo& kernel,
                               const Request& asked) {
  const auto& required = kernel.required_local_size;
  const size_t dimensions =
      std::max<size_t>({asked.global.size(), asked.local.size(), compiler::dimensions_used(module, kernel),
                        required[2] > 1   ? 3U
                        : required[1] > 1 ? 2U
                                          : 1U});
  require(dimensions <= 3, CL_INVALID_WORK_DIMENSION, "a size has at most three dimensions");
  compiler::NDRange range{.dimensions = static_cast<uint32_t>(dimensions)};
  for (size_t d = 0; d < dimensions; ++d) {
    const auto given = [&](const std::vector<uint64_t>& sizes) { return d < sizes.size() ? sizes[d] : 1; };
    const uint64_t global = asked.global.empty() ? usual_global[dimensions - 1][d] : given(asked.global);
    range.local[d] = !asked.local.empty() ? given(asked.local)
                     : required[d] != 0   ? required[d]
                                          : std::gcd(usual_local[dimensions - 1][d], global);
    require(global - 1 < UINT32_MAX && range.local[d] - 1 < compiler::cpu_max_work_group_size,
            CL_INVALID_WORK_GROUP_SIZE, "a size is 0 or too large");
    range.global[d] = asked.global.empty() ? round_up(global, range.local[d]) : global;
  }
  require(range.group_size() <= compiler::cpu_max_work_group_size, CL_INVALID_WORK_GROUP_SIZE,
          "the local size is too large");
  if (required[0] == 1 && required[1] == 1 && required[2] == 1 && asked.global.empty() && dimensions == 1)
    range.global[0] = 1;
  return range;
}

compiler::VariantRequest sample_request(const compiler::KernelInfo& kernel, const compiler::NDRange& range,
                                        const Request& asked) {
  std::vector<std::byte> block(kernel.block_size);
  std::vector<Extent> extents(kernel.args.size());
  BoundLaunch launch{.range = range, .block = block, .extents = extents};
  for (size_t i = 0; i < kernel.args.size(); ++i) {
    const ArgInfo& argument = kernel.args[i];
    const auto store = [&](const auto& value) {
      std::memcpy(&block[argument.offset], &value, std::min<size_t>(sizeof value, argument.size));
    };
    const uint64_t address = (i + 1) * buffer_bytes;
    if (argument.kind == ArgKind::image) {
      constexpr int side = usual_integer, pixel = 16;
      store(WeftImage{address, uint64_t{side} * pixel, uint64_t{side} * side * pixel, side, side, 1, 1, CL_RGBA,
                      CL_FLOAT});
      extents[i] = {address, buffer_bytes};
    } else if (is_buffer(argument.kind)) {
      store(address);
      extents[i] = {address, buffer_bytes};
    } else if (argument.kind == ArgKind::local) {
      store(std::exchange(launch.dynamic_local_bytes, launch.dynamic_local_bytes + local_bytes));
    } else if (argument.kind == ArgKind::sampler) {
      store(uint64_t{WEFT_SAMPLER_CLAMP_TO_EDGE | WEFT_SAMPLER_NEAREST});
    } else if (const auto given = asked.arguments.find(argument.name); given != asked.arguments.end()) {
      require(is_integer(argument), CL_INVALID_ARG_VALUE, "the argument ", argument.name.c_str(), " is not an integer");
      store(given->second);
    } else if (is_integer(argument)) {
      store(usual_integer);
    }
  }
  const LaunchRecord record(launch, kernel);
  compiler::VariantRequest request{.facts = record.basic_facts(),
                                   .hot = true,
                                   .sample = {record.words().begin(), record.words().end()},
                                   .threads = thread_limit()};
  for (const ArgInfo& argument : kernel.args) {
    if (argument.kind != ArgKind::value || !asked.arguments.contains(argument.name)) continue;
    request.facts.learn(record.words(), sizeof(compiler::LaunchHeader) + argument.offset, argument.size);
  }
  return request;
}

}  // namespace weft::tools

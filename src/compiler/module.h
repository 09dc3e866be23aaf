// A program in portable IR, and what the runtime needs to know about its kernels.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "compiler/digest.h"

namespace weft::compiler {

/// What an argument is, and so what its slot in the argument block holds.
enum class ArgKind : uint8_t {
  value,     // Its bytes.
  global,    // An address.
  constant,  // An address.
  local,     // A 64-bit offset into the launch's dynamic local memory, a multiple of 128.
  image,     // A WeftImage.
  sampler,   // WeftSampler bits, in 64 bits.
  pipe,      // An address.
  queue,     // The cl_command_queue.
};

inline bool is_buffer(ArgKind kind) { return kind == ArgKind::global || kind == ArgKind::constant; }

struct ArgInfo {
  ArgKind kind = ArgKind::value;
  uint32_t offset = 0;  // Of the slot, aligned for its type.
  uint32_t size = 0;    // Of the slot.
  std::string name;
  std::string type_name;
  uint32_t access_qualifier = 0;  // cl_kernel_arg_access_qualifier
  uint32_t type_qualifier = 0;    // cl_kernel_arg_type_qualifier
  uint32_t image_type = 0;        // cl_mem_object_type
  bool may_write = true;          // False where the kernel provably never writes through it.
};

struct KernelInfo {
  std::string name;
  std::string attributes;  // CL_KERNEL_ATTRIBUTES
  std::vector<ArgInfo> args;
  uint32_t block_size = 0;                        // Of the argument block, a multiple of 8.
  std::array<uint32_t, 3> required_local_size{};  // Zeros without reqd_work_group_size.
  uint32_t required_sub_group_size = 0;
  uint64_t local_bytes = 0;    // Variables declared `local`.
  uint64_t private_bytes = 0;  // For one work-item.
  bool needs_uniform_groups = true;
  bool uses_barriers = false;    // Or functions that hold one.
  bool uses_sub_groups = false;  // Any sub-group function or query.
  bool uses_printf = false;
  bool enqueues = false;  // Uses device-side enqueue.
  bool hidden = false;    // Made by the compiler: a block's body, or the program's initialiser.
};

/// The build options that still matter once the front end has run.
struct CodeOptions {
  bool optimise = true;          // Not -cl-opt-disable.
  bool debug = false;            // -g
  bool relaxed_math = false;     // -cl-fast-relaxed-math or -cl-unsafe-math-optimizations
  bool flush_denormals = false;  // -cl-denorms-are-zero
  bool specialise = false;       // -weft-specialise: use every fact from the first launch on.
  std::string plan;              // -weft-plan=TEXT: use this plan where the kernel allows it.

  /// Whether a debugger can step through the kernels: -g with -cl-opt-disable.
  bool supports_stepping() const { return debug && !optimise; }

  bool operator==(const CodeOptions&) const = default;
};

enum class ModuleKind : uint8_t { object, library, executable };

/// The name of the hidden kernel that sets up the block of program-scope variables. Where a module has it,
/// a device runs it once, as one work-item, before any other.
inline constexpr const char* initialiser_name = "__weft_initialise";

/// Of program binaries. Since version 2 the code of an executable holds only operations that every device runs.
inline constexpr uint32_t current_format_version = 2;

/// Portable IR is spir64 bitcode, not yet optimised, that calls built-ins by their mangled names. Images,
/// samplers, pipes, queues, events and reserve ids are `ptr addrspace(1)`. In an executable, each kernel is a
/// function with the kernel's name and one parameter for each of `args`; structures are passed `byval`.
struct Module {
  ModuleKind kind = ModuleKind::executable;
  std::string bitcode;
  CodeOptions options;
  std::vector<KernelInfo> kernels;                   // Executables only.
  uint64_t globals_bytes = 0;                        // The block of program-scope variables: zeroed, aligned to 128.
  Digest digest{};                                   // Of all the above.
  uint32_t format_version = current_format_version;  // Older only in a binary that has not been built yet.

  /// The index of the initialiser, or past the last kernel if there is none.
  size_t initialiser() const {
    return std::ranges::find(kernels, initialiser_name, &KernelInfo::name) - kernels.begin();
  }
};

}  // namespace weft::compiler

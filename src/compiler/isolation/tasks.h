// The tasks that a compiler process runs. Each returns its result serialised.
#pragma once

#include <string>

#include "compiler/module.h"
#include "compiler/variant.h"

namespace weft::compiler {

enum class TaskKind : uint8_t { cpu_variant, gpu_variant, footprint };

/// The start of a request. The module, the kernel and the task's own parameters follow.
struct TaskHeader {
  TaskKind kind;
  std::string processor;  // An emulator may show the application other features than a new process detects.
  uint64_t processor_milliseconds, memory_bytes;
};

template <class Archive>
void transfer(Archive& archive, TaskHeader& header) {
  archive(header.kind, header.processor, header.processor_milliseconds, header.memory_bytes);
}

/// The last byte of a reply. The bytes before it are the task's result or an error message.
enum class ReplyStatus : char { success, error };

/// A `Variant` and its object code, which is empty where the request's eager facts should be used instead.
std::string generate_cpu_variant(const Module& module, const KernelInfo& kernel, const VariantRequest& request);

}  // namespace weft::compiler

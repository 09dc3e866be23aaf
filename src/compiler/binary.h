// What the program-binary format offers to the rest of the compiler. docs/binaries.md describes the bytes.
#pragma once

#include <memory>

#include "compiler/archive.h"
#include "compiler/module.h"

namespace weft::compiler {

// Stored binaries depend on these lists. A change to one needs a new format version, and a reader for the old.

template <class Archive>
void transfer(Archive& archive, ArgInfo& arg) {
  archive(arg.kind, arg.offset, arg.size, arg.name, arg.type_name, arg.access_qualifier, arg.type_qualifier,
          arg.image_type, arg.may_write);
}

template <class Archive>
void transfer(Archive& archive, KernelInfo& kernel) {
  archive(kernel.name, kernel.attributes, kernel.args, kernel.block_size, kernel.required_local_size,
          kernel.required_sub_group_size, kernel.local_bytes, kernel.private_bytes, kernel.needs_uniform_groups,
          kernel.uses_barriers, kernel.uses_sub_groups, kernel.uses_printf, kernel.enqueues, kernel.hidden);
}

template <class Archive>
void transfer(Archive& archive, CodeOptions& options) {
  archive(options.optimise, options.debug, options.relaxed_math, options.flush_denormals, options.specialise,
          options.plan);
}

template <class Archive>
void transfer(Archive& archive, Module& module) {
  archive(module.kind, module.options, module.kernels, module.globals_bytes, module.bitcode, module.digest);
}

/// Gives a finished module its digest.
std::shared_ptr<const Module> seal(Module module);

}  // namespace weft::compiler

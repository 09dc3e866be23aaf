#include "compiler/binary.h"

#include <CL/cl.h>

#include <algorithm>

#include "abi/image.h"
#include "compiler/build.h"
#include "support/error.h"

namespace weft::compiler {
namespace {

constexpr std::string_view magic = "WEFTPROG";

Digest digest_of_contents(const Module& module) {
  ArchiveWriter description;
  description(module.kind, module.options, module.kernels, module.globals_bytes);
  return digest_of({description.bytes(), module.bitcode});
}

/// Whether the runtime can fill the kernel's argument block without leaving it.
bool is_well_formed(const KernelInfo& kernel) {
  return kernel.block_size % 8 == 0 && std::ranges::all_of(kernel.args, [&](const ArgInfo& arg) {
           const size_t size = arg.kind == ArgKind::image ? sizeof(WeftImage) : sizeof(uint64_t);
           return arg.kind <= ArgKind::queue && (arg.kind == ArgKind::value || arg.size == size) &&
                  uint64_t{arg.offset} + arg.size <= kernel.block_size;
         });
}

}  // namespace

std::shared_ptr<const Module> seal(Module module) {
  module.digest = digest_of_contents(module);
  return std::make_shared<const Module>(std::move(module));
}

std::string write_binary(const Module& module) {
  ArchiveWriter archive;
  archive.bytes() = magic;
  archive(module.format_version, module);
  return std::move(archive.bytes());
}

std::shared_ptr<const Module> read_binary(std::string_view bytes) {
  require(bytes.starts_with(magic), CL_INVALID_BINARY, "the binary is not one that Weft wrote");
  ArchiveReader archive(bytes.substr(magic.size()));
  uint32_t version = current_format_version;
  archive(version);
  require(version >= 1 && version <= current_format_version, CL_INVALID_BINARY, "the binary has format version ",
          version, ", and this Weft reads versions 1 to ", current_format_version);
  auto module = std::make_shared<Module>();
  module->format_version = version;
  archive(*module);
  require(archive.complete(), CL_INVALID_BINARY,
          "the binary is damaged: it does not have the length and form that it states");
  require(module->digest == digest_of_contents(*module), CL_INVALID_BINARY,
          "the binary is damaged: its checksum does not match");
  require(module->kind <= ModuleKind::executable && std::ranges::all_of(module->kernels, is_well_formed),
          CL_INVALID_BINARY, "the binary's description of its kernels is malformed");
  return module;
}

}  // namespace weft::compiler

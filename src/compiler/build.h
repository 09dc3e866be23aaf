// Turns what programs are made from into portable IR. Callable from any thread.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/module.h"

namespace weft::compiler {

/// What a device offers to kernels.
struct Language {
  std::vector<std::string> extensions;  // cl_khr_fp64, ...
  std::vector<std::string> features;    // __opencl_c_images, ...
  uint32_t device_version = 300;        // __OPENCL_VERSION__
  bool fast_fma = false;
  std::vector<size_t> sub_group_sizes{4, 8, 16, 32, 64};

  bool operator==(const Language&) const = default;
};

struct Source {
  std::string text;
  std::map<std::string, std::string> headers;  // clCompileProgram's, by include name.
};

struct SpirV {
  std::string bytes;
  std::map<uint32_t, std::string> constants;  // Specialisation constants' bytes, by id.
};

/// `module` is null where the build failed, and then `log` is never empty.
struct BuildResult {
  std::shared_ptr<const Module> module;
  std::string log;
};

// Bad options throw weft::Error with CL_INVALID_BUILD_OPTIONS, _COMPILER_OPTIONS or _LINKER_OPTIONS.

/// `kind` is `object` for clCompileProgram and `executable` for clBuildProgram.
BuildResult compile(const Source& source, std::string_view options, const Language& language, ModuleKind kind);
BuildResult compile(const SpirV& spirv, std::string_view options, const Language& language, ModuleKind kind);

/// clLinkProgram. Gives a library under -create-library.
BuildResult link(std::span<const std::shared_ptr<const Module>> inputs, std::string_view options,
                 const Language& language);

/// clBuildProgram on a program made from a binary: an executable from a module of any kind.
BuildResult rebuild(const std::shared_ptr<const Module>& binary, std::string_view options, const Language& language);

/// The size of each specialisation constant, by id. An invalid module throws CL_INVALID_VALUE with the
/// validator's message.
std::map<uint32_t, size_t> inspect_spirv(std::string_view bytes);

/// The program-binary format. `read_binary` throws CL_INVALID_BINARY.
std::string write_binary(const Module& module);
std::shared_ptr<const Module> read_binary(std::string_view bytes);

}  // namespace weft::compiler

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/build.h"
#include "runtime/context.h"

namespace weft {

/// What the programs that are built for the device may use.
compiler::Language get_build_language(const Device& device);

/// A program's state on one device.
struct Build {
  Ref<Device> device;
  std::shared_ptr<const compiler::Module> module;
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  std::shared_ptr<Executable> executable;  // After a successful build or link of an executable.
};

class Program : public ObjectOf<cl_program, Tag::program> {
 public:
  enum class Origin : uint8_t { source, il, binary, link };

  /// Makes the module for one device from its build so far.
  using Step = std::function<compiler::BuildResult(const Build&)>;

  /// `text` is the source or the IL.
  Program(Context& context, Origin origin, std::string text, std::vector<Build> builds);

  Context& context() const { return *context_; }
  Origin origin() const { return origin_; }
  const std::string& text() const { return text_; }
  const std::vector<Device*>& devices() const { return devices_; }

  /// A snapshot, in the order of `devices`.
  std::vector<Build> builds() const;
  Build build_for(const Device& device) const;

  void set_specialisation_constant(uint32_t id, std::string_view bytes);

  /// clBuildProgram or clCompileProgram. Returns the log of a build that failed, or nothing.
  std::optional<std::string> compile(std::span<Device* const> devices, const std::string& options,
                                     compiler::ModuleKind kind, std::map<std::string, std::string> headers);

  /// Runs `step` for each device and keeps what it gives. Returns as `compile` does.
  std::optional<std::string> build(std::span<Device* const> devices, const std::string& options, const Step& step);

  /// A program cannot be built again while kernels are attached.
  void attach_kernel() { ++kernels_; }
  void detach_kernel() { --kernels_; }

 private:
  size_t index_of(const Device& device) const;
  void begin_build(std::span<Device* const> devices, const std::string& options);
  void end_build(const Device& device, compiler::BuildResult result);

  const Ref<Context> context_;
  const Origin origin_;
  const std::string text_;
  std::vector<Device*> devices_;
  std::atomic<size_t> kernels_{0};
  mutable std::mutex mutex_;
  std::vector<Build> builds_;
  std::map<uint32_t, size_t> constant_sizes_;
  std::map<uint32_t, std::string> constants_;
};

}  // namespace weft

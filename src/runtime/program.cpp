#include "runtime/program.h"

#include "runtime/capabilities.h"
#include "support/error.h"

namespace weft {

compiler::Language get_build_language(const Device& device) {
  compiler::Language language = language_of(device.traits());
  language.sub_group_sizes = device.traits().sub_group_sizes;
  return language;
}

Program::Program(Context& context, Origin origin, std::string text, std::vector<Build> builds)
    : context_(context), origin_(origin), text_(std::move(text)), builds_(std::move(builds)) {
  for (const Build& build : builds_) devices_.push_back(build.device.get());
  if (origin == Origin::il) constant_sizes_ = compiler::inspect_spirv(text_);
}

size_t Program::index_of(const Device& device) const {
  for (const Device* whole = &device; whole != nullptr; whole = whole->parent()) {
    const auto found = std::ranges::find(devices_, whole);
    if (found != devices_.end()) return found - devices_.begin();
  }
  fail(CL_INVALID_DEVICE, "the device is not one of the program's");
}

std::vector<Build> Program::builds() const {
  const std::lock_guard lock(mutex_);
  return builds_;
}

Build Program::build_for(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return builds_[index_of(device)];
}

void Program::set_specialisation_constant(uint32_t id, std::string_view bytes) {
  const auto found = constant_sizes_.find(id);
  require(found != constant_sizes_.end(), CL_INVALID_SPEC_ID, "the module has no specialisation constant ", id);
  require(bytes.size() == found->second, CL_INVALID_VALUE, "spec_size is ", bytes.size(), " but the constant has ",
          found->second, " bytes");
  const std::lock_guard lock(mutex_);
  constants_[id] = bytes;
}

std::optional<std::string> Program::compile(std::span<Device* const> devices, const std::string& options,
                                            compiler::ModuleKind kind, std::map<std::string, std::string> headers) {
  if (origin_ == Origin::binary) {
    return build(devices, options, [&](const Build& loaded) {
      return compiler::rebuild(loaded.module, options, get_build_language(*loaded.device));
    });
  }
  // Devices that offer the same language share one run of the front end.
  std::optional<compiler::Language> last_language;
  compiler::BuildResult last;
  return build(devices, options, [&](const Build& target) {
    const compiler::Language language = get_build_language(*target.device);
    if (last_language == language) return last;
    last_language = language;
    if (origin_ == Origin::source)
      return last = compiler::compile(compiler::Source{text_, headers}, options, language, kind);
    std::unique_lock lock(mutex_);
    const compiler::SpirV spirv{text_, constants_};
    lock.unlock();
    return last = compiler::compile(spirv, options, language, kind);
  });
}

void Program::begin_build(std::span<Device* const> devices, const std::string& options) {
  const std::lock_guard lock(mutex_);
  require(kernels_ == 0, CL_INVALID_OPERATION, "the program still has kernel objects");
  for (const Device* device : devices) {
    require(builds_[index_of(*device)].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "an earlier build of the program has not ended");
  }
  for (const Device* device : devices) {
    Build& build = builds_[index_of(*device)];
    build.status = CL_BUILD_IN_PROGRESS;
    build.options = options;
    build.executable = nullptr;
  }
}

void Program::end_build(const Device& device, compiler::BuildResult result) {
  const size_t index = index_of(device);
  std::shared_ptr<Executable> executable;
  if (result.module && result.module->kind == compiler::ModuleKind::executable) {
    executable = devices_[index]->load(result.module, *context_);
  }
  const std::lock_guard lock(mutex_);
  Build& build = builds_[index];
  build.status = result.module ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  build.log = std::move(result.log);
  build.executable = std::move(executable);
  if (result.module || origin_ != Origin::binary) build.module = std::move(result.module);
}

std::optional<std::string> Program::build(std::span<Device* const> devices, const std::string& options,
                                          const Step& step) {
  begin_build(devices, options);
  std::optional<std::string> failure;
  size_t done = 0;
  try {
    for (; done < devices.size(); ++done) {
      compiler::BuildResult result = step(build_for(*devices[done]));
      if (!result.module) failure = result.log;
      end_build(*devices[done], std::move(result));
    }
  } catch (const std::exception& error) {
    for (const Device* device : devices.subspan(done)) end_build(*device, {nullptr, error.what()});
    throw;
  }
  return failure;
}

}  // namespace weft

#include "runtime/kernel.h"

#include "support/error.h"

namespace weft {
namespace {

std::vector<Build> executable_builds(const Program& program) {
  std::vector<Build> builds = program.builds();
  std::erase_if(builds, [](const Build& build) { return !build.executable; });
  require(!builds.empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for any device");
  return builds;
}

bool same_arguments(const compiler::KernelInfo& first, const compiler::KernelInfo& second) {
  return std::ranges::equal(first.args, second.args, [](const compiler::ArgInfo& a, const compiler::ArgInfo& b) {
    return a.kind == b.kind && a.size == b.size && a.offset == b.offset && a.type_name == b.type_name;
  });
}

std::shared_ptr<const KernelCode> find_code(const Program& program, std::string_view name) {
  auto code = std::make_shared<KernelCode>(KernelCode{program.context()});
  const std::vector<Build> builds = executable_builds(program);
  for (const Build& build : builds) {
    const std::vector<compiler::KernelInfo>& kernels = build.module->kernels;
    const auto found = std::ranges::find(kernels, name, &compiler::KernelInfo::name);
    if (found == kernels.end() || found->hidden) continue;
    DeviceKernel& kernel = build.executable->kernel(found - kernels.begin());
    code->devices.push_back({build.device.get(), build.module, build.executable, &kernel});
    require(same_arguments(code->info(), *found), CL_INVALID_KERNEL_DEFINITION, "kernel ", name,
            " has different arguments on different devices");
  }
  require(!code->devices.empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named ", name);
  require(code->devices.size() == builds.size(), CL_INVALID_KERNEL_DEFINITION, "kernel ", name,
          " exists on only some of the devices that the program was built for");
  return code;
}

}  // namespace

Kernel::Kernel(Program& program, std::string_view name)
    : program_(program), arguments_(make<Arguments>(find_code(program, name))) {
  program.attach_kernel();
}

Kernel::Kernel(const Kernel& other) : ObjectOf(), program_(other.program_), arguments_(other.arguments_) {
  program_->attach_kernel();
}

void Kernel::anticipate() {
  is_anticipated_ = true;
  const auto& devices = arguments_->code().devices;
  if (devices.size() == 1) devices[0].kernel->anticipate(*devices[0].device);
}

std::vector<std::string> kernel_names(const Program& program) {
  const std::vector<Build> builds = executable_builds(program);
  std::vector<std::string> names;
  for (const compiler::KernelInfo& kernel : builds[0].module->kernels) {
    const auto has_it = [&](const Build& build) {
      return std::ranges::contains(build.module->kernels, kernel.name, &compiler::KernelInfo::name);
    };
    if (!kernel.hidden && std::all_of(builds.begin() + 1, builds.end(), has_it)) names.push_back(kernel.name);
  }
  return names;
}

}  // namespace weft

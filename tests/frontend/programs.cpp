#include "frontend/programs.h"

#include <spirv-tools/libspirv.hpp>

#include "support/process.h"

namespace weft::test {
namespace {

Program succeeded(BuildResult result) {
  if (result.code != CL_SUCCESS) throw std::runtime_error("error " + std::to_string(result.code) + ": " + result.log);
  return std::move(result.program);
}

Program succeeded(Program program, cl_int code) {
  std::string log = log_of(program);
  return succeeded({std::move(program), code, std::move(log)});
}

}  // namespace

std::string kernel_with(const std::string& body) { return "\nkernel void k(global int* out) {" + body + "}\n"; }

std::vector<int> results_of(cl_program program, size_t count) {
  const Buffer<int> out(count, 0);
  Kernel(program, "k").run({.global = {1}}, out);
  return out.read();
}

int result_of(cl_program program) { return results_of(program, 1)[0]; }

int result_of(const std::string& source, const std::string& options) { return result_of(build(source, options)); }

int value_of(const std::string& expression, const std::string& options) {
  return result_of(kernel_with("*out = " + expression + ";"), options);
}

std::string errors_of(const std::string& source, const std::string& options) {
  const BuildResult result = try_build(source, options);
  EXPECT_EQ(result.code, CL_BUILD_PROGRAM_FAILURE);
  return result.log;
}

Program from_source(const std::string& source) {
  const char* text = source.data();
  const size_t size = source.size();
  return create(clCreateProgramWithSource, context(), 1, &text, &size);
}

std::string log_of(cl_program program) {
  return info<std::string>(clGetProgramBuildInfo, program, device(), CL_PROGRAM_BUILD_LOG);
}

cl_int build_code(cl_program program, const std::string& options) {
  return clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr);
}

Program built(Program program, const std::string& options) {
  const cl_int code = build_code(program, options);
  return succeeded(std::move(program), code);
}

Program compiled(Program program, const std::string& options, const std::map<std::string, std::string>& headers) {
  std::vector<Program> owned;
  std::vector<cl_program> handles;
  std::vector<const char*> names;
  for (const auto& [name, text] : headers) {
    handles.push_back(owned.emplace_back(from_source(text)));
    names.push_back(name.c_str());
  }
  const cl_int code = clCompileProgram(program, 0, nullptr, options.c_str(), names.size(), handles.data(), names.data(),
                                       nullptr, nullptr);
  return succeeded(std::move(program), code);
}

BuildResult try_link(const std::vector<cl_program>& inputs, const std::string& options) {
  BuildResult result;
  result.program = Program(clLinkProgram(context(), 0, nullptr, options.c_str(), inputs.size(), inputs.data(), nullptr,
                                         nullptr, &result.code));
  if (result.program != nullptr) result.log = log_of(result.program);
  return result;
}

Program linked(const std::vector<cl_program>& inputs, const std::string& options) {
  return succeeded(try_link(inputs, options));
}

std::string binary_of(cl_program program) {
  std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* address = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof address, static_cast<void*>(&address), nullptr));
  return binary;
}

BuildResult try_load_binary(const std::string& binary) {
  cl_device_id target = device();
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  BuildResult result;
  result.program = Program(clCreateProgramWithBinary(context(), 1, &target, &size, &bytes, nullptr, &result.code));
  return result;
}

Program from_binary(const std::string& binary) { return succeeded(try_load_binary(binary)); }

std::string assemble(const std::string& text, const std::string& preamble) {
  std::string whole;
  for (const char* name : {"Addresses", "Kernel", "Linkage", "Int8", "Int16", "Int64", "Float64", "GenericPointer"}) {
    whole += std::string("OpCapability ") + name + "\n";
  }
  whole += preamble + "\n%std = OpExtInstImport \"OpenCL.std\"\nOpMemoryModel Physical64 OpenCL\n" + text;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string message;
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* what) { message = what; });
  std::vector<uint32_t> words;
  if (!tools.Assemble(whole, &words)) throw std::runtime_error(message);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

std::string spirv_from_clang(const std::string& source, const std::string& options) {
  const ScratchFolder folder;
  write_file(folder.path() / "in.cl", source);
  const Outcome clang = run_process({WEFT_CLANG, "--target=spirv64", "-cl-std=CL2.0", options, "-c",
                                     folder.path() / "in.cl", "-o", folder.path() / "out.spv"});
  if (clang.status != 0) throw std::runtime_error(clang.errors);
  return read_file(folder.path() / "out.spv");
}

BuildResult try_load_spirv(const std::string& module) {
  BuildResult result;
  result.program = Program(clCreateProgramWithIL(context(), module.data(), module.size(), &result.code));
  return result;
}

Program from_spirv(const std::string& module) { return succeeded(try_load_spirv(module)); }

}  // namespace weft::test

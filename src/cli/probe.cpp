#include "cli/probe.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "cli/driver.h"
#include "cli/output.h"

namespace weft::cli {
namespace {

constexpr unsigned most_seconds = 60;
constexpr size_t most_answer_bytes = 1 << 16;

}  // namespace

std::string in_child_process(const std::function<std::string()>& experiment) {
  void* shared = mmap(nullptr, most_answer_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = shared != MAP_FAILED ? fork() : -1;
  if (child < 0) stop("cannot start a process: ", std::strerror(errno));
  if (child == 0) {
    const auto end = [&](const std::string& answer, int status) {
      answer.copy(static_cast<char*>(shared), most_answer_bytes - 1);
      _exit(status);
    };
    dup2(STDERR_FILENO, STDOUT_FILENO);
    alarm(most_seconds);
    try {
      end(experiment(), 0);
    } catch (const std::exception& error) {
      end(error.what(), 1);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::string answer = static_cast<const char*>(shared);
  munmap(shared, most_answer_bytes);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) stop("there was no answer in ", most_seconds, " seconds");
  if (WIFSIGNALED(status)) stop("the process died: ", strsignal(WTERMSIG(status)));
  if (status != 0) stop(answer.empty() ? "the process was ended" : answer);
  return answer;
}

std::string locate_library(const std::string& name, const char* symbol) {
  void* library = dlopen(name.c_str(), RTLD_LAZY);
  if (library == nullptr || dlsym(library, symbol) == nullptr) stop(dlerror());
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

std::string platform_names() {
  std::vector<cl_platform_id> platforms(64);
  cl_uint count = 0;
  WEFT_CL(clGetPlatformIDs)(platforms.size(), platforms.data(), &count);
  if (count == 0) stop("the loader finds no platform");
  platforms.resize(std::min<size_t>(count, platforms.size()));
  const auto name_of = [](cl_platform_id platform) {
    std::array<char, 1024> name{};
    WEFT_CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    return std::string(name.data());
  };
  return CLI::detail::join(platforms, name_of, ", ");
}

std::string device_names() {
  select_driver();
  const std::vector<cl_device_id> devices = list_devices();
  if (devices.empty()) stop("Weft lists no device");
  return CLI::detail::join(devices, [](cl_device_id device) { return device_text(device, CL_DEVICE_NAME); }, "\n");
}

/// The process ends next, so nothing is released.
std::string run_sample_kernel(size_t index) {
  select_driver();
  cl_device_id device = list_devices().at(index);
  static std::string reason;
  const auto keep_reason = [](const char* text, const void*, size_t, void*) { reason = text; };
  cl_int code = CL_SUCCESS;
  cl_context context = WEFT_CL(clCreateContext)(nullptr, 1, &device, keep_reason, nullptr, &code);
  if (code != CL_SUCCESS) stop("clCreateContext failed with error ", code);
  const char* source = "kernel void squares(global int* out) { int i = get_global_id(0); out[i] = i * i; }";
  std::vector<cl_int> squares(1024);
  const size_t count = squares.size(), bytes = count * sizeof(cl_int);
  cl_command_queue queue = WEFT_CL(clCreateCommandQueueWithProperties)(context, device, nullptr, nullptr);
  cl_mem buffer = WEFT_CL(clCreateBuffer)(context, CL_MEM_WRITE_ONLY, bytes, nullptr, nullptr);
  cl_program program = WEFT_CL(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
  if (WEFT_CL(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS) stop(reason);
  cl_kernel kernel = WEFT_CL(clCreateKernel)(program, "squares", nullptr);
  WEFT_CL(clSetKernelArg)(kernel, 0, sizeof(cl_mem), static_cast<void*>(&buffer));
  if (WEFT_CL(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr) != CL_SUCCESS ||
      WEFT_CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, bytes, squares.data(), 0, nullptr, nullptr) !=
          CL_SUCCESS) {
    stop(reason);
  }
  for (size_t i = 0; i < count; ++i) {
    if (squares[i] != static_cast<cl_int>(i * i)) stop("a kernel gave a wrong result");
  }
  return "ran a kernel";
}

}  // namespace weft::cli

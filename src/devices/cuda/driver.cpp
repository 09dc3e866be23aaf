#include "devices/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "abi/opencl.h"
#include "support/error.h"

namespace weft::cuda {
namespace {

bool is_forked = false;
std::atomic<bool> has_init_failed = false;

/// The errors that cuda.h documents as sticky: they leave the context unusable for the rest of the process.
constexpr std::array sticky_kernel_errors{700, 702, 710, 714, 715, 716, 717, 718, 719, 721};
constexpr std::array sticky_system_errors{226, 810, 911};

const char* describe_stickiness(Status status) {
  if (std::ranges::contains(sticky_kernel_errors, status)) {
    return "; a kernel has faulted, and this process cannot use the card again";
  }
  return std::ranges::contains(sticky_system_errors, status) ? "; this process cannot use the card again" : "";
}

[[noreturn]] void fail_with(const Driver& api, Status status, const char* doing) {
  const char* text = nullptr;
  api.error_text(status, &text);
  fail(status == out_of_memory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES, "the GPU failed while ", doing,
       ": ", text != nullptr ? text : "unknown error", " (CUDA error ", status, ")", describe_stickiness(status));
}

Driver load_functions() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  require(library != nullptr, CL_OUT_OF_RESOURCES, "NVIDIA's driver library libcuda.so.1 cannot be loaded");
  Driver api{};
#define WEFT_CUDA_LOOKUP(name, symbol, ...)                                 \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #symbol)); \
  require(api.name != nullptr, CL_OUT_OF_RESOURCES, "NVIDIA's driver lacks " #symbol);
  WEFT_CUDA_FUNCTIONS(WEFT_CUDA_LOOKUP)
  constexpr Status stub_library = 34;
  const auto get_version = reinterpret_cast<Status (*)(int*)>(dlsym(library, "cuDriverGetVersion"));
  int version = 0;
  require(get_version == nullptr || get_version(&version) != stub_library, CL_OUT_OF_RESOURCES,
          "libcuda.so.1 is the CUDA toolkit's stub, not the driver library");
  return api;
}

Driver load() {
  const Driver api = load_functions();
  const Status status = api.init(0);
  has_init_failed = status != success;
  if (status != success) fail_with(api, status, "starting");
  pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  return api;
}

}  // namespace

void validate_driver_library() { load_functions(); }

bool is_driver_unavailable() { return is_forked || has_init_failed; }

const Driver& driver() {
  require(!is_forked, CL_OUT_OF_RESOURCES, "a process that was forked after its parent used a GPU cannot use one");
  static const Driver api = load();
  return api;
}

void check(Status status, const char* doing) {
  if (status != success) [[unlikely]]
    fail_with(driver(), status, doing);
}

}  // namespace weft::cuda

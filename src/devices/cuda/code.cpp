#include "devices/cuda/code.h"

#include <unistd.h>

#include <cstdlib>
#include <shared_mutex>
#include <utility>

#include "abi/opencl.h"
#include "compiler/archive.h"
#include "compiler/cache.h"
#include "compiler/isolation/isolated_compile.h"
#include "compiler/threads.h"
#include "support/clock.h"
#include "support/journal.h"
#include "support/log.h"

namespace weft::cuda {
namespace {

/// Every card that Weft uses lets a block have this much.
constexpr int most_shared_bytes = 64 << 10;

/// `exit` takes the driver and its assembler apart, which must not happen under a background compile.
class ExitGuard {
 public:
  ExitGuard() : lock_(mutex) { require(!is_exiting, CL_OUT_OF_RESOURCES, "the process is exiting"); }

  /// Handlers run newest first, so this follows each step that loads a library.
  static void enrol() {
    static const pid_t enrolled_process = getpid();
    std::atexit([] {
      if (getpid() != enrolled_process) return;  // A forked child may have inherited a lock that no thread holds.
      const std::unique_lock lock(mutex);
      is_exiting = true;
    });
  }

 private:
  static inline std::shared_mutex mutex;
  static inline bool is_exiting = false;
  compiler::NonLlvmSection section_;
  std::shared_lock<std::shared_mutex> lock_;
};

std::string assemble(Card& card, const std::string& ptx) {
  constexpr int ptx_input = 1;
  constexpr std::array options{5, 6};  // The error log, and its size.
  std::array<char, 2048> errors{};
  std::array<void*, 2> values{errors.data(), reinterpret_cast<void*>(errors.size() - 1)};
  const ExitGuard guard;
  const Card::Current api(card);
  LinkHandle link = nullptr;
  check(api->create_link(options.size(), options.data(), values.data(), &link), "assembling a kernel");
  const std::unique_ptr<LinkObject, Status (*)(LinkHandle)> owned(link, api->destroy_link);
  void* image = nullptr;
  size_t size = 0;
  Status status = api->add_to_link(link, ptx_input, ptx.c_str(), ptx.size() + 1, "kernel", 0, nullptr, nullptr);
  if (status == success) status = api->complete_link(link, &image, &size);
  static std::once_flag assembler_loaded;
  std::call_once(assembler_loaded, ExitGuard::enrol);
  check(status, concat("assembling a kernel", errors[0] != 0 ? ": " : "", errors.data()).c_str());
  return {static_cast<const char*>(image), size};
}

/// The driver loads its assembler on first use, which can go on while Weft writes the PTX.
void warm_up_assembler(Card& card) {
  static std::once_flag warmed;
  std::call_once(warmed, [&] {
    ExitGuard::enrol();
    compiler::run_in_background(
        [&card] { assemble(card, ".version 8.1\n.target sm_70\n.address_size 64\n.visible .entry k() { ret; }"); },
        nullptr);
  });
}

void load(Card& card, const std::string& image, LoadedVariant& variant) {
  constexpr int dynamic_shared_limit = 8;
  const ExitGuard guard;
  const Card::Current api(card);
  ModuleHandle module = nullptr;
  check(api->load_module(&module, image.data()), "loading a kernel");
  variant.module = {module, [&card](ModuleHandle loaded) {
                      card.quietly([&](const Card::Current& own) { own->unload_module(loaded); });
                    }};
  check(api->find_function(&variant.function, module, compiler::gpu_entry_name), "loading a kernel");
  check(api->set_function_attribute(variant.function, dynamic_shared_limit, most_shared_bytes), "loading a kernel");
}

}  // namespace

LoadedVariant load_variant(Card& card, const compiler::Module& module, const compiler::KernelInfo& kernel,
                           const compiler::VariantRequest& request) {
  const TimedSpan span("compile", kernel.name, "gpu");
  const CardDescription& description = card.description();
  const compiler::Digest key =
      compiler::digest_of({"gpu variant", compiler::as_text(module.digest), kernel.name,
                           concat(description.capability, ' ', description.cuda_version), request.key()});
  LoadedVariant loaded;
  compiler::GpuVariant& variant = loaded;
  std::string image;
  if (const std::optional<std::string> stored = compiler::cache_load(key)) {
    compiler::ArchiveReader reader(*stored);
    reader(variant, image);
    log("loaded ", kernel.name, " for the GPU (", variant.plan.to_text(), ") from the cache");
  } else {
    warm_up_assembler(card);
    const uint64_t start = now();
    variant = request.isolation ? compile_gpu_variant_isolated(key, module, kernel, request, description.target)
                                : compile_gpu_variant(module, kernel, request, description.target);
    const uint64_t written = now();
    image = assemble(card, std::exchange(variant.ptx, {}));
    variant.layout.compile_micros = (now() - start) / 1000;
    log("compiled ", kernel.name, " for the GPU", variant.hot ? ", hot" : "", " (", variant.plan.to_text(), ") in ",
        variant.layout.compile_micros / 1000, " ms, ", (now() - written) / 1'000'000, " of them in NVIDIA's assembler");
    compiler::ArchiveWriter entry;
    entry(variant, image);
    compiler::cache_store(key, entry.bytes());
  }
  load(card, image, loaded);
  return loaded;
}

}  // namespace weft::cuda

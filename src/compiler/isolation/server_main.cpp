// The entry point of the library when it runs as a compiler process. It acknowledges each request with an empty
// message, and then sends the reply.

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <utility>

#include "compiler/binary.h"
#include "compiler/gpu_variant.h"
#include "compiler/isolation/channel.h"
#include "compiler/isolation/footprint_serialisation.h"
#include "compiler/isolation/launcher.h"
#include "compiler/isolation/tasks.h"
#include "compiler/target/cpu_target.h"
#include "compiler/threads.h"

namespace weft::compiler {
namespace {

constexpr std::chrono::seconds idle_process_lifetime{5};
constexpr int heap_growth_bytes = 16 << 20;

void configure_process() {
  prctl(PR_SET_NAME, "weft-compiler");
  std::ofstream("/proc/self/oom_score_adj") << 1000;  // The OOM killer takes this process before the application.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(SIGPROF, SIG_DFL);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  sigprocmask(SIG_SETMASK, &no_signals, nullptr);
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TOP_PAD, heap_growth_bytes);
}

uint64_t get_mapped_bytes() {
  uint64_t page_count = 0;
  std::ifstream("/proc/self/statm") >> page_count;
  return page_count * getpagesize();
}

void set_limits(uint64_t address_space_bytes, uint64_t processor_milliseconds) {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = std::min<rlim_t>(address_space_bytes, limit.rlim_max);
  setrlimit(RLIMIT_AS, &limit);
  const itimerval timer{.it_value = {static_cast<time_t>(processor_milliseconds / 1000),
                                     static_cast<suseconds_t>(processor_milliseconds % 1000 * 1000)}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

std::string run_task(TaskKind kind, ArchiveReader& parameters) {
  Module module;
  KernelInfo kernel;
  parameters(module, kernel);
  ArchiveWriter result;
  if (kind == TaskKind::footprint) {
    unsigned sub_group_size = 0;
    parameters(sub_group_size);
    result(analyse_footprint(module, kernel, sub_group_size));
    return std::move(result.bytes());
  }
  VariantRequest request;
  parameters(request);
  if (kind == TaskKind::cpu_variant) return generate_cpu_variant(module, kernel, request);
  GpuTarget target;
  parameters(target.capability, target.ptx_version);
  result(compile_gpu_variant(module, kernel, request, target));
  return std::move(result.bytes());
}

void serve_requests(const Channel& channel) {
  const uint64_t initial_bytes = get_mapped_bytes();
  while (const std::optional<std::string> request = channel.receive_message()) {
    ArchiveReader reader(*request);
    TaskHeader header{};
    reader(header);
    if (header.processor != host_cpu().name + host_cpu().features || !channel.send_message("")) return;
    set_limits(initial_bytes + header.memory_bytes, header.processor_milliseconds);
    if (!channel.send_message(run_task(header.kind, reader) + std::to_underlying(ReplyStatus::success))) return;
  }
}

}  // namespace
}  // namespace weft::compiler

int main() {
  using namespace weft::compiler;
  configure_process();
  const Channel channel{compiler_socket_descriptor, idle_process_lifetime, [] { return true; }};
  bool has_thread = false;
  const auto send_error = [&](std::string message) {
    if (has_thread) channel.send_message(message += std::to_underlying(ReplyStatus::error));
  };
  try {
    run_on_compiler_thread([&] {
      has_thread = true;
      serve_requests(channel);
    });
  } catch (const std::bad_alloc&) {
    send_error("out of memory");  // Short enough to need no allocation.
  } catch (const std::exception& error) {
    send_error(error.what());
  }
  _exit(0);
}

#include "compiler/isolation/isolated_compile.h"

#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <expected>
#include <format>

#include "compiler/binary.h"
#include "compiler/cache.h"
#include "compiler/isolation/channel.h"
#include "compiler/isolation/footprint_serialisation.h"
#include "compiler/isolation/process_pool.h"
#include "compiler/isolation/tasks.h"
#include "compiler/target/cpu_target.h"
#include "compiler/threads.h"
#include "support/error.h"

namespace weft::compiler {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds blocking_time_limit = 2s, background_time_limit = 30s;
constexpr std::chrono::milliseconds cancellation_poll_interval = 50ms;
/// The elapsed time after which a process that is stopped or deadlocked is killed, as a multiple of its time limit.
constexpr int elapsed_time_factor = 5;
constexpr uint64_t min_memory_limit = uint64_t{256} << 20, max_memory_limit = uint64_t{2} << 30;
constexpr uint64_t host_memory_divisor = 8;

struct TaskFailure {
  static constexpr int64_t any_limit = INT64_MAX;

  std::string message;
  /// The task would fail again under a time limit of up to this many milliseconds. 0 if the task was not the cause.
  int64_t max_failing_limit = 0;
};

/// Failures are kept in memory too, as there may be no cache. The list needs no lock, which a fork could leave taken.
struct FailureRecord {
  Digest key;
  TaskFailure failure;
  const FailureRecord* next;
};

std::atomic<const FailureRecord*> failure_records = nullptr;

std::optional<TaskFailure> find_failure(const Digest& key, int64_t time_limit) {
  for (const FailureRecord* record = failure_records; record != nullptr; record = record->next) {
    if (record->key == key && record->failure.max_failing_limit >= time_limit) return record->failure;
  }
  const std::string entry = cache_load(key).value_or("");
  TaskFailure failure;
  ArchiveReader reader(entry);
  reader(failure.message, failure.max_failing_limit);
  return failure.max_failing_limit >= time_limit ? std::optional(failure) : std::nullopt;
}

void record_failure(const Digest& key, const TaskFailure& failure) {
  auto* record = new FailureRecord{key, failure, failure_records};
  while (!failure_records.compare_exchange_weak(record->next, record)) {
  }
  ArchiveWriter entry;
  entry(failure.message, failure.max_failing_limit);
  cache_store(key, entry.bytes());
}

/// `signal` terminated a process that had accepted its task. It is 0 if the process exited.
TaskFailure describe_termination(int signal, const IsolationLimits& limits) {
  if (signal == SIGPROF) {
    return {std::format("the compiler process exceeded its time limit of {}", limits.processor_time),
            limits.processor_time.count()};
  }
  if (signal == 0) return {"the compiler process exited during the compile"};
  const bool is_crash = std::ranges::contains(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}, signal);
  return {std::format("the compiler process was terminated by signal {}", signal),
          is_crash ? TaskFailure::any_limit : 0};
}

std::expected<std::string, TaskFailure> exchange_messages(std::string_view request, const IsolationLimits& limits,
                                                          bool may_reuse) {
  ProcessLease process(may_reuse);
  // Intervals are counted in place of a deadline, so that the time for which the application is stopped is left out.
  int64_t intervals_left = elapsed_time_factor * limits.processor_time / cancellation_poll_interval;
  bool is_cancelled = false;
  const Channel channel{process.get_socket(), cancellation_poll_interval, [&] {
                          is_cancelled = limits.is_cancelled && limits.is_cancelled();
                          return is_cancelled || --intervals_left == 0;
                        }};
  const bool is_accepted = channel.send_message(request) && channel.receive_message();
  std::optional<std::string> reply = is_accepted ? channel.receive_message() : std::nullopt;
  if (reply && !reply->empty()) {
    const auto status = static_cast<ReplyStatus>(reply->back());
    reply->pop_back();
    if (status != ReplyStatus::success) return std::unexpected(TaskFailure{*reply, TaskFailure::any_limit});
    process.release();
    return *std::move(reply);
  }
  const int signal = process.terminate();
  if (is_cancelled || is_application_exiting()) return std::unexpected(TaskFailure{"the compile was cancelled"});
  if (is_accepted) return std::unexpected(describe_termination(intervals_left == 0 ? SIGPROF : signal, limits));
  if (process.is_reused()) return exchange_messages(request, limits, false);  // It ended while it was idle.
  return std::unexpected(TaskFailure{"no compiler process could be started"});
}

template <class... Parameters>
std::string run_isolated(TaskKind kind, const Digest& key, const IsolationLimits& limits,
                         const Parameters&... parameters) {
  const TaskHeader header{kind, host_cpu().name + host_cpu().features,
                          static_cast<uint64_t>(limits.processor_time.count()), limits.memory_bytes};
  const NonLlvmSection section;
  const Digest failure_key = digest_of({"failure", as_text(key), std::to_string(limits.memory_bytes)});
  if (const std::optional<TaskFailure> failure = find_failure(failure_key, limits.processor_time.count())) {
    fail(CL_OUT_OF_RESOURCES, "the compile is not repeated after an earlier failure: " + failure->message);
  }
  ArchiveWriter request;
  request(header, parameters...);
  std::expected<std::string, TaskFailure> result = exchange_messages(request.bytes(), limits, true);
  if (result) return *std::move(result);
  if (result.error().max_failing_limit != 0) record_failure(failure_key, result.error());
  fail(CL_OUT_OF_RESOURCES, result.error().message);
}

template <class Value>
Value deserialise(std::string_view bytes) {
  Value value;
  ArchiveReader reader(bytes);
  reader(value);
  require(reader.complete(), CL_OUT_OF_RESOURCES, "the compiler process sent a malformed reply");
  return value;
}

}  // namespace

IsolationLimits get_blocking_limits(uint64_t host_memory_bytes) {
  return {blocking_time_limit, std::clamp(host_memory_bytes / host_memory_divisor, min_memory_limit, max_memory_limit)};
}

IsolationLimits get_background_limits(uint64_t host_memory_bytes) {
  return {background_time_limit, get_blocking_limits(host_memory_bytes).memory_bytes};
}

std::string generate_cpu_variant_isolated(const Digest& key, const Module& module, const KernelInfo& kernel,
                                          const VariantRequest& request) {
  return run_isolated(TaskKind::cpu_variant, key, *request.isolation, module, kernel, request);
}

GpuVariant compile_gpu_variant_isolated(const Digest& key, const Module& module, const KernelInfo& kernel,
                                        const VariantRequest& request, const GpuTarget& target) {
  return deserialise<GpuVariant>(run_isolated(TaskKind::gpu_variant, key, *request.isolation, module, kernel, request,
                                              target.capability, target.ptx_version));
}

Footprint analyse_footprint_isolated(const Module& module, const KernelInfo& kernel, unsigned sub_group_size,
                                     const IsolationLimits& limits) try {
  const Digest key = digest_of({"footprint", as_text(module.digest), kernel.name, std::to_string(sub_group_size),
                                host_cpu().name, host_cpu().features});
  if (const std::optional<std::string> entry = cache_load(key)) return deserialise<Footprint>(*entry);
  const std::string result = run_isolated(TaskKind::footprint, key, limits, module, kernel, sub_group_size);
  cache_store(key, result);
  return deserialise<Footprint>(result);
} catch (const Error& error) {
  return {.tie = std::format("its accesses could not be analysed: {}", error.what())};
}

}  // namespace weft::compiler

#include <unistd.h>

#include <unordered_set>

#include "runtime/kernel.h"
#include "runtime/queue.h"
#include "support/journal.h"
#include "support/text.h"
#include "tools/error_names.h"
#include "tools/observers.h"

namespace weft::tools {
namespace {

std::string describe(const MemoryObject& object) {
  const cl_mem_object_type type = object.type();
  const char* kind = type == CL_MEM_OBJECT_BUFFER ? "a buffer" : type == CL_MEM_OBJECT_PIPE ? "a pipe" : "an image";
  return concat(kind, " of ", object.size(), " bytes");
}

/// Empty for an object that has gone.
std::string describe(const Object& object) {
  if (object.is(Tag::memory)) return describe(static_cast<const MemoryObject&>(object));
  if (object.is(Tag::kernel)) return "kernel " + static_cast<const Kernel&>(object).info().name;
  for (const auto& [tag, name] : {std::pair{Tag::device, "a sub-device"},
                                  {Tag::context, "a context"},
                                  {Tag::queue, "a command-queue"},
                                  {Tag::sampler, "a sampler"},
                                  {Tag::program, "a program"},
                                  {Tag::event, "an event"},
                                  {Tag::command_buffer, "a command buffer"}}) {
    if (object.is(tag)) return name;
  }
  return "";
}

/// While an object is mapped for reading nothing may write it, and while it is mapped for writing nothing may use it.
void check_not_mapped(const MemoryObject* object, bool writes, const std::string& user, Finding finding = {}) {
  for (const MemoryObject* whole = object; whole != nullptr; whole = whole->parent()) {
    for (const Mapping& mapping : whole->mappings()) {
      if (!writes && !mapping.writes) continue;
      finding.kind = "used-while-mapped";
      finding.message = concat(user, writes ? " writes " : " reads ", describe(*object),
                               finding.object.empty() ? "" : " ('" + finding.object + "')", " that is mapped for ",
                               mapping.writes ? "writing" : "reading", "; unmap it first");
      finding.offset = static_cast<int64_t>(mapping.range.begin);
      finding.size = mapping.range.size();
      return record(finding);
    }
  }
}

class HostChecker final : public Observer {
 public:
  void ran(const Queue& /*queue*/, const Command& /*command*/, Interval /*time*/) override {}
  void moved(const Memory& /*from*/, const Memory& /*to*/, uint64_t /*bytes*/, Interval /*time*/) override {}

  void failed(std::string_view where, int32_t code, std::string_view sentence) override {
    // These answer questions that a correct program may ask, such as whether a device is a certain vendor's.
    if ((where == "clGetDeviceInfo" || where == "clGetPlatformInfo") && sentence.starts_with("param_name")) return;
    if (code == CL_DEVICE_NOT_FOUND || code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) return;
    const bool is_released = sentence.contains("has been released");
    record(Finding{.kind = is_released ? "use-after-release" : "api-error",
                   .message = concat(where, " failed with ", error_name(code), ": ", sentence)});
  }

  void submitted(const Command& command) override {
    if (const auto* launch = std::get_if<Launch>(&command)) {
      const compiler::KernelInfo& kernel = launch->kernel->info();
      if (kernel.enqueues) {
        record(Finding{.kind = "unchecked",
                       .message = "kernel " + kernel.name + " enqueues others, and runs without checks"});
      }
      for (size_t i = 0; i < kernel.args.size(); ++i) {
        check_not_mapped(launch->arguments->slots()[i].object, kernel.args[i].may_write, "kernel " + kernel.name,
                         {.kernel = kernel.name, .object = kernel.args[i].name});
      }
    } else if (const auto* copy = std::get_if<Copy>(&command)) {
      check_not_mapped(copy->from.object.get(), false, "a transfer");
      check_not_mapped(copy->to.object.get(), true, "a transfer");
    } else if (const auto* fill = std::get_if<Fill>(&command)) {
      check_not_mapped(fill->to.object.get(), true, "a fill");
    } else if (const auto* replay = std::get_if<Replay>(&command)) {
      for (const Command& each : replay->recording->commands) submitted(each);
    }
  }

  void published(const Object& object) override {
    const std::lock_guard lock(mutex_);
    objects_.insert(&object);
  }

  void report_leaks() {
    if (getpid() != process_) return;  // A forked child need not release what it inherited.
    const std::lock_guard lock(mutex_);
    std::map<std::string, uint64_t> counts;
    for (const Object* object : objects_) {
      if (object->application_references() != 0) ++counts[describe(*object)];
    }
    counts.erase("");
    for (const auto& [what, count] : counts) {
      record(Finding{.kind = "leak", .message = what + " was never released", .count = count});
    }
  }

 private:
  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::unordered_set<const Object*> objects_;  // Their memory is never freed under `weft check`.
};

HostChecker* checker = nullptr;

/// Runs after the application's own exit handlers and static destructors.
[[gnu::destructor]] void at_end_of_process() {
  if (checker != nullptr) checker->report_leaks();
}

}  // namespace

Observer* make_host_checker() { return checker = new HostChecker; }

}  // namespace weft::tools

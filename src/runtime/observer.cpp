#include "runtime/observer.h"

#include <new>
#include <vector>

#include "runtime/queue.h"
#include "support/error.h"
#include "support/log.h"

namespace weft {
namespace {

std::string sizes_text(const compiler::Size3& sizes, uint32_t dimensions) {
  std::string text = concat(sizes[0]);
  for (uint32_t i = 1; i < dimensions; ++i) text += concat('x', sizes[i]);
  return text;
}

/// WEFT_LOG
class Logger final : public Observer {
 public:
  void ran(const Queue& queue, const Command& command, Interval time) override {
    const uint64_t microseconds = (time.end - time.start) / 1000;
    const std::string& device = queue.device().traits().short_name;
    if (const auto* launch = std::get_if<Launch>(&command)) {
      log("ran kernel ", launch->kernel->info().name, " on ", device, ": ", range_text(launch->range), ", ",
          microseconds, " us");
    } else if (const auto* replay = std::get_if<Replay>(&command)) {
      log("ran a command buffer on ", device, ": ", replay->recording->commands.size(), " commands, ", microseconds,
          " us");
    }
  }

  void moved(const Memory& from, const Memory& to, uint64_t bytes, Interval /*time*/) override {
    log("moved ", bytes, " bytes from ", from.name(), " to ", to.name());
  }

  void placed(const Launch& launch, std::string_view where, std::string_view why) override {
    log("kernel ", launch.kernel->info().name, why.empty() ? " was divided among " : " ran whole on ", where,
        why.empty() ? "" : ": ", why);
  }

  void failed(std::string_view where, int32_t code, std::string_view sentence) override {
    log(where, ": ", sentence, " (error ", code, ")");
  }
};

}  // namespace

std::string range_text(const compiler::NDRange& range) {
  return concat("global ", sizes_text(range.global, range.dimensions), ", local ",
                sizes_text(range.local, range.dimensions));
}

std::span<Observer* const> observers() {
  static const auto* const all = [] {
    auto* list = new std::vector<Observer*>;
    if (logging()) list->push_back(new Logger);
    add_tool_observers(*list);
    return list;
  }();
  return *all;
}

void report(const Context* context, std::string_view where, int32_t code, std::string_view sentence) {
  for (Observer* observer : observers()) observer->failed(where, code, sentence);
  if (context != nullptr) context->notify(where, sentence);
}

int32_t report_exception(const Context* context, std::string_view where) noexcept {
  int32_t code = CL_OUT_OF_RESOURCES;
  try {
    try {
      throw;
    } catch (const Error& error) {
      code = error.code();
      report(context, where, code, error.what());
    } catch (const std::bad_alloc&) {
      code = CL_OUT_OF_HOST_MEMORY;
      report(context, where, code, "the host is out of memory");
    } catch (const std::exception& error) {
      report(context, where, code, error.what());
    }
  } catch (...) {  // The code is still worth returning without its sentence.
  }
  return code;
}

}  // namespace weft

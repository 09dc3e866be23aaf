#include "runtime/queue.h"
#include "support/clock.h"
#include "support/journal.h"
#include "support/text.h"
#include "tools/observers.h"

namespace weft::tools {
namespace {

const char* direction_of(const Copy& copy) {
  if (!copy.from.object) return copy.to.object ? "write" : "copy";
  return copy.to.object ? "copy" : "read";
}

Span describe(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    return {.kind = "kernel", .name = launch->kernel->info().name, .detail = range_text(launch->range)};
  }
  if (const auto* replay = std::get_if<Replay>(&command)) {
    return {.kind = "kernel",
            .name = "(command buffer)",
            .detail = concat(replay->recording->commands.size(), " commands")};
  }
  if (std::holds_alternative<NativeCall>(command)) return {.kind = "kernel", .name = "(native kernel)"};
  if (const auto* copy = std::get_if<Copy>(&command)) {
    return {.kind = "transfer", .name = direction_of(*copy), .bytes = compiler::volume(copy->region)};
  }
  if (const auto* fill = std::get_if<Fill>(&command)) {
    return {.kind = "transfer", .name = "fill", .bytes = compiler::volume(fill->region)};
  }
  return {};
}

class Profiler final : public Observer {
 public:
  void ran(const Queue& queue, const Command& command, Interval time) override {
    Span span = describe(command);
    if (span.kind.empty()) return;
    span.device = queue.device().traits().short_name;
    span.start = time.start;
    span.end = time.end;
    record(std::move(span));
  }

  void moved(const Memory& from, const Memory& to, uint64_t bytes, Interval time) override {
    record(Span{.kind = "transfer",
                .name = "move from " + from.name(),
                .device = to.name(),
                .start = time.start,
                .end = time.end,
                .bytes = bytes});
  }

  void placed(const Launch& launch, std::string_view where, std::string_view why) override {
    const uint64_t time = now();
    record(Span{.kind = why.empty() ? "divided" : "whole",
                .name = launch.kernel->info().name,
                .device = concat(where, why.empty() ? "" : ": ", why),
                .start = time,
                .end = time});
  }

  void failed(std::string_view /*where*/, int32_t /*code*/, std::string_view /*sentence*/) override {}
};

}  // namespace

Observer* make_profiler() { return new Profiler; }

}  // namespace weft::tools

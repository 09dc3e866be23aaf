#include "runtime/command.h"

namespace weft {
namespace {

struct AccessFinder {
  const std::function<void(const Access&)>& visit;

  void part(const MemoryObject& object, ByteRange range, Use use) const {
    visit({object.storage(), object.in_storage(range), use});
  }

  void place(const Place& place, const compiler::Size3& region, Use use) const {
    if (!place.object) return;
    part(*place.object, place.span(region), use == Use::overwrite && place.has_gaps(region) ? Use::update : use);
  }

  void operator()(const Marker& /*marker*/) const {}
  void operator()(const HostAction& /*action*/) const {}
  void operator()(const Fill& fill) const { place(fill.to, fill.region, Use::overwrite); }

  void operator()(const Copy& copy) const {
    place(copy.from, copy.region, Use::read);
    place(copy.to, copy.region, Use::overwrite);
  }

  void operator()(const Launch& launch) const {
    const std::span slots = launch.arguments->slots();
    for (size_t i = 0; i < slots.size(); ++i) {
      const MemoryObject* object = slots[i].object;
      if (object == nullptr) continue;
      const compiler::ArgInfo& info = launch.kernel->info().args[i];
      const bool writes = info.kind == compiler::ArgKind::pipe || info.may_write;
      part(*object, {0, object->size()}, writes ? Use::update : Use::read);
    }
  }

  void operator()(const NativeCall& call) const {
    for (const NativeCall::Buffer& buffer : call.buffers) part(*buffer.object, {0, buffer.object->size()}, Use::update);
  }

  void operator()(const Migrate& migrate) const {
    for (const Migrate::Part& each : migrate.parts) part(*each.object, each.range, migrate.use);
  }

  void operator()(const Replay& replay) const {
    for (const Command& command : replay.recording->commands) std::visit(*this, command);
  }
};

}  // namespace

void for_each_access(const Command& command, const std::function<void(const Access&)>& visit) {
  std::visit(AccessFinder{visit}, command);
}

}  // namespace weft

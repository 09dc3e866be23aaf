#include "compiler/target/announce_code.h"

#include <fcntl.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <unistd.h>

#include "support/escape.h"
#include "support/file.h"
#include "support/settings.h"
#include "support/text.h"

namespace weft::compiler {

using namespace llvm;

namespace {

void add_to_perf_map(uint64_t address, uint64_t size, std::string_view name) {
  // perf looks nowhere else, and others can write to that folder.
  const File map(open(concat("/tmp/perf-", getpid(), ".map").c_str(),
                      O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (const auto status = map.status(); status && status->st_uid == geteuid()) {
    map.write_all(concat(std::hex, address, ' ', size, ' ', escape_text(name), '\n'));
  }
}

struct GdbRegistration {
  uint64_t key() const { return reinterpret_cast<uint64_t>(this); }
  ~GdbRegistration() { JITEventListener::createGDBRegistrationListener()->notifyFreeingObject(key()); }
};

}  // namespace

std::shared_ptr<const void> announce_code(const object::ObjectFile& object, const RuntimeDyld::LoadedObjectInfo& loaded,
                                          std::string_view name) {
  const bool tells_perf = !setting(Setting::perf_map).empty() && setting(Setting::perf_map) != "0";
  for (const object::SectionRef& section : object.sections()) {
    if (tells_perf && section.isText()) add_to_perf_map(loaded.getSectionLoadAddress(section), section.getSize(), name);
  }
  if (!object.hasDebugInfo()) return nullptr;
  const auto registration = std::make_shared<GdbRegistration>();
  JITEventListener::createGDBRegistrationListener()->notifyObjectLoaded(registration->key(), object, loaded);
  return registration;
}

}  // namespace weft::compiler

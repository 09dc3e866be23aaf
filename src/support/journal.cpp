#include <fcntl.h>
#include <unistd.h>

#include <chrono>

#include "support/clock.h"
#include "support/file.h"
#include "support/journal_json.h"

namespace weft {
namespace {

/// One write to a file opened for it, so that processes can share the file and a crash loses nothing.
template <class Record>
void append(Setting file, const Record& value) noexcept try {
  const std::string path(setting(file));
  File(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR))
      .write_all(json_text(value) + '\n');
} catch (const std::bad_alloc&) {
}

}  // namespace

void record(const Finding& finding) noexcept { append(Setting::check_file, finding); }

void record(Span span) noexcept {
  span.process = getpid();
  span.thread = gettid();
  append(Setting::profile_file, span);
}

TimedSpan::TimedSpan(std::string_view kind, std::string_view name, std::string_view device) {
  if (!profiling()) return;
  span_ = {.kind = std::string(kind), .name = std::string(name), .device = std::string(device), .start = now()};
}

TimedSpan::~TimedSpan() {
  if (!profiling()) return;
  span_.end = now();
  record(std::move(span_));
}

}  // namespace weft

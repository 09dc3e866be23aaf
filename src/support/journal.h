// What the driver tells `weft check` and `weft profile`: records, one line of JSON each, appended to a file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/settings.h"

namespace weft {

inline bool checking() {
  static const bool on = !setting(Setting::check_file).empty();
  return on;
}

inline bool profiling() {
  static const bool on = !setting(Setting::profile_file).empty();
  return on;
}

/// `line` is 0 where the program came without its source.
struct SourcePlace {
  std::string file;
  uint32_t line = 0, column = 0;
  std::string text;  // Of the line.
};

/// The name that a program's own text has in logs and places.
inline constexpr std::string_view main_source_name = "<source>";

/// A fault of the application's. Those of the host program have no kernel.
struct Finding {
  std::string kind;
  std::string message;
  std::string kernel;
  SourcePlace place;
  std::vector<uint64_t> work_item;  // The global id.
  std::string object;               // The argument or variable.
  int64_t offset = 0;
  uint64_t size = 0;
  SourcePlace other_place;  // Of the earlier access of a race.
  uint64_t count = 1;       // Of the occurrences that this record stands for.
};

/// Something that took time.
struct Span {
  std::string kind;  // kernel, transfer, build, compile; or wait, for a thread that waits for the compiler.
  std::string name;
  std::string device;
  std::string detail;
  uint64_t start = 0, end = 0;  // By the steady clock, in nanoseconds.
  uint64_t bytes = 0;
  uint64_t process = 0, thread = 0;  // `record` fills these in.
};

/// A record that cannot be written is lost.
void record(const Finding& finding) noexcept;
void record(Span span) noexcept;

/// Under `weft profile`, records its own lifetime.
class TimedSpan {
 public:
  explicit TimedSpan(std::string_view kind, std::string_view name = "", std::string_view device = "");
  TimedSpan(const TimedSpan&) = delete;
  TimedSpan& operator=(const TimedSpan&) = delete;
  ~TimedSpan();

 private:
  Span span_;
};

}  // namespace weft

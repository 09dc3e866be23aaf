#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weft {

/// Every environment variable that Weft reads: name in code, variable, parser (in settings.cpp), meaning.
// clang-format off
#define WEFT_SETTINGS(X) \
  X(log, "WEFT_LOG", parse_log_flag, "1 explains errors, builds and launches on standard error") \
  X(device, "WEFT_DEVICE", parse_name_list, "list only the devices with these names or types, separated by commas") \
  X(cache_dir, "WEFT_CACHE_DIR", parse_cache_directory, "the kernel cache's directory; `off` turns the cache off") \
  X(cache_limit, "WEFT_CACHE_LIMIT", parse_size<0>, "the kernel cache's size, in MiB or with a unit; 1G by default") \
  X(threads, "WEFT_THREADS", parse_thread_count, "the number of CPU threads that run kernels") \
  X(memory, "WEFT_MEMORY", parse_size<128>, "a smaller memory for the CPU device to report, in MiB or with a unit") \
  X(separate_cpus, "WEFT_SEPARATE_CPUS", parse_device_count, "list this many CPU devices, each with its own memory") \
  X(team, "WEFT_TEAM", parse_team_mode, "`even` makes the team divide evenly whatever it safely can, quicker or not") \
  X(cluster, "WEFT_CLUSTER", parse_text, "set by `weft run --cluster`: the inherited channel to the other ranks") \
  X(cpu_level, "WEFT_CPU_LEVEL", parse_cpu_level, "a lower x86 level: sse2, sse4, avx2 or avx512") \
  X(build_options, "WEFT_BUILD_OPTIONS", parse_text, "options added to every program's build") \
  X(check_file, "WEFT_CHECK_FILE", parse_text, "set by `weft check`: the file that findings are appended to") \
  X(check_quick, "WEFT_CHECK_QUICK", parse_flag, "set by `weft check --quick`") \
  X(profile_file, "WEFT_PROFILE_FILE", parse_text, "set by `weft profile`: the file that timings are appended to") \
  X(perf_map, "WEFT_PERF_MAP", parse_flag, "1 names kernels for perf, in /tmp/perf-PID.map") \
  X(dump, "WEFT_DUMP", parse_text, "a directory that gets each variant's IR and object code")
// clang-format on

#define WEFT_SETTING_NAME(name, variable, parser, meaning) name,
enum class Setting { WEFT_SETTINGS(WEFT_SETTING_NAME) };
#undef WEFT_SETTING_NAME

/// The upper bound of WEFT_THREADS and of its default.
inline constexpr uint64_t max_thread_count = 1024;

struct SettingInfo {
  const char* variable;
  const char* meaning;
};

/// The table, in the order of `Setting`.
std::span<const SettingInfo> all_settings();

// The environment is read once, at the first of these calls. A setuid, setgid or setcap process has no settings.

/// The canonical text of a setting that is not numeric: keywords and device names in lower case, and "1" for a flag
/// that is on. Empty if the setting is unset, off or invalid.
std::string_view setting(Setting which);

/// A count, or a size in bytes, clamped to the setting's range. Empty if the setting is unset or malformed.
std::optional<uint64_t> get_numeric_setting(Setting which);

struct SettingError {
  const char* variable;
  std::string message;  // Names the variable, its value and the accepted values.
};

/// One error for each setting whose value is invalid.
std::span<const SettingError> get_setting_errors();

}  // namespace weft

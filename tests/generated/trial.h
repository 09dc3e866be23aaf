#pragma once

#include <optional>
#include <string>
#include <vector>

#include "generated/launch.h"

namespace weft::generated {

/// Stands for the host's C compiler where a way to build is asked for. Other ways are build options.
inline const std::string as_plain_c = "plain C";
inline const std::string plain_plan = "-weft-plan=plain";

/// One kernel, built in several ways that must all give the same bits.
struct Trial {
  uint64_t seed = 0;
  Blueprint blueprint;
  std::string source;
  std::vector<Launch> launches;
  std::vector<std::string> builds;  // The first is the oracle.
  std::string cpu_level;            // Empty for the machine's own.
  int repeats = 1;                  // Of each launch, so that the kernel gets hot.
  unsigned time_limit = 0;          // Seconds.
};

struct Fault {
  enum Kind { error, crash, hang, wrong_result };
  Kind kind = error;
  size_t build = 0;
  int launch = -1;  // -1 while building.
  std::string message;
};

/// Runs a trial in a process of its own. This process must not have loaded the driver.
std::optional<Fault> run_trial(const Trial& trial, bool quiet);

/// Lines that say what failed, in which build and in which launch.
std::string describe(const Trial& trial, const Fault& fault);

}  // namespace weft::generated

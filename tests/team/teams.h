#pragma once

// Ways to run the current test again with a team as its first device, and checks that hold on any team.

#include <string>
#include <vector>

#include "support/opencl.h"
#include "support/process.h"

namespace weft::test {

/// Three CPU devices with separate memories. Everything that may be divided is, and the log is on.
Outcome rerun_on_separate_cpus(Environment added = {}, std::vector<std::string> launcher = {});

/// The same for ranks on this machine.
Outcome rerun_on_ranks(int ranks, Environment added = {});
Outcome run_on_ranks(int ranks, const std::vector<std::string>& command, Environment added = {});
bool has_mpi();

/// Lets Open MPI run as any user, on any number of cores, and on loopback only.
Environment add_mpi_settings(Environment added);

/// The bytes of each "moved" line in a part of a log whose memories match `between`, a regular expression.
std::vector<uint64_t> moves_in(const std::string& log, const std::string& between = ".*");

/// Different, positive numbers.
std::vector<int> numbers(size_t count);

/// Runs a seven-point stencil on a cube of `stencil_size` and checks the result. Logs "first step" and "last step".
void run_stencil(int steps);
inline constexpr int stencil_size = 24;
/// What moved between those two lines.
uint64_t bytes_moved_by_later_steps(const std::string& log);

/// Fills, copies, maps and reads rectangles of buffers that a divided kernel has written.
void mix_transfers_and_kernels();

}  // namespace weft::test

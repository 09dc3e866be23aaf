// What a parallel launcher (Open MPI, MPICH, MVAPICH or Slurm) tells a process through its environment.
#pragma once

#include <cstdlib>
#include <initializer_list>

namespace weft {

/// The value of the first of `variables` that is set, or 0. Slurm's come last, since an MPI launcher may run inside
/// a Slurm step.
inline unsigned long read_launcher_variable(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable)) return std::strtoul(value, nullptr, 10);
  }
  return 0;
}

/// The index of this rank among those on its machine; 0 without a launcher.
inline unsigned long get_local_rank() {
  return read_launcher_variable(
      {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"});
}

/// The number of ranks that the launcher started; 0 without a launcher.
inline unsigned long get_launched_rank_count() {
  return read_launcher_variable({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"});
}

}  // namespace weft

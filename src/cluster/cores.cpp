#include "cluster/cores.h"

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <ranges>
#include <set>
#include <vector>

#include "support/affinity.h"
#include "support/log.h"

namespace weft::cluster {
namespace {

using ProcessorList = std::vector<unsigned>;

/// How many cores the system would allow a rank that is not bound.
size_t allowed_cores() {
  const ProcessorList before = get_thread_affinity();
  ProcessorList all(sysconf(_SC_NPROCESSORS_CONF));
  std::ranges::iota(all, 0U);
  set_thread_affinity(all);
  all = get_thread_affinity();
  set_thread_affinity(before);
  return all.size();
}

void report_unused(const std::vector<ProcessorList>& ranks) {
  const std::set<unsigned> used(std::from_range, std::views::join(ranks));
  const size_t allowed = allowed_cores();
  if (used.size() >= allowed) return;
  std::array<char, MPI_MAX_PROCESSOR_NAME> machine{};
  int length = 0;
  MPI_Get_processor_name(machine.data(), &length);
  print_message(concat("the ranks on ", machine.data(), " are bound to ", used.size(), " of its ", allowed,
                       " processors; start them with `--bind-to none` to use all"));
}

/// The lowest-numbered hardware thread of the processor's core.
unsigned first_sibling(unsigned processor) {
  unsigned first = 0;
  std::ifstream list(concat("/sys/devices/system/cpu/cpu", processor, "/topology/thread_siblings_list"));
  return list >> first ? first : processor;
}

/// The threads of a core stay together, so that ranks share a core only if there are too few.
void take_part(ProcessorList cores, size_t part, size_t parts) {
  if (cores.empty()) return;
  std::ranges::sort(cores, {}, [](unsigned core) { return std::pair(first_sibling(core), core); });
  const size_t first = cores.size() * part / parts, end = std::max(cores.size() * (part + 1) / parts, first + 1);
  set_thread_affinity(std::span(cores).subspan(first, end - first));
}

/// The affinity of each rank of `communicator`.
std::vector<ProcessorList> gather_affinities(MPI_Comm communicator) {
  int rank_count = 0;
  MPI_Comm_size(communicator, &rank_count);
  const ProcessorList own = get_thread_affinity();
  const int own_size = static_cast<int>(own.size());
  std::vector<int> sizes(rank_count), offsets(rank_count + 1);
  MPI_Allgather(&own_size, 1, MPI_INT, sizes.data(), 1, MPI_INT, communicator);
  std::partial_sum(sizes.begin(), sizes.end(), offsets.begin() + 1);
  ProcessorList all(offsets.back());
  MPI_Allgatherv(own.data(), own_size, MPI_UNSIGNED, all.data(), sizes.data(), offsets.data(), MPI_UNSIGNED,
                 communicator);
  std::vector<ProcessorList> affinities(rank_count);
  for (int i = 0; i < rank_count; ++i) affinities[i].assign(all.begin() + offsets[i], all.begin() + offsets[i + 1]);
  return affinities;
}

}  // namespace

void share_out_cores() {
  MPI_Comm machine{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int rank = 0;
  MPI_Comm_rank(machine, &rank);
  const std::vector<ProcessorList> ranks = gather_affinities(machine);
  MPI_Comm_free(&machine);

  if (rank == 0) report_unused(ranks);
  const ProcessorList& own = ranks[rank];
  take_part(own, std::count(ranks.begin(), ranks.begin() + rank, own), std::ranges::count(ranks, own));
}

}  // namespace weft::cluster

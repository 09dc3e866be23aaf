// weft-cluster DRIVER COMMAND...: what `weft run --cluster` becomes on each rank. It owns MPI.
//
// Rank 0 runs the command as a child. The other ranks load the driver, and lend their devices until that child ends.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <system_error>
#include <thread>

#include "cluster/cores.h"
#include "cluster/router.h"
#include "support/launcher.h"
#include "support/loader.h"
#include "support/log.h"

namespace weft::cluster {
namespace {

std::array<int, 2> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::system_category(), "socketpair");
  }
  return ends;
}

std::string get_mpi_library_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return {version.data(), std::strcspn(version.data(), ",\n")};
}

/// Returns the command's exit status, as a shell would.
int run_program(char** command, int ranks) {
  const auto [ours, theirs] = socket_pair(SOCK_DGRAM);
  struct stat channel{};
  fstat(theirs, &channel);
  fcntl(theirs, F_SETFD, 0);
  setenv("WEFT_CLUSTER", concat(theirs, ' ', channel.st_ino, ' ', ranks).c_str(), 1);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0], nullptr, nullptr, command, environ);
  if (error != 0) print_message(concat("cannot run ", command[0], ": ", std::strerror(error)));

  prctl(PR_SET_TIMERSLACK, 1);
  Router router(ours, nullptr);
  int status = 0;
  while (error == 0 && waitpid(child, &status, WNOHANG) == 0) router.step();
  for (router.stop(); !router.has_stopped();) router.step();
  if (error != 0) return error == ENOENT ? 127 : 126;
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  print_message(concat("rank 0: ", command[0], ": ", strsignal(WTERMSIG(status))));
  return 128 + WTERMSIG(status);
}

void lend_devices(const char* driver, uint32_t rank) {
  unsetenv("WEFT_DEVICE");  // It chooses among the devices of all ranks.
  void* library = dlopen(driver, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto lend = reinterpret_cast<void (*)(int, uint32_t)>(find(remote::lend_function_name));
  prctl(PR_SET_TIMERSLACK, 1);
  Router router(-1, [&] {
    const auto [ours, theirs] = socket_pair(SOCK_STREAM);
    std::thread(lend, theirs, rank).detach();
    return ours;
  });
  while (!router.has_stopped()) router.step();
}

}  // namespace
}  // namespace weft::cluster

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "weft-cluster is started by `mpirun weft run --cluster COMMAND...`\n";
    return 2;
  }
  // The helper shares its cores with kernels, and would give one a whole time slice at every poll.
  setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);
  // MPI's survey of the hardware would load the driver, which reads its settings and its cores only once.
  weft::load_only("/dev/null");
  int level = 0, rank = 0, ranks = 0, status = 0;
  const unsigned long launched_rank_count = weft::get_launched_rank_count();
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  weft::load_only(argv[1]);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  // Under a launcher that it does not know, MPI initialises each process as a job of its own.
  if (ranks == 1 && launched_rank_count > 1) {
    weft::print_message(weft::concat("the launcher started ", launched_rank_count,
                                     " ranks, but MPI_COMM_WORLD has size 1; use the mpiexec of ",
                                     weft::cluster::get_mpi_library_name(), ", which weft-cluster is linked to"));
    MPI_Finalize();
    return 1;
  }
  try {
    weft::cluster::share_out_cores();
    if (rank == 0) {
      status = weft::cluster::run_program(argv + 2, ranks);
    } else {
      weft::cluster::lend_devices(argv[1], rank);
    }
  } catch (const std::exception& error) {
    weft::print_message(weft::concat("rank ", rank, ": ", error.what()));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  std::fflush(nullptr);
  _exit(status);  // A kernel that the program left behind may still be running.
}

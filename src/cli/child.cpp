#include "cli/child.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "cli/output.h"
#include "support/file.h"
#include "support/log.h"

namespace weft::cli {
namespace {

constexpr timespec time_between_reads{.tv_nsec = 50'000'000};

/// Fails as `become` does if the command cannot be run.
pid_t start(const std::vector<std::string>& command, bool divert_output, const sigset_t& mask) {
  std::array<int, 2> failure{};  // A pipe that gets the exit status, or that closes when the command starts.
  const pid_t child = pipe2(failure.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) stop("cannot start a process: ", std::strerror(errno));
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    if (divert_output) dup2(STDERR_FILENO, STDOUT_FILENO);
    try {
      become(command);
    } catch (const CLI::RuntimeError& error) {
      const int status = error.get_exit_code();
      _exit(write(failure[1], &status, sizeof status) < 0 ? status : 0);
    }
  }
  close(failure[1]);
  const File from_child(failure[0]);
  if (int status = 0; read(from_child.descriptor(), &status, sizeof status) > 0) throw CLI::RuntimeError(status);
  return child;
}

}  // namespace

std::vector<std::string> command_of(const CLI::App& app) {
  std::vector<std::string> command = app.remaining(/*recurse=*/true);
  if (!command.empty() && command[0] == "--") command.erase(command.begin());
  if (command.empty()) throw CLI::RequiredError("COMMAND");
  return command;
}

void become(std::vector<std::string> command) {
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  execvp(argv[0], argv.data());
  const int error = errno;
  print_message(concat("cannot run ", command[0], ": ", std::strerror(error)));
  throw CLI::RuntimeError(error == ENOENT ? 127 : 126);
}

WatchedCommand::WatchedCommand(const char* variable)
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "weft-XXXXXX") {
  if (File(mkstemp(path_.data())).descriptor() < 0) stop("cannot create ", path_, ": ", std::strerror(errno));
  setenv(variable, path_.c_str(), 1);
}

WatchedCommand::~WatchedCommand() { unlink(path_.c_str()); }

void WatchedCommand::run(const std::vector<std::string>& command, bool divert_output,
                         const std::function<void(const std::string&)>& take) {
  sigset_t handled, before;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&handled, signal);
  sigprocmask(SIG_BLOCK, &handled, &before);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = start(command, divert_output, before);

  std::ifstream records(path_);
  std::string line;
  for (bool has_ended = false; !has_ended;) {
    siginfo_t sent{};
    const int signal = sigtimedwait(&handled, &sent, &time_between_reads);
    // The terminal sends its signals to the command too.
    if (signal > 0 && signal != SIGCHLD && sent.si_code != SI_KERNEL) kill(child, signal);
    has_ended = waitpid(child, &status_, WNOHANG) != 0;
    records.clear();
    for (std::string part; std::getline(records, part);) {
      line += part;
      if (!records.eof()) take(std::exchange(line, ""));
    }
  }
}

void WatchedCommand::pass_on_failure() {
  if (WIFEXITED(status_)) {
    if (WEXITSTATUS(status_) != 0) throw CLI::RuntimeError(WEXITSTATUS(status_));
    return;
  }
  unlink(path_.c_str());
  std::cout.flush();
  const rlimit no_core{};  // The command's own core is the one to keep.
  setrlimit(RLIMIT_CORE, &no_core);
  const int signal = WTERMSIG(status_);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  throw CLI::RuntimeError(128 + signal);
}

}  // namespace weft::cli

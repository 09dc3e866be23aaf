// Running the user's COMMAND.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

namespace weft::cli {

/// The words that follow the subcommand's own options.
std::vector<std::string> command_of(const CLI::App& app);

/// Becomes `command`, so that signals and the exit status are its own. Fails with a shell's exit statuses.
[[noreturn]] void become(std::vector<std::string> command);

/// Runs a command, passes signals on to it, and reads the records that its drivers append to a private file.
class WatchedCommand {
 public:
  /// `variable` tells the drivers where the file is.
  explicit WatchedCommand(const char* variable);
  ~WatchedCommand();

  /// Calls `take` with each line as it arrives. With `divert_output`, the command's output goes to standard error.
  void run(const std::vector<std::string>& command, bool divert_output,
           const std::function<void(const std::string&)>& take);

  /// Ends as the command did, by its signal too. Returns if the command succeeded.
  void pass_on_failure();

 private:
  std::string path_;
  int status_ = 0;
};

}  // namespace weft::cli

#pragma once

#include <CLI/CLI.hpp>

#include "tools/entry.h"

namespace weft::cli {

/// What `weft compile` and `weft explain` share: FILE, its build options, and the launch to assume.
class KernelFile {
 public:
  explicit KernelFile(CLI::App& subcommand);

  /// For the subcommand's own options.
  tools::Request request;

  /// Prints the build log, and throws if the job failed.
  tools::Reply submit();

  /// The text with the file's name in place of the one that the driver knows it by.
  std::string with_file_name(std::string text) const;

 private:
  std::string build_options() const;

  const CLI::App& subcommand_;
  std::string path_, options_;
  std::vector<std::string> definitions_, include_folders_, arguments_;
};

}  // namespace weft::cli

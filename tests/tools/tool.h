#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/opencl.h"
#include "support/process.h"

namespace weft::test {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

inline std::string weft_path() { return build_folder() / "bin/weft"; }

inline Outcome run_weft(Words arguments, Environment added = {}) {
  // The driver keeps released objects there, on purpose.
  if (arguments.at(0) == "check") added["LSAN_OPTIONS"] = "detect_leaks=0";
  arguments.insert(arguments.begin(), weft_path());
  return run_process(arguments, added);
}

/// Runs the current test again as the COMMAND of a subcommand. There, `in_child()` is true.
Outcome rerun_under(Words subcommand, const Environment& added = {});

/// A file in a folder of its own.
struct ScratchFile {
  ScratchFile(const std::string& name, const std::string& contents) : path(folder.path() / name) {
    write_file(path, contents);
  }
  std::string beside(const std::string& name) const { return folder.path() / name; }

  ScratchFolder folder;
  std::string path;
};

/// The number of the first line that holds the text.
int line_with(const std::string& source, const std::string& text);

}  // namespace weft::test

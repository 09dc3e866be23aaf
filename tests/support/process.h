#pragma once

// Child processes and scratch files. Weft reads its settings once, so a test of a setting runs itself again:
//
//   TEST(Log, NamesTheKernel) {
//     if (test::in_child()) return launch_something();
//     const test::Outcome child = test::rerun({{"WEFT_LOG", "1"}});
//     ASSERT_EQ(child.status, 0) << child;
//     EXPECT_THAT(child.errors, testing::HasSubstr("something"));
//   }

#include <filesystem>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

namespace weft::test {

using Environment = std::map<std::string, std::string>;

struct Outcome {
  int status = 0;  // The exit status, or 128 plus the signal.
  std::string output;
  std::string errors;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs a program to its end, with `added` laid over this process's environment.
Outcome run_process(const std::vector<std::string>& command, const Environment& added = {});

/// Runs the current test in a new process, which has not touched the driver when the test starts. It shares this
/// process's kernel cache unless `added` names another.
Outcome rerun(const Environment& added = {});

/// Whether `rerun` started this process.
bool in_child();

/// Whether `body` returns true in a forked child.
bool holds_in_fork(const std::function<bool()>& body);

/// The folder that holds bin/ and lib/.
std::filesystem::path build_folder();

/// A new, empty folder that goes away with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& contents);

}  // namespace weft::test

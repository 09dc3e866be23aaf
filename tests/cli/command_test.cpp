#include <gmock/gmock.h>

#include "support/opencl.h"
#include "support/process.h"

namespace weft {
namespace {

using testing::HasSubstr;

test::Outcome weft(std::vector<std::string> arguments, const test::Environment& environment = {}) {
  arguments.insert(arguments.begin(), test::build_folder() / "bin/weft");
  return test::run_process(arguments, environment);
}

TEST(Devices, ListsTheDeviceWhateverTheLoaderWasTold) {
  const test::Outcome outcome = weft({"devices"}, {{"OCL_ICD_VENDORS", "/nowhere"}, {"OCL_ICD_FILENAMES", "none.so"}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr(test::device_info<std::string>(CL_DEVICE_NAME)));
}

TEST(Run, PassesArgumentsOnUnchanged) {
  const test::Outcome outcome = weft({"run", "printf", "<%s>", "--device", "[a,b]", "", "--", "devices", "-h", "++"});
  EXPECT_EQ(outcome.output, "<--device><[a,b]><><--><devices><-h><++>");
}

TEST(Run, TakesTheCommandAfterTwoDashes) { EXPECT_EQ(weft({"run", "--", "echo", "-n", "yes"}).output, "yes"); }

TEST(Run, ExitsAsTheCommandDoes) { EXPECT_EQ(weft({"run", "sh", "-c", "exit 7"}).status, 7); }

TEST(Run, NamesACommandThatIsMissing) {
  const test::Outcome outcome = weft({"run", "no-such-command"});
  EXPECT_EQ(outcome.status, 127);
  EXPECT_THAT(outcome.errors, HasSubstr("cannot run no-such-command"));
}

TEST(Run, NeedsACommand) {
  const test::Outcome outcome = weft({"run"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("COMMAND is required"));
}

TEST(Run, HandsTheChosenDeviceToTheCommand) {
  EXPECT_EQ(weft({"run", "--device", "cpu", "printenv", "WEFT_DEVICE"}).output, "cpu\n");
}

TEST(Run, RefusesAnUnknownDevice) {
  const test::Outcome outcome = weft({"run", "--device", "abacus", "true"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("no device has the name or type 'abacus'"));
}

TEST(Run, EveryExampleChecksItsResultOnWeft) {
  int count = 0;
  for (const auto& example : std::filesystem::directory_iterator(test::build_folder() / "examples/bin")) {
    const test::Outcome outcome = weft({"run", example.path()}, {{"OCL_ICD_VENDORS", "/etc/OpenCL/vendors"}});
    EXPECT_EQ(outcome.status, 0) << example << outcome;
    EXPECT_THAT(outcome.output, testing::ContainsRegex("correct .* on Weft"));
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace weft

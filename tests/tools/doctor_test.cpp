#include "tools/tool.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;

class Installation : public testing::Test {
 protected:
  Environment environment(Environment added = {}) const {
    added.try_emplace("OCL_ICD_VENDORS", vendors_);
    added.try_emplace("OCL_ICD_FILENAMES", "");
    return added;
  }

  void install() const { ASSERT_EQ(run_weft({"install", "--vendors", vendors_}).status, 0); }

  /// "subject: detail; fix" for each problem.
  Words problems(const Environment& added = {}, const std::string& program = weft_path()) const {
    const Outcome outcome = run_process({program, "doctor", "--json"}, environment(added));
    const json report = json::parse(outcome.output);
    Words found;
    for (const json& each : report["checks"]) {
      if (each["status"] == "problem")
        found.push_back(each.value("subject", "") + ": " + each.value("detail", "") + "; " + each.value("fix", ""));
    }
    EXPECT_EQ(outcome.status, found.empty() ? 0 : 1);
    return found;
  }

  ScratchFolder root_;
  fs::path vendors_ = root_.path() / "vendors";
};

using testing::ContainsRegex;
using testing::ElementsAre;

TEST_F(Installation, InstallMakesTheLoaderFindWeftAndUninstallUndoesIt) {
  const std::string example = build_folder() / "examples/bin/vector_add";
  install();
  write_file(vendors_ / "other.txt", "");
  EXPECT_THAT(run_process({example}, environment()).output, HasSubstr("on Weft"));
  EXPECT_EQ(run_weft({"uninstall", "--vendors", vendors_}).status, 0);
  EXPECT_NE(run_process({example}, environment()).status, 0);
  EXPECT_TRUE(fs::exists(vendors_ / "other.txt"));
  EXPECT_THAT(run_weft({"uninstall", "--vendors", vendors_}).output, HasSubstr("Nothing to do"));
}

TEST_F(Installation, InstallNamesAFolderThatCannotBeMade) {
  write_file(vendors_, "");
  const Outcome outcome = run_weft({"install", "--vendors", vendors_ / "below"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr(vendors_));
}

TEST_F(Installation, DoctorRunsAKernelInASoundOne) {
  install();
  const Outcome outcome = run_weft({"doctor"}, environment({{"WEFT_THREDS", "2"}}));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr(device_info<std::string>(CL_DEVICE_NAME) + ": ran a kernel"));
  EXPECT_THAT(outcome.output, HasSubstr("WEFT_THREDS=2: Weft has no such setting"));
}

TEST_F(Installation, DoctorSaysToInstallWhereThereIsNoPlatform) {
  EXPECT_THAT(problems(), ElementsAre(ContainsRegex("no platform.*weft install")));
}

TEST_F(Installation, DoctorNamesEachBrokenVendorFile) {
  install();
  write_file(vendors_ / "a.icd", "/nowhere/libgone.so\n");
  write_file(vendors_ / "b.icd", "");
  write_file(vendors_ / "c.icd", "libm.so.6\r\n");
  write_file(vendors_ / "d.icd", "libm.so.6\n");
  EXPECT_THAT(problems(), ElementsAre(ContainsRegex("a.icd.*libgone.so.*No such file.*remove"),
                                      ContainsRegex("b.icd.*names no library"), ContainsRegex("c.icd.*carriage return"),
                                      ContainsRegex("d.icd.*undefined symbol")));
}

TEST_F(Installation, DoctorFindsBadSettings) {
  install();
  EXPECT_THAT(problems({{"WEFT_CACHE_DIR", vendors_ / "weft.icd/cache"}}),
              ElementsAre(ContainsRegex("cannot be written.*WEFT_CACHE_DIR")));
  EXPECT_THAT(problems({{"WEFT_DEVICE", "abacus"}}), ElementsAre(HasSubstr("Weft lists no device")));
  EXPECT_THAT(problems({{"WEFT_BUILD_OPTIONS", "-bogus"}}), testing::Contains(HasSubstr("unknown option '-bogus'")));
}

TEST_F(Installation, DoctorRunsWithABrokenLoader) {
  install();
  write_file(root_.path() / "libOpenCL.so.1", "not a library");
  EXPECT_THAT(problems({{"LD_LIBRARY_PATH", root_.path()}}), ElementsAre(ContainsRegex("loader.*ocl-icd")));
}

TEST_F(Installation, EverySubcommandNamesAMissingDriver) {
  install();
  const fs::path program = root_.path() / "bin/weft";
  fs::create_directory(program.parent_path());
  fs::copy(weft_path(), program);
  EXPECT_THAT(problems({}, program), ElementsAre(ContainsRegex("libweft.so. is missing")));
  const std::string file = vendors_ / "weft.icd";
  for (Words command : {Words{"check", "true"},
                        {"profile", "true"},
                        {"compile", file},
                        {"explain", file},
                        {"cache"},
                        {"install", "--vendors", vendors_}}) {
    command.insert(command.begin(), program);
    const Outcome outcome = run_process(command);
    EXPECT_EQ(outcome.status, 1) << command[1];
    EXPECT_THAT(outcome.errors, HasSubstr("is missing"));
  }
}

}  // namespace
}  // namespace weft::test

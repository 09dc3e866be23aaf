// The types of the WEFT_* environment variables.
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tools/tool.h"

namespace weft::test {
namespace {

json query_json(const std::string& subcommand, const Environment& settings) {
  const Outcome outcome = run_weft({subcommand, "--json"}, settings);
  EXPECT_EQ(outcome.status, 0) << outcome;
  return json::parse(outcome.output);
}

TEST(Settings, SizesTakeUnitsInAnyCaseAndDefaultToMebibytes) {
  const std::map<std::string, uint64_t> sizes{{"300", 314'572'800},
                                              {"2G", 2'147'483'648},
                                              {"2gb", 2'147'483'648},
                                              {" 1.5 GiB ", 1'610'612'736},
                                              {"0", 0},
                                              {"64k", 65'536},
                                              {"4096B", 4096},
                                              {"1T", 1'099'511'627'776},
                                              {"7Mi", 7'340'032}};
  for (const auto& [text, bytes] : sizes) {
    EXPECT_EQ(query_json("cache", {{"WEFT_CACHE_LIMIT", text}})["limit"], bytes) << text;
  }
  const Environment settings{{"WEFT_MEMORY", "0.5G"}, {"WEFT_DEVICE", "cpu"}};
  EXPECT_EQ(query_json("devices", settings)["devices"][0]["memory_bytes"], 536'870'912);
}

TEST(Settings, KeywordsTakeAnyCase) {
  EXPECT_EQ(query_json("cache", {{"WEFT_CACHE_DIR", "OFF"}})["folder"], "");
  EXPECT_EQ(query_json("cache", {{"WEFT_CACHE_DIR", "/Mixed/Case"}})["folder"], "/Mixed/Case");
  const json devices = query_json("devices", {{"WEFT_DEVICE", "Team, CPU,"}, {"WEFT_TEAM", "Even"}})["devices"];
  EXPECT_THAT(devices.at(0).value("name", ""), testing::StartsWith("Team of"));
  EXPECT_THAT(devices.at(1).value("name", ""), testing::StartsWith("CPU"));
  const ScratchFile file("double.cl", "kernel void k(global float* a) { a[get_global_id(0)] *= 3; }");
  EXPECT_THAT(run_weft({"compile", file.path, "--emit", "asm"}, {{"WEFT_CPU_LEVEL", "SSE2"}}).output,
              testing::AllOf(HasSubstr("mulps"), Not(HasSubstr("vmulps"))));
}

TEST(Settings, FlagsTakeBooleanWords) {
  for (const auto& [text, is_on] : {std::pair{"TRUE", true}, {"on", true}, {"False", false}, {"off", false}}) {
    const Outcome outcome = run_weft({"devices"}, {{"WEFT_LOG", text}, {"WEFT_DEVICE", "cpu,abacus"}});
    EXPECT_EQ(outcome.errors.contains("abacus"), is_on) << text;
  }
}

TEST(Settings, RunNamesAnInvalidValueAndDoesNotStartTheCommand) {
  const std::vector<std::pair<std::string, std::string>> invalid_values{
      {"WEFT_MEMORY", "2X"},      {"WEFT_MEMORY", "64M"},      {"WEFT_MEMORY", "nan"},
      {"WEFT_CACHE_LIMIT", "-1"}, {"WEFT_CACHE_LIMIT", "G"},   {"WEFT_CACHE_LIMIT", "99999999999T"},
      {"WEFT_THREADS", "0"},      {"WEFT_THREADS", "4 cores"}, {"WEFT_SEPARATE_CPUS", "65"},
      {"WEFT_TEAM", "odd"},       {"WEFT_CPU_LEVEL", "avx3"},  {"WEFT_LOG", "verbose"},
      {"WEFT_PERF_MAP", "2"},     {"WEFT_DEVICE", ","},        {"WEFT_DEVICE", "abacus"}};
  for (const auto& [variable, value] : invalid_values) {
    const Outcome outcome = run_weft({"run", "echo", "ran"}, {{variable, value}});
    EXPECT_EQ(outcome.status, 1) << variable << '=' << value;
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors, testing::AllOf(HasSubstr(variable), HasSubstr("'" + value + "'")));
  }
}

TEST(Settings, DoctorReportsAnInvalidValueAsAProblem) {
  EXPECT_THAT(run_weft({"doctor"}, {{"WEFT_CACHE_LIMIT", "2X"}}).output,
              HasSubstr("problem  environment: WEFT_CACHE_LIMIT='2X' is invalid"));
}

TEST(Settings, DriverIgnoresAnInvalidValueAndNamesItOnlyInTheLog) {
  if (in_child()) return static_cast<void>(std::cout << '<' << device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) << '>');
  const Outcome silent = rerun({{"WEFT_MEMORY", "2X"}, {"WEFT_LOG", ""}});
  EXPECT_EQ(silent.errors, "");
  EXPECT_THAT(silent.output, HasSubstr('<' + std::to_string(device_info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)) + '>'));
  EXPECT_THAT(rerun({{"WEFT_MEMORY", "2X"}, {"WEFT_LOG", "1"}}).errors, HasSubstr("WEFT_MEMORY='2X' is invalid"));
}

TEST(Settings, SetgidProcessHasNone) {
  namespace fs = std::filesystem;
  const ScratchFolder prefix;
  const fs::path program = prefix.path() / "bin/weft";
  fs::create_directory(program.parent_path());
  fs::copy(weft_path(), program);
  fs::create_directory_symlink(build_folder() / "lib", prefix.path() / "lib");
  struct statvfs file_system{};
  ASSERT_EQ(statvfs(program.c_str(), &file_system), 0);
  if ((file_system.f_flag & ST_NOSUID) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 0 ||
      chown(program.c_str(), geteuid(), getegid() + 1) != 0) {
    GTEST_SKIP() << "this process cannot run a setgid program";
  }
  const Environment settings{{"WEFT_CACHE_DIR", prefix.path()}};
  EXPECT_THAT(run_process({program, "cache"}, settings).output, HasSubstr(prefix.path()));
  fs::permissions(program, fs::perms::set_gid | fs::perms::group_exec, fs::perm_options::add);
  EXPECT_EQ(run_process({program, "cache"}, settings).output, "The cache is off.\n");
}

}  // namespace
}  // namespace weft::test

#include "tools/tool.h"

#include "support/session.h"

namespace weft::test {

Outcome rerun_under(Words subcommand, const Environment& added) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  subcommand.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  subcommand.push_back(std::string("--gtest_filter=") + test.test_suite_name() + '.' + test.name());
  Environment environment = added;
  environment[child_variable] = "0";
  environment.try_emplace("WEFT_DEVICE", "cpu");
  return run_weft(subcommand, environment);
}

int line_with(const std::string& source, const std::string& text) {
  const size_t at = source.find(text);
  if (at == std::string::npos) throw std::logic_error("no line has " + text);
  return static_cast<int>(std::count(source.begin(), source.begin() + static_cast<ptrdiff_t>(at), '\n')) + 1;
}

}  // namespace weft::test

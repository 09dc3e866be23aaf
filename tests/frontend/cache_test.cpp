#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>

#include "frontend/programs.h"
#include "support/process.h"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

namespace fs = std::filesystem;

constexpr const char* hit = "build: found in the cache";

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// Runs the current test in a child with the given cache, and returns the child's log.
std::string log_with_cache(const fs::path& folder, Environment environment = {}) {
  environment.insert({{"WEFT_CACHE_DIR", folder}, {"WEFT_LOG", "1"}});
  const Outcome child = rerun(environment);
  EXPECT_EQ(child.status, 0) << child;
  return child.errors;
}

void build_and_run() { EXPECT_EQ(value_of("*out + 12"), 12); }

TEST(Cache, SecondProcessFindsTheBuildAndItsWarnings) {
  if (in_child()) {
    EXPECT_THAT(try_build("#warning remembered" + kernel_with("")).log, HasSubstr("remembered"));
    return;
  }
  const ScratchFolder cache;
  EXPECT_THAT(log_with_cache(cache.path()), testing::Not(HasSubstr(hit)));
  EXPECT_THAT(log_with_cache(cache.path()), HasSubstr(hit));
}

TEST(Cache, HeaderThatChangesAppearsOrGoesIsNoticed) {
  const ScratchFolder root;
  const fs::path first = root.path() / "first", second = root.path() / "second";
  fs::create_directory(second);
  const std::string source = "#include <outer.h>" + kernel_with("*out = VALUE;");
  const std::string options = "-I " + first.string() + " -I " + second.string();
  write_file(second / "outer.h",
             "#include <inner.h>\n#if __has_include(<extra.h>)\n#undef VALUE\n#define VALUE 4\n#endif\n");
  write_file(second / "inner.h", "#define VALUE 1\n");
  EXPECT_EQ(result_of(source, options), 1);

  const auto written = fs::last_write_time(second / "inner.h");
  write_file(second / "inner.h", "#define VALUE 2\n");
  fs::last_write_time(second / "inner.h", written);
  EXPECT_EQ(result_of(source, options), 2) << "same size and time";

  fs::create_directory(first);
  write_file(first / "inner.h", "#define VALUE 3\n");
  EXPECT_EQ(result_of(source, options), 3) << "an earlier folder now has one";
  write_file(first / "extra.h", "");
  EXPECT_EQ(result_of(source, options), 4);
  fs::remove(second / "outer.h");
  EXPECT_THAT(errors_of(source, options), HasSubstr("outer.h"));
}

TEST(Cache, RelativeHeadersFollowTheWorkingFolder) {
  const fs::path original = fs::current_path();
  for (const int value : {1, 2}) {
    const ScratchFolder folder;
    write_file(folder.path() / "here.h", "#define VALUE " + std::to_string(value));
    fs::current_path(folder.path());
    const BuildResult result = try_build("#include \"here.h\"" + kernel_with("*out = VALUE;"));
    fs::current_path(original);
    EXPECT_EQ(result_of(result.program), value);
  }
}

TEST(Cache, ProgramThatReadsTheClockIsNotKept) {
  if (in_child()) {
    for (int i = 0; i < 2; ++i) build(kernel_with("*out = __TIME__[7];"));
    for (int i = 0; i < 2; ++i) build(kernel_with("*out = __DATE__[0];"));
    return;
  }
  EXPECT_THAT(log_with_cache(ScratchFolder().path()), testing::Not(HasSubstr(hit)));
}

TEST(Cache, DamagedEntriesAreRebuilt) {
  if (in_child()) return build_and_run();
  const ScratchFolder cache;
  log_with_cache(cache.path());
  const std::vector<std::function<void(std::string&)>> damages{
      [](std::string& bytes) { bytes.resize(bytes.size() / 2); }, [](std::string& bytes) { bytes.clear(); },
      [](std::string& bytes) { ++bytes[bytes.size() / 2]; }};
  for (const auto& damage : damages) {
    for (const fs::path& entry : files_in(cache.path())) {
      std::string bytes = read_file(entry);
      damage(bytes);
      write_file(entry, bytes);
    }
    EXPECT_THAT(log_with_cache(cache.path()), testing::Not(HasSubstr(hit)));
  }
  EXPECT_THAT(log_with_cache(cache.path()), HasSubstr(hit));
}

TEST(Cache, EntryUnderAnotherEntrysNameIsNotUsed) {
  if (in_child()) {
    EXPECT_EQ(value_of("1"), 1);
    EXPECT_EQ(value_of("2"), 2);
    return;
  }
  const ScratchFolder cache;
  log_with_cache(cache.path());
  const std::vector<fs::path> entries = files_in(cache.path());
  ASSERT_GE(entries.size(), 2);
  fs::rename(entries.back(), cache.path() / "spare");
  for (size_t i = entries.size() - 1; i > 0; --i) fs::rename(entries[i - 1], entries[i]);
  fs::rename(cache.path() / "spare", entries.front());
  EXPECT_THAT(log_with_cache(cache.path()), testing::Not(HasSubstr(hit)));
}

TEST(Cache, IsPrivateAndDistrustsWhatOthersCouldHaveWritten) {
  if (in_child()) return build_and_run();
  const ScratchFolder home;
  const Environment by_default{{"HOME", home.path()}, {"XDG_CACHE_HOME", ""}};
  log_with_cache("", by_default);
  const fs::path folder = home.path() / ".cache/weft";
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  for (const fs::path& entry : files_in(folder)) {
    EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  }
  EXPECT_THAT(log_with_cache("", by_default), testing::Not(HasSubstr(hit)));
}

TEST(Cache, FolderThatCannotBeMadeOrIsTurnedOffCostsOnlyTime) {
  if (in_child()) return build_and_run();
  const ScratchFolder home;
  write_file(home.path() / "file", "");
  log_with_cache(home.path() / "file/cache");
  log_with_cache("", {{"HOME", ""}, {"XDG_CACHE_HOME", ""}});
  log_with_cache("off", {{"HOME", home.path()}, {"XDG_CACHE_HOME", home.path()}});
  EXPECT_THAT(files_in(home.path()), ElementsAre(home.path() / "file"));
}

TEST(Cache, WriteThatCannotFinishLeavesNothing) {
  if (in_child()) {
    const rlimit small{1000, 1000};
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
    build(kernel_with(""));
    return;
  }
  const ScratchFolder cache;
  const Outcome child = rerun({{"WEFT_CACHE_DIR", cache.path()}});
  EXPECT_EQ(child.status, 0) << child;
  EXPECT_THAT(files_in(cache.path()), testing::IsEmpty());
}

TEST(Cache, ProcessKilledInMidWriteLeavesNothingThatIsUsed) {
  if (in_child()) {
    if (std::getenv("DIE_ON_WRITE") != nullptr) {
      const int folder = open(std::getenv("WEFT_CACHE_DIR"), O_RDONLY);
      ASSERT_EQ(fcntl(folder, F_SETSIG, SIGKILL) | fcntl(folder, F_NOTIFY, DN_MODIFY), 0);
    }
    return build_and_run();
  }
  const ScratchFolder cache;
  ASSERT_EQ(rerun({{"WEFT_CACHE_DIR", cache.path()}, {"DIE_ON_WRITE", "1"}}).status, 128 + SIGKILL);
  ASSERT_THAT(files_in(cache.path()), testing::SizeIs(1));
  EXPECT_THAT(log_with_cache(cache.path()), testing::Not(HasSubstr(hit)));
  EXPECT_THAT(log_with_cache(cache.path()), HasSubstr(hit));
}

TEST(Cache, StaysWithinItsLimitAndSparesOtherFiles) {
  if (in_child()) {
    for (int i = 0; i < 24; ++i) {
      build("constant char text[] = \"" + std::string(100'000, static_cast<char>('a' + i)) + "\xff\";" +
            kernel_with("*out = text[*out];"));
    }
    return;
  }
  const ScratchFolder cache;
  write_file(cache.path() / "notes.txt", "");
  const fs::path abandoned = cache.path() / (std::string(64, 'a') + ".weft-123456");
  write_file(abandoned, "");
  log_with_cache(cache.path(), {{"WEFT_CACHE_LIMIT", "1"}});
  uintmax_t total = 0;
  for (const fs::path& entry : files_in(cache.path())) total += fs::file_size(entry);
  EXPECT_THAT(total, AllOf(testing::Gt(500'000), testing::Le(1 << 20)));
  EXPECT_TRUE(fs::exists(cache.path() / "notes.txt"));
  EXPECT_FALSE(fs::exists(abandoned));
}

TEST(Cache, ProcessesThatFillItTogetherEachGetTheirOwnProgram) {
  if (in_child()) {
    for (int amount = 0; amount < 4; ++amount)
      EXPECT_EQ(value_of("AMOUNT", "-DAMOUNT=" + std::to_string(amount)), amount);
    return;
  }
  const ScratchFolder root;
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) threads.emplace_back([&] { log_with_cache(root.path() / "not/yet/made"); });
}

TEST(Fuzz, DamagedCacheEntryIsNeverBelieved) {
  if (!in_child()) {
    const ScratchFolder cache;
    const Outcome child = rerun({{"WEFT_CACHE_DIR", cache.path()}});
    EXPECT_EQ(child.status, 0) << child;
    return;
  }
  const std::string binary = binary_of(build(kernel_with("*out = 1;")));
  const fs::path entry = files_in(std::getenv("WEFT_CACHE_DIR")).at(0);
  fuzz(read_file(entry), 50, [&](const std::string& damaged) {
    write_file(entry, damaged);
    EXPECT_TRUE(binary_of(build(kernel_with("*out = 1;"))) == binary);
  });
}

}  // namespace
}  // namespace weft::test

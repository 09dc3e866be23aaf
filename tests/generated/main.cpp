// Generates race-free kernels from seeds, and checks that every plan gives the bits that the plain plan gives.

#include <sys/wait.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <iostream>

#include "generated/marked_text.h"
#include "generated/shared.h"
#include "generated/trial.h"
#include "support/loader.h"
#include "support/process.h"
#include "support/session.h"
#include "support/text.h"

namespace weft::generated {
namespace {

struct Options {
  uint64_t first = 0;
  uint64_t count = 1;
  int jobs = 1;
  int plans = 2;
  int repeats = 1;
  unsigned time_limit = 60;
  std::vector<std::string> builds;
  std::string source_file;
  std::string failures = test::build_folder() / "failed-kernels";
  bool without_gcc = false;
  bool reduce = false;
  bool print = false;
};

/// Compile time grows with the source's length times the registers in a tile, so only short kernels get wide tiles.
std::string draw_build(const Trial& trial, Random& random) {
  const size_t register_lanes = trial.cpu_level.empty() ? 16 : trial.cpu_level == "avx2" ? 8 : 4;
  const size_t length = trial.source.size();
  const size_t most_lanes = register_lanes * (length < 3000 ? 8 : length < 4000 ? 4 : length < 6000 ? 2 : 1);
  size_t lanes = 0, rows = 0;
  do {
    lanes = random.pick({1, 2, 4, 4, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 64});
    rows = random.pick({1, 1, 1, 2, 2, 4, 4, 8});
  } while (lanes * rows > most_lanes);
  std::ostringstream text;
  text << "-weft-plan=lanes=" << lanes << ",rows=" << rows;
  text << ",along=" << random.pick({"x", "x", "x", "y", "z", "linear", "linear"});
  text << ",interior=" << random.below(2) << ",unroll=" << random.below(2);
  text << ",chunk=" << random.pick({0, 0, 0, 1, 2, 3, 8, 16});
  text << ",block=" << random.pick({0, 0, 0, 16, 64}) << ",stream=" << random.below(2) << ",defer=" << random.below(2);
  text << ",spread=" << random.below(3) << ",width=" << random.pick({1, 8, 32, 128});
  if (random.percent(50)) text << " -weft-specialise";
  return text.str();
}

Trial make_trial(uint64_t seed, const Options& options) {
  Random random(seed, 4);
  Trial trial{
      .seed = seed, .blueprint = draw_blueprint(seed), .repeats = options.repeats, .time_limit = options.time_limit};
  trial.source = options.source_file.empty() ? source_of(write_program(trial.blueprint, seed))
                                             : test::read_file(options.source_file);
  trial.launches = draw_launches(trial.blueprint, seed);
  const char* level = random.pick({"", "", "", "avx2", "avx2", "sse4", "sse2"});
  if (std::getenv("WEFT_CPU_LEVEL") == nullptr) trial.cpu_level = level;

  if (trial.blueprint.plain_c && !options.without_gcc) trial.builds.push_back(as_plain_c);
  trial.builds.push_back(plain_plan);
  trial.builds.append_range(options.builds);
  if (options.builds.empty()) {
    trial.builds.emplace_back(random.percent(40) ? "-weft-specialise" : "");
    for (int i = 0; i < options.plans; ++i) trial.builds.push_back(draw_build(trial, random));
  }
  return trial;
}

/// Shrinks the source, the builds and the launches for as long as the fault stays of its kind.
void shrink(Trial& trial, Fault& fault) {
  const auto keep_if_failing = [&](const Trial& smaller, size_t build) {
    const std::optional<Fault> found = run_trial(smaller, /*quiet=*/true);
    const bool same =
        found && found->kind == fault.kind && found->build == build && (found->launch < 0) == (fault.launch < 0);
    if (same) std::tie(trial, fault) = std::tie(smaller, *found);
    return same;
  };
  if (Trial smaller = trial; fault.build > 1) {
    smaller.builds = {plain_plan, trial.builds[fault.build]};
    keep_if_failing(smaller, 1);
  }
  trial.builds.resize(fault.build + 1);
  trial.launches.resize(fault.launch + 1);
  if (Trial smaller = trial; fault.launch > 0) {
    smaller.launches = {trial.launches.back()};
    keep_if_failing(smaller, fault.build);
  }
  reduce(write_program(trial.blueprint, trial.seed), [&](const std::string& source) {
    Trial smaller = trial;
    smaller.source = source;
    return keep_if_failing(smaller, fault.build);
  });
}

bool check_seed(uint64_t seed, const Options& options) {
  Trial trial = make_trial(seed, options);
  std::optional<Fault> fault = run_trial(trial, /*quiet=*/false);
  if (!fault) return true;
  if (options.reduce) shrink(trial, *fault);
  const std::string report = describe(trial, *fault);
  const auto file = std::filesystem::path(options.failures) / concat(seed, options.reduce ? "-reduced.cl" : ".cl");
  std::filesystem::create_directories(options.failures);
  test::write_file(file, concat(trial.source, "/*\n", report, "*/\n"));
  std::cout << concat(report, "  source: ", file.string(), '\n') << std::flush;
  return false;
}

int check_seeds(const Options& options) {
  const char* other_driver = std::getenv(test::other_driver_variable);
  load_only(other_driver != nullptr ? other_driver : test::build_folder() / "lib/libweft.so");
  setenv("WEFT_CACHE_DIR", "off", /*overwrite=*/0);

  struct Tally {
    std::atomic<uint64_t> taken = 0, agreed = 0;
  };
  const Shared<Tally> tally;
  for (int job = 0; job < options.jobs; ++job) {
    start_process([&] {
      for (uint64_t i = tally->taken++; i < options.count; i = tally->taken++) {
        const uint64_t agreed = check_seed(options.first + i, options) ? ++tally->agreed : 0;
        if (agreed > 0 && agreed % 50 == 0) std::cerr << concat(agreed, " agree so far\n");
      }
    });
  }
  for (int job = 0; job < options.jobs; ++job) wait(nullptr);
  std::cout << tally->agreed << " of " << options.count << " kernels agree\n";
  return tally->agreed == options.count ? 0 : 1;
}

void print_seeds(const Options& options) {
  for (uint64_t seed = options.first; seed < options.first + options.count; ++seed) {
    const Trial trial = make_trial(seed, options);
    for (const Launch& launch : trial.launches) std::cout << "// " << launch << '\n';
    for (const std::string& build : trial.builds) std::cout << "// built with '" << build << "'\n";
    std::cout << trial.source;
  }
}

}  // namespace
}  // namespace weft::generated

int main(int argc, char** argv) try {
  weft::generated::Options options;
  CLI::App app("Checks that every plan gives the plain plan's bits, on kernels generated from seeds");
  app.option_defaults()->always_capture_default();
  app.add_option("first", options.first, "The first seed")->required();
  app.add_option("count", options.count, "How many seeds");
  app.add_option("-j,--jobs", options.jobs, "Kernels to check at a time")->check(CLI::PositiveNumber);
  app.add_option("--plans", options.plans, "Random plans to try on each kernel, besides the default one");
  app.add_option("--build", options.builds, "Try these build options in place of the default and random plans")
      ->allow_extra_args(false);
  app.add_flag("--without-gcc", options.without_gcc, "Do not check the plain plan itself against GCC");
  app.add_option("--repeats", options.repeats, "Make each launch this often, so that hot kernels change variant");
  app.add_option("--limit", options.time_limit, "Processor seconds after which a kernel counts as hung");
  app.add_option("--failures", options.failures, "The folder for the sources of failing kernels");
  app.add_flag("--print", options.print, "Print the launches, the builds and the source, and run nothing");
  CLI::Option* reduce = app.add_flag("--reduce", options.reduce, "Shrink each failing kernel");
  app.add_option("--source", options.source_file, "Give the seed's launches to this edited kernel")
      ->check(CLI::ExistingFile)
      ->excludes(reduce);
  CLI11_PARSE(app, argc, argv);
  if (!options.print) return weft::generated::check_seeds(options);
  weft::generated::print_seeds(options);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

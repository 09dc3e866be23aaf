// Points the ICD loader at the driver that was built with this program, and runs the tests on each of its devices.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include "support/loader.h"
#include "support/process.h"
#include "support/session.h"

namespace weft::test {
namespace {

/// Gives each round of `--gtest_repeat` the next device.
class DeviceRotation : public testing::EmptyTestEventListener {
 public:
  explicit DeviceRotation(size_t count) : count_(count) {}
  void OnTestIterationStart(const testing::UnitTest& /*tests*/, int round) override { select_device(round % count_); }

 private:
  size_t count_;
};

int run_on_every_device() {
  const char* other_driver = std::getenv(other_driver_variable);
  load_only(other_driver != nullptr ? other_driver : build_folder() / "lib/libweft.so");
  const ScratchFolder cache;
  setenv("WEFT_CACHE_DIR", cache.path().c_str(), 1);

  const size_t count = device_count();
  GTEST_FLAG_SET(repeat, GTEST_FLAG_GET(repeat) * static_cast<int>(count));
  testing::UnitTest::GetInstance()->listeners().Append(new DeviceRotation(count));
  return RUN_ALL_TESTS();
}

}  // namespace
}  // namespace weft::test

int main(int argc, char** argv) try {
  testing::InitGoogleMock(&argc, argv);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  const char* child_device = std::getenv(weft::test::child_variable);
  if (child_device == nullptr) return weft::test::run_on_every_device();
  weft::test::select_device(std::stoul(child_device));
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// What the driver offers to an ICD loader.
#include <dlfcn.h>

#include "api/calls.h"

namespace weft::test {
namespace {

TEST(Loader, DispatchDataOutlivesDlcloseOfTheLoaderThatSetIt) {
  CONTINUE_IN_CHILD();
  void* driver = dlopen((build_folder() / "lib/libweft.so").c_str(), RTLD_NOW);
  const auto find_function = reinterpret_cast<void* (*)(const char*)>(dlsym(driver, "clGetExtensionFunctionAddress"));
  cl_platform_id id = nullptr;
  check(reinterpret_cast<decltype(&clGetPlatformIDs)>(find_function("clIcdGetPlatformIDsKHR"))(1, &id, nullptr));

  void* loader = dlopen((build_folder() / "lib/mock/libmock_loader.so").c_str(), RTLD_NOW);
  ASSERT_NE(loader, nullptr) << dlerror();
  const auto register_platform = reinterpret_cast<int (*)(void*, void*)>(dlsym(loader, "register_platform"));
  ASSERT_EQ(register_platform(find_function("clIcdSetPlatformDispatchDataKHR"), id), 1);
  ASSERT_EQ(dlclose(loader), 0);
  EXPECT_STREQ(reinterpret_cast<const char* const*>(id)[1], "valid");
}

TEST(Extensions, CommandBufferHasTheFinalVersion) {
  const auto extensions = device_info<std::vector<cl_name_version>>(CL_DEVICE_EXTENSIONS_WITH_VERSION);
  const auto found = std::ranges::find(extensions, std::string_view("cl_khr_command_buffer"), &cl_name_version::name);
  ASSERT_NE(found, extensions.end());
  EXPECT_EQ(found->version, cl_version{CL_MAKE_VERSION(1, 0, 0)});
}

}  // namespace
}  // namespace weft::test

// The part of a cl_khr_icd 2.0 loader that owns the dispatch data. Like the real loaders, it destroys that data when it
// is unloaded.

#include <string.h>

static char dispatch_data[] = "valid";

__attribute__((visibility("default"))) int register_platform(int (*set_dispatch_data)(void*, void*), void* platform) {
  return set_dispatch_data(platform, dispatch_data) == 0;
}

__attribute__((destructor)) static void destroy_dispatch_data(void) { strcpy(dispatch_data, "freed"); }

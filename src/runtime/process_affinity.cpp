#include "runtime/process_affinity.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>

#include "support/affinity.h"

namespace weft {
namespace {

bool is_openmp_binding_requested() {
  return std::ranges::any_of(std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
                             [](const char* variable) { return std::getenv(variable) != nullptr; });
}

/// Python wheels bundle libgomp under other names, and load it with RTLD_LOCAL.
std::vector<std::string> find_loaded_libgomp_paths() {
  std::vector<std::string> paths;
  const auto add_path = [](dl_phdr_info* library, size_t, void* result) {
    if (std::string_view(library->dlpi_name).contains("/libgomp")) {
      static_cast<std::vector<std::string>*>(result)->emplace_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add_path, &paths);
  return paths;
}

/// libgomp binds the main thread when it is loaded, so only its place list records the process's original mask.
void add_libgomp_places(const std::string& path, std::set<unsigned>& processors) {
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  const auto get_place_count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto get_place_size = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto get_place_ids = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  const int place_count = get_place_count != nullptr ? get_place_count() : 0;
  for (int place = 0; place < place_count; ++place) {
    std::vector<int> ids(get_place_size(place));
    get_place_ids(place, ids.data());
    processors.insert_range(ids);
  }
  dlclose(library);
}

/// LLVM's and Intel's runtimes bind at the first parallel region, and querying them would initialise them.
void add_all_thread_masks(std::set<unsigned>& processors) {
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    processors.insert_range(get_thread_affinity(std::stoi(task.path().filename())));
  }
}

}  // namespace

std::vector<unsigned> get_process_affinity() {
  std::set<unsigned> processors(std::from_range, get_thread_affinity(getpid()));
  processors.insert_range(get_thread_affinity());
  if (is_openmp_binding_requested()) {
    for (const std::string& path : find_loaded_libgomp_paths()) add_libgomp_places(path, processors);
    add_all_thread_masks(processors);
  }
  if (processors.empty()) return {0};
  return {processors.begin(), processors.end()};
}

}  // namespace weft

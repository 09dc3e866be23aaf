#include "devices/cuda/card_list.h"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <sstream>

#include "abi/opencl.h"
#include "runtime/host.h"
#include "support/error.h"
#include "support/log.h"

namespace weft::cuda {
namespace {

/// NVML. All its functions give 0 for success.
class Manager {
 public:
  static constexpr int not_supported = 3, function_not_found = 13;

  template <class... Arguments>
  int call_function(const char* name, Arguments... arguments) const {
    const auto function =
        library_ != nullptr ? reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name)) : nullptr;
    return function != nullptr ? function(arguments...) : function_not_found;
  }

  template <class... Arguments>
  bool tries(const char* name, Arguments... arguments) const {
    return call_function(name, arguments...) == 0;
  }

  template <class Answer, class... Arguments>
  Answer ask(const char* name, Arguments... arguments) const {
    Answer answer{};
    require(tries(name, arguments..., &answer), CL_DEVICE_NOT_AVAILABLE, name, " failed");
    return answer;
  }

  std::string ask_text(const char* name, void* card) const {
    std::array<char, 96> text{};
    require(tries(name, card, text.data(), unsigned{text.size()}), CL_DEVICE_NOT_AVAILABLE, name, " failed");
    return text.data();
  }

 private:
  void* library_ = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
};

struct Found {
  CardDescription card;
  std::string uuid;  // "GPU-" and the usual groups of digits.
  unsigned index = 0;
  bool is_usable = false;
};

Uuid parse_uuid(std::string text) {
  text.erase(0, text.find('-'));
  std::erase(text, '-');
  Uuid uuid{};
  text.resize(2 * uuid.size(), '0');
  for (size_t i = 0; i < uuid.size(); ++i) std::from_chars(&text[2 * i], &text[2 * i + 2], uuid[i], 16);
  return uuid;
}

uint64_t get_memory_bytes(const Manager& manager, void* handle) {
  std::array<uint64_t, 3> total_free_used{};
  const int status = manager.call_function("nvmlDeviceGetMemoryInfo", handle, &total_free_used);
  // An integrated GPU, such as the GB10, uses the host's memory, and NVML does not report it.
  if (status == Manager::not_supported) return get_physical_memory_bytes();
  require(status == 0, CL_DEVICE_NOT_AVAILABLE, "nvmlDeviceGetMemoryInfo failed with status ", status);
  return total_free_used[0];
}

void read_compute_mode(const Manager& manager, void* handle, CardDescription& card) {
  constexpr int prohibited = 2, exclusive_process = 3;
  int mode = 0;
  manager.tries("nvmlDeviceGetComputeMode", handle, &mode);
  require(mode != prohibited, CL_DEVICE_NOT_AVAILABLE, "its compute mode is PROHIBITED");
  if (mode != exclusive_process) return;
  unsigned process_count = 0;
  manager.tries("nvmlDeviceGetComputeRunningProcesses_v3", handle, &process_count, static_cast<void*>(nullptr));
  card.is_exclusively_held = process_count != 0;
}

/// Empty if the CUDA library is usable.
std::string get_driver_library_error() try {
  validate_driver_library();
  return "";
} catch (const Error& error) {
  return error.what();
}

void describe(const Manager& manager, unsigned index, Found& found) {
  found.index = index;
  void* handle = manager.ask<void*>("nvmlDeviceGetHandleByIndex_v2", index);
  CardDescription& card = found.card;
  found.uuid = manager.ask_text("nvmlDeviceGetUUID", handle);
  card.uuid = parse_uuid(found.uuid);
  card.name = manager.ask_text("nvmlDeviceGetName", handle);
  int major = 0;
  const int minor = manager.ask<int>("nvmlDeviceGetCudaComputeCapability", handle, &major);
  card.capability = 10 * major + minor;
  card.cuda_version = manager.ask<int>("nvmlSystemGetCudaDriverVersion");
  card.processors = manager.ask<unsigned>("nvmlDeviceGetNumGpuCores", handle) / (card.capability <= 80 ? 64 : 128);
  constexpr int processor_clock = 1;
  manager.tries("nvmlDeviceGetMaxClockInfo", handle, processor_clock, &card.megahertz);
  card.memory_bytes = get_memory_bytes(manager, handle);
  read_compute_mode(manager, handle, card);
  unsigned is_divided = 0;
  unsigned will_be_divided = 0;
  manager.tries("nvmlDeviceGetMigMode", handle, &is_divided, &will_be_divided);
  require(is_divided == 0, CL_DEVICE_NOT_AVAILABLE, "it is divided into MIG instances");
  card.target = compiler::gpu_target(card.capability, card.cuda_version);
  found.is_usable = true;
}

/// Each word is an index or the start of a UUID. The first that names no new card ends the list.
std::vector<Found> named_in(const char* list, const std::vector<Found>& all) {
  std::vector<Found> named;
  std::istringstream words(list);
  for (std::string word; std::getline(words >> std::ws, word, ',');) {
    size_t index = all.size();
    if (word.starts_with("GPU-")) {
      index = std::ranges::find_if(all, [&](const Found& each) { return each.uuid.starts_with(word); }) - all.begin();
    } else {
      std::from_chars(word.data(), word.data() + word.size(), index);
    }
    if (index >= all.size() || std::ranges::contains(named, all[index].uuid, &Found::uuid)) break;
    named.push_back(all[index]);
  }
  return named;
}

}  // namespace

std::vector<CardDescription> list_cards() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == '\0') return {};
  const Manager manager;
  unsigned count = 0;
  if (!manager.tries("nvmlInit_v2") || !manager.tries("nvmlDeviceGetCount_v2", &count)) {
    if (logging() && get_driver_library_error().empty()) {
      log("no GPU is listed: libcuda.so.1 is installed, but libnvidia-ml.so.1 is missing or fails to initialise");
    }
    return {};
  }
  if (const std::string error = get_driver_library_error(); !error.empty()) {
    log("no GPU is listed: ", error);
    return {};
  }
  std::vector<Found> all(count);
  for (unsigned i = 0; i < count; ++i) {
    try {
      describe(manager, i, all[i]);
    } catch (const Error& error) {
      log("NVIDIA card ", i, " is left out: ", error.what());
    }
  }
  if (const char* order = std::getenv("CUDA_DEVICE_ORDER");
      order == nullptr || order != std::string_view("PCI_BUS_ID")) {
    std::ranges::sort(all, std::greater(), [](const Found& each) {
      return std::pair(each.card.processors * each.card.megahertz, ~each.index);
    });
  }
  std::vector<CardDescription> cards;
  for (const Found& each : visible != nullptr ? named_in(visible, all) : all) {
    if (each.is_usable) cards.push_back(each.card);
  }
  return cards;
}

}  // namespace weft::cuda

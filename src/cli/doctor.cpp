#include <unistd.h>

#include <set>

#include "cli/driver.h"
#include "cli/output.h"
#include "cli/probe.h"
#include "cli/subcommands.h"
#include "support/file.h"

namespace weft::cli {

struct Diagnosis {
  std::string status;  // ok, note or problem.
  std::string subject, detail, fix;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnosis, status, subject, detail, fix)

namespace {

namespace fs = std::filesystem;

constexpr const char* driver_symbol = "clGetExtensionFunctionAddress";

std::set<fs::path> files_in(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), {}};
}

bool has_nvidia_card() {
  return fs::exists("/dev/nvidiactl") ||
         std::ranges::any_of(files_in("/sys/bus/pci/devices"), [](const fs::path& card) {
           std::string vendor, type;
           std::ifstream(card / "vendor") >> vendor;
           std::ifstream(card / "class") >> type;
           return vendor == "0x10de" && type.starts_with("0x03");
         });
}

class Doctor {
 public:
  std::vector<Diagnosis> examine() {
    const bool has_loader =
        attempt("loader", "Install an ICD loader: `apt install ocl-icd-libopencl1`, or `dnf install ocl-icd`.",
                [] { return locate_library(loader_name, "clGetPlatformIDs"); });
    const bool has_driver = attempt("driver", "Install Weft again: bin/weft and lib/libweft.so belong together.", [] {
      ask_driver({.job = tools::Request::show_cache});
      return driver_path().string();
    });
    examine_environment();
    examine_vendor_files();
    if (has_loader) examine_platforms();
    examine_gpu_driver();
    if (has_driver) examine_cache();
    if (has_loader && has_driver) examine_devices();
    return found_;
  }

 private:
  bool attempt(const std::string& subject, const std::string& fix, const std::function<std::string()>& experiment) try {
    found_.push_back({"ok", subject, in_child_process(experiment)});
    return true;
  } catch (const std::runtime_error& error) {
    found_.push_back({"problem", subject, error.what(), fix});
    return false;
  }

  void examine_environment() {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry, name = text.substr(0, text.find('='));
      const auto note = [&](const std::string& meaning) {
        found_.push_back({"note", "environment", text + ": " + meaning, "If that is not meant, `unset " + name + "`."});
      };
      const auto known = std::ranges::find(all_settings(), name, &SettingInfo::variable);
      const auto error = std::ranges::find(get_setting_errors(), name, &SettingError::variable);
      if (error != get_setting_errors().end()) {
        found_.push_back({"problem", "environment", error->message, "Correct it, or `unset " + name + "`."});
      } else if (known != all_settings().end()) {
        note(known->meaning);
      } else if (name.starts_with("WEFT_")) {
        note("Weft has no such setting; `weft --help` lists them");
      } else if (name == "OCL_ICD_VENDORS" || name == "OPENCL_VENDOR_PATH") {
        note("the loader looks there, and not in /etc/OpenCL/vendors");
      } else if (name == "OCL_ICD_FILENAMES") {
        note("Khronos's loader loads these libraries too");
      } else if (name == "CUDA_VISIBLE_DEVICES") {
        note("other GPUs are hidden");
      }
    }
  }

  void examine_vendor_files() {
    const fs::path folder = vendor_folder();
    for (const fs::path& file : files_in(folder)) {
      if (file.extension() != ".icd") continue;
      const std::string fix = file.stem() == "weft" ? "Run `sudo weft install` again."
                                                    : "Install that driver again, or remove " + file.string() + '.';
      attempt("vendor file " + file.string(), fix, [&] {
        const std::string text = read_file(file), library = text.substr(0, text.find('\n'));
        if (library.empty()) stop("it names no library");
        if (std::isspace(library.back()) != 0) stop("the library's name ends in a space or a carriage return");
        return locate_library(library, driver_symbol);
      });
    }
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
      found_.push_back({"note", "vendor files", "there is no folder " + folder.string()});
    }
  }

  void examine_platforms() {
    const std::string fix = concat("Register Weft in ", vendor_folder().string(),
                                   " with `sudo weft install`, or start the program with `weft run`.");
    attempt("platforms", fix, [] {
      std::string names = platform_names();
      if (!names.contains("Weft")) stop("programs see ", names, ", but not Weft");
      return names;
    });
  }

  void examine_gpu_driver() {
    if (!has_nvidia_card()) return found_.push_back({"ok", "GPU driver", "there is no NVIDIA card, so none is needed"});
    attempt("GPU driver", "Install NVIDIA's driver; no toolkit is needed. Start a container with `--gpus all`.", [] {
      std::string library = locate_library("libcuda.so.1", "cuInit");
      if (access("/dev/nvidiactl", R_OK | W_OK) != 0) stop("/dev/nvidiactl cannot be opened: ", std::strerror(errno));
      return library;
    });
  }

  void examine_cache() {
    attempt("cache", "Every run compiles anew. Set WEFT_CACHE_DIR to a folder of your own.", [] {
      const compiler::CacheUsage cache = ask_driver({.job = tools::Request::show_cache}).cache;
      if (cache.folder.empty()) return std::string("off");
      fs::path nearest = cache.folder;
      for (std::error_code ignored; !fs::exists(nearest, ignored);) nearest = nearest.parent_path();
      std::string probe_path = nearest / "weft-doctor-XXXXXX";
      const std::optional<struct stat> status = File(mkstemp(probe_path.data())).status();
      if (!status) stop(cache.folder, " cannot be written");
      unlink(probe_path.c_str());
      if (!is_private_to_user(*status)) stop(cache.folder, " is on a file system that does not keep files private");
      return concat(cache.folder, " holds ", bytes_text(cache.bytes));
    });
  }

  void examine_devices() {
    const std::string fix = "Check the environment above. `WEFT_LOG=1 weft doctor` says more.";
    if (!attempt("devices", fix, device_names)) return;
    std::istringstream names(found_.back().detail);
    found_.pop_back();
    size_t index = 0;
    for (std::string name; std::getline(names, name); ++index) {
      attempt("device " + name, fix, [index] { return run_sample_kernel(index); });
    }
  }

  std::vector<Diagnosis> found_;
};

void doctor(Report& report) {
  const std::vector<Diagnosis> found = Doctor().examine();
  const size_t problems = std::ranges::count(found, "problem", &Diagnosis::status);
  if (report.is_json()) {
    report.print_json({{"checks", found}, {"problems", problems}});
  } else {
    for (const auto& [status, subject, detail, fix] : found) {
      const Colour colour = status == "ok" ? Colour::green : status == "note" ? Colour::yellow : Colour::red;
      report.print_text(report.paint(colour, concat(std::left, std::setw(9), status)), subject, ": ", detail, '\n');
      if (!fix.empty()) report.print_text("         ", fix, '\n');
    }
    report.print_text(problems == 0 ? "No problems" : count_text(problems, "problem"), " found.\n");
  }
  if (problems != 0) throw CLI::RuntimeError(1);
}

}  // namespace

void add_doctor(CLI::App& app) {
  CLI::App* command = app.add_subcommand("doctor", "Check the OpenCL installation, and say how to mend it");
  command->footer("The exit status is 1 if there is a problem.\n\nExamples:\n  weft doctor\n  weft doctor --json");
  command->callback([report = std::make_shared<Report>(*command)] { doctor(*report); });
}

}  // namespace weft::cli

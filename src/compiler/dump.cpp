#include "compiler/dump.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <iomanip>

#include "support/settings.h"
#include "support/text.h"

namespace weft::compiler {

void dump(const std::string& name, std::string_view bytes) {
  static std::atomic<int> count = 0;
  const std::filesystem::path folder = setting(Setting::dump);
  if (folder.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::ofstream(folder / concat(getpid(), '-', std::setw(3), std::setfill('0'), count++, '-', name), std::ios::binary)
      << bytes;
}

void dump(const std::string& name, const llvm::Module& module) {
  if (setting(Setting::dump).empty()) return;
  std::string text;
  llvm::raw_string_ostream(text) << module;
  dump(name + ".ll", text);
  if (llvm::verifyModule(module, &llvm::errs())) llvm::report_fatal_error("a pass left invalid IR");
}

}  // namespace weft::compiler

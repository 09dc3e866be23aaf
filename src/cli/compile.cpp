#include <iostream>

#include "cli/kernel_file.h"
#include "cli/output.h"
#include "cli/subcommands.h"

namespace weft::cli {

void add_compile(CLI::App& app) {
  CLI::App* compile = app.add_subcommand("compile", "Compile a file of kernels, without the device");
  compile->footer(
      "Examples:\n  weft compile blur.cl -D RADIUS=3 -o blur.bin\n  weft compile blur.cl --emit ptx --arch sm_90 -o "
      "blur.ptx\n"
      "  weft compile blur.cl --emit asm --arch neoverse-v2 --kernel blur");
  const auto file = std::make_shared<KernelFile>(*compile);
  tools::Request& request = file->request;
  request.emit = "binary";
  compile->add_option("--emit", request.emit, "What to write; a binary is for clCreateProgramWithBinary")
      ->check(CLI::IsMember({"binary", "llvm", "asm", "ptx", "spirv"}))
      ->capture_default_str();
  compile
      ->add_option("--arch,--cpu", request.architecture,
                   "For asm, an x86-64 or AArch64 processor as Clang names it (this one); for ptx, sm_NN (sm_90)")
      ->type_name("NAME");
  const CLI::Option* output =
      compile->add_option("-o,--output", "Text goes to standard output without it")->type_name("FILE");
  compile->callback([file, output] {
    const std::string& emit = file->request.emit;
    const std::string bytes = file->submit().output;
    const bool is_binary = emit == "binary" || emit == "spirv";
    if (output->empty() && is_binary) stop("--emit ", emit, " needs -o FILE");
    if (!output->empty() && output->as<std::string>() != "-") return write_file(output->as<std::string>(), bytes);
    std::cout << (is_binary ? bytes : escape_text(bytes, Newlines::keep)) << std::flush;
    if (!std::cout) stop("cannot write to standard output");
  });
}

}  // namespace weft::cli

#include "cli/kernel_file.h"

#include <iomanip>
#include <iostream>

#include "cli/driver.h"
#include "cli/output.h"

namespace weft::cli {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace

KernelFile::KernelFile(CLI::App& subcommand) : subcommand_(subcommand) {
  subcommand.allow_extras();
  subcommand.add_option("FILE", path_, "OpenCL C, or SPIR-V; other build options, such as -cl-std=CL2.0, may follow")
      ->required();
  const auto list = [&](const char* name, auto& values, const char* type, const char* help) {
    return subcommand.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  list("-D", definitions_, "NAME[=VALUE]", "Define a macro");
  list("-I", include_folders_, "FOLDER", "Look for headers here too");
  subcommand.add_option("--options", options_, "Build options, as clBuildProgram takes them");
  subcommand.add_option("--kernel", request.kernel, "Only this kernel")->type_name("NAME");
  list("--global", request.global, "X[,Y[,Z]]", "The global size to choose the plan for")->delimiter(',');
  list("--local", request.local, "X[,Y[,Z]]", "The local size to compile for")->delimiter(',');
  list("--arg", arguments_, "NAME=INTEGER", "Specialise on the value of an integer argument");
}

std::string KernelFile::build_options() const {
  std::string text = options_;
  const auto add = [&](const std::string& word) { text += " \"" + replaced(word, "\"", "\\\"") + '"'; };
  for (const std::string& definition : definitions_) add("-D" + definition);
  for (const std::string& folder : include_folders_) add("-I" + folder);
  add("-I" + std::filesystem::absolute(path_).parent_path().string());
  for (const std::string& word : subcommand_.remaining()) add(word);
  return text;
}

tools::Reply KernelFile::submit() {
  request.source = read_file(path_);
  request.options = build_options();
  for (const std::string& argument : arguments_) {
    const size_t equals = argument.find('=');
    if (equals == std::string::npos ||
        !CLI::detail::lexical_cast(argument.substr(equals + 1), request.arguments[argument.substr(0, equals)])) {
      stop("--arg takes NAME=INTEGER, not '", argument, "'");
    }
  }
  tools::Reply reply = ask_driver(request);
  std::cerr << escape_text(replaced(reply.log, main_source_name, escape_text(path_)), Newlines::keep);
  if (!reply.error.empty()) stop(path_, ": ", reply.error);
  return reply;
}

std::string KernelFile::with_file_name(std::string text) const {
  return replaced(std::move(text), main_source_name, path_);
}

}  // namespace weft::cli

// The library that came with this program, and the ICD loader.
#pragma once

#include <CL/cl.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <vector>

#include "tools/entry.h"

namespace weft::cli {

inline constexpr const char* loader_name = "libOpenCL.so.1";

/// A function of the loader's. It is opened on first use, so that `weft doctor` can run without one.
#define WEFT_CL(function) reinterpret_cast<decltype(&function)>(weft::cli::loader_function(#function))
void* loader_function(const char* name);

/// Throws if it is missing.
std::filesystem::path driver_path();

/// Makes the driver the only one, here and in child processes.
void select_driver();

/// Throws if WEFT_DEVICE matches no device of the selected driver.
void validate_device_setting();

/// `select_driver`, with only the devices that `--device` names.
const CLI::Option* add_device_option(CLI::App& subcommand);
void select_driver(const CLI::Option& device);

/// The devices of the selected driver.
std::vector<cl_device_id> list_devices();

std::string device_text(cl_device_id device, cl_device_info name);

/// Gives a job to the driver's tools, without the loader.
tools::Reply ask_driver(const tools::Request& request);

/// The folder in which the loader looks for vendor files, given the environment.
std::filesystem::path vendor_folder();

}  // namespace weft::cli

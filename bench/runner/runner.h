#pragma once

// The jobs of the program that the benchmark scripts start once for each implementation. Each prints "name value"
// lines, in seconds unless it says otherwise, and an "error" line that is 0 where the results were right.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#define CL_HPP_TARGET_OPENCL_VERSION 210
#include <CL/opencl.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <span>
#include <string>
#include <vector>

namespace bench {

using Arguments = std::span<const std::string>;
using Bytes = std::vector<char>;
using Step = std::function<void()>;

struct Session {
  double process_start = 0;
  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
};

double now();

/// Mean seconds per call, over `duration`.
double mean_seconds(const Step& step, double duration);

/// Median seconds per call over `duration`, after a warm-up as long.
double median_seconds(const Step& step, double duration = 0.3);

/// The kernel `run` of a program in OpenCL C or SPIR-V.
cl::Kernel build(const cl::Context& context, const std::string& code);

/// Adds 1 to each int of its one argument.
cl::Kernel build_increment(const cl::Context& context);

/// Arguments: KERNEL_FILE REFERENCE_FILE WARMING_SECONDS DIRECTIVE...
void time_kernel(const Session& session, Arguments arguments);

void time_overheads(const Session& session);

/// Arguments: the lines to run; none means all.
void time_transfers(const Session& session, Arguments lines);

size_t resident_bytes();

/// Resident bytes after one kernel.
void measure_memory(const Session& session);

/// What ten times the work costs. Arguments: the lines to run; none means all.
void measure_growth(const Session& session, Arguments lines);

}  // namespace bench

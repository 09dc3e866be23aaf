#pragma once

#include "compiler/cpu_variant.h"
#include "devices/cpu/launch/crew.h"
#include "runtime/variants/timing.h"

namespace weft::cpu {

/// Runs the work-items of the box, on as many threads as `expected`, the time that one would take, repays.
Timing dispatch(const compiler::CpuVariant& variant, const compiler::LaunchHeader& record, const compiler::Box& box,
                Nanoseconds expected, Crew& crew);

}  // namespace weft::cpu

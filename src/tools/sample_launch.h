#pragma once

#include "compiler/variant.h"
#include "tools/entry.h"

namespace weft::tools {

/// The launch that `weft compile` and `weft explain` assume. Call these on a compiler thread. They throw weft::Error.
compiler::NDRange sample_range(const compiler::Module& module, const compiler::KernelInfo& kernel,
                               const Request& asked);

/// Its buffers are disjoint and below 2 GiB, and its images are RGBA floats. Only the local size and the arguments
/// that were given are compiled in.
compiler::VariantRequest sample_request(const compiler::KernelInfo& kernel, const compiler::NDRange& range,
                                        const Request& asked);

}  // namespace weft::tools

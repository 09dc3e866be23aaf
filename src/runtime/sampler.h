#pragma once

#include <vector>

#include "abi/image.h"
#include "runtime/context.h"

namespace weft {

struct SamplerModes {
  cl_bool normalized = CL_TRUE;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

class Sampler : public ObjectOf<cl_sampler, Tag::sampler> {
 public:
  Sampler(Context& context, SamplerModes modes, std::vector<cl_sampler_properties> properties)
      : context_(context), modes_(modes), properties_(std::move(properties)) {}

  Context& context() const { return *context_; }
  const SamplerModes& modes() const { return modes_; }
  const std::vector<cl_sampler_properties>& properties() const { return properties_; }

  /// As a kernel sees it. The API and WeftSampler list the addressing modes in the same order.
  uint64_t bits() const {
    return (modes_.normalized != CL_FALSE ? WEFT_SAMPLER_NORMALIZED : 0) |
           (modes_.addressing - CL_ADDRESS_NONE) * WEFT_SAMPLER_CLAMP_TO_EDGE |
           (modes_.filter == CL_FILTER_LINEAR ? WEFT_SAMPLER_LINEAR : WEFT_SAMPLER_NEAREST);
  }

 private:
  const Ref<Context> context_;
  const SamplerModes modes_;
  const std::vector<cl_sampler_properties> properties_;
};

}  // namespace weft

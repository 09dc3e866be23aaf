#include "runtime/sampler.h"

#include "api/answer.h"

namespace weft::api {
namespace {

bool set_mode(SamplerModes& modes, cl_sampler_properties name, cl_sampler_properties value) {
  const auto set = [&](cl_uint& mode, cl_uint least, cl_uint most, const char* what) {
    require(value >= least && value <= most, CL_INVALID_VALUE, value, " is not a valid value for ", what);
    mode = value;
    return true;
  };
  switch (name) {
    case CL_SAMPLER_NORMALIZED_COORDS: return set(modes.normalized, CL_FALSE, CL_TRUE, "normalized coordinates");
    case CL_SAMPLER_ADDRESSING_MODE:
      return set(modes.addressing, CL_ADDRESS_NONE, CL_ADDRESS_MIRRORED_REPEAT, "the addressing mode");
    case CL_SAMPLER_FILTER_MODE: return set(modes.filter, CL_FILTER_NEAREST, CL_FILTER_LINEAR, "the filter mode");
    default: return false;
  }
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties* list, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    SamplerModes modes;
    auto properties =
        read_properties(list, CL_INVALID_VALUE, [&](auto name, auto value) { return set_mode(modes, name, value); });
    return make<Sampler>(context, modes, std::move(properties));
  });
}

cl_sampler clCreateSampler(cl_context handle, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                           cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    SamplerModes modes;
    set_mode(modes, CL_SAMPLER_NORMALIZED_COORDS, normalized);
    set_mode(modes, CL_SAMPLER_ADDRESSING_MODE, addressing);
    set_mode(modes, CL_SAMPLER_FILTER_MODE, filter);
    return make<Sampler>(context, modes, std::vector<cl_sampler_properties>());
  });
}

cl_int clRetainSampler(cl_sampler handle) { return api_retain(handle); }
cl_int clReleaseSampler(cl_sampler handle) { return api_release(handle); }

cl_int clGetSamplerInfo(cl_sampler handle, cl_sampler_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](Sampler& sampler) {
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_SAMPLER_REFERENCE_COUNT: return answer.as<cl_uint>(sampler.application_references());
      case CL_SAMPLER_CONTEXT: return answer.handle(&sampler.context());
      case CL_SAMPLER_NORMALIZED_COORDS: return answer.as<cl_bool>(sampler.modes().normalized);
      case CL_SAMPLER_ADDRESSING_MODE: return answer.as<cl_addressing_mode>(sampler.modes().addressing);
      case CL_SAMPLER_FILTER_MODE: return answer.as<cl_filter_mode>(sampler.modes().filter);
      case CL_SAMPLER_PROPERTIES: return answer.list(sampler.properties());
      default: unknown_query(name);
    }
  });
}

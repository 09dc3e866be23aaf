// Vectors at addresses that are not multiples of their size.
#include <numeric>
#include <span>

#include "plans.h"

namespace weft {
namespace {

using Alignment = UnderEachPlan;

TEST_P(Alignment, VectorsWorkOnUnalignedHostMemory) {
  const test::Kernel scale = kernel(R"(kernel void scale(global const float16* in, global float16* out) {
    out[get_global_id(0)] = in[get_global_id(0)] * 2;
  })");
  for (const size_t item_count : {1, 1000}) {
    for (const size_t float_offset : {1, 4}) {
      const size_t float_count = 16 * item_count;
      std::vector<float> in_storage(float_count + 32), out_storage(float_count + 32);
      const auto make_buffer = [&](std::vector<float>& storage) {
        const size_t misalignment = reinterpret_cast<uintptr_t>(storage.data()) / sizeof(float) % 16;
        const auto values = std::span(storage).subspan(16 - misalignment + float_offset, float_count);
        std::iota(values.begin(), values.end(), 0.0F);
        return test::create(clCreateBuffer, test::context(), CL_MEM_USE_HOST_PTR, values.size_bytes(), values.data());
      };
      const test::Owned<cl_mem> in = make_buffer(in_storage), out = make_buffer(out_storage);
      scale.run({{item_count}}, in, out);
      std::vector<float> actual(float_count), expected(float_count);
      test::check(clEnqueueReadBuffer(test::queue(), out, CL_TRUE, 0, float_count * sizeof(float), actual.data(), 0,
                                      nullptr, nullptr));
      for (size_t index = 0; index < float_count; ++index) expected[index] = static_cast<float>(2 * index);
      EXPECT_EQ(actual, expected);
    }
  }
}

INSTANTIATE_FOR_EACH_PLAN(Alignment);

}  // namespace
}  // namespace weft

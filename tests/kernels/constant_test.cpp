// Expressions that Clang folds before Weft sees them.
#include "plans.h"

namespace weft {
namespace {

using Constant = UnderEachPlan;

TEST_P(Constant, SwizzleOfALiteralMayBePartOfALiteral) {
  const test::Buffer<int> out(4);
  kernel("kernel void k(global int4* out) { *out = (int4)((int2)(1, 2), ((int4)(3, 4, 5, 6)).s31); }").run({{1}}, out);
  EXPECT_EQ(out.read(), (std::vector{1, 2, 6, 4}));
}

TEST_P(Constant, VectorDividedByZeroLeavesTheRestOfItsExpression) {
  const test::Buffer<unsigned> out(4, 7);
  kernel("kernel void k(global uint4* out) { *out += convert_uint4(((ushort2)(1) % (ushort2)(0)).s0010) & 0; }")
      .run({{1}}, out);
  EXPECT_EQ(out.read(), std::vector(4, 7U));
}

TEST_P(Constant, VectorDividedByZeroMayBePartOfALiteral) {
  const test::Buffer<cl_uchar> out(4, 7);
  kernel(R"(kernel void k(global uchar4* out) {
    *out += (uchar4)((uchar2)(out->x), (uchar2)(1) / (uchar2)(0));
    barrier(CLK_GLOBAL_MEM_FENCE);
  })")
      .run({{1}}, out);
  EXPECT_EQ(out.read()[1], 14);
}

INSTANTIATE_FOR_EACH_PLAN(Constant);

}  // namespace
}  // namespace weft

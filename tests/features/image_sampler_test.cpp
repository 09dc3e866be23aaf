#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "support/opencl.h"
#include "support/process.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

struct Shape {
  std::string type;
  cl_mem_object_type object;
  std::array<size_t, 3> size;  // The axes that are filtered, and then the layers.
  size_t filtered_axes;
  std::string coordinates;  // The swizzle.
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.type; }

const Shape flat{"image2d_t", CL_MEM_OBJECT_IMAGE2D, {5, 3, 1}, 2, "xy"};
const Shape shapes[] = {{"image1d_t", CL_MEM_OBJECT_IMAGE1D, {5, 1, 1}, 1, "x"},
                        {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, {5, 3, 1}, 1, "xy"},
                        flat,
                        {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, {5, 3, 4}, 2, "xyzw"},
                        {"image3d_t", CL_MEM_OBJECT_IMAGE3D, {5, 3, 4}, 3, "xyzw"}};

size_t pixels_in(const Shape& shape) { return shape.size[0] * shape.size[1] * shape.size[2]; }
float pixel(size_t index) { return static_cast<float>(index * index % 61 + 1); }

Owned<cl_mem> make_image(const Shape& shape, cl_channel_order order = CL_R) {
  std::vector<float> pixels(pixels_in(shape));
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = pixel(i);
  const cl_image_format format{order, CL_FLOAT};
  const cl_image_desc description{.image_type = shape.object,
                                  .image_width = shape.size[0],
                                  .image_height = shape.size[1],
                                  .image_depth = shape.size[2],
                                  .image_array_size = shape.size[std::min<size_t>(shape.filtered_axes, 2)]};
  return create(clCreateImage, context(), CL_MEM_COPY_HOST_PTR, &format, &description, pixels.data());
}

struct Sampler {
  bool normalised;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
};

/// The texels along one axis that a coordinate draws on, with their weights, as "Image Addressing and Filtering" says.
std::vector<std::pair<int, double>> taps(double s, int size, const Sampler& sampler) {
  if (sampler.addressing == CL_ADDRESS_REPEAT) s -= std::floor(s);
  if (sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT) s = std::abs(s - 2 * std::rint(s / 2));
  const bool linear = sampler.filter == CL_FILTER_LINEAR;
  const double u = (sampler.normalised ? s * size : s) - (linear ? 0.5 : 0);
  const int i = static_cast<int>(std::floor(u));
  const double far = linear ? u - i : 0;
  std::vector<std::pair<int, double>> result{{i, 1 - far}, {i + 1, far}};
  for (auto& [index, weight] : result) {
    if (sampler.addressing == CL_ADDRESS_CLAMP && (index < 0 || index >= size)) weight = 0;
    index = sampler.addressing == CL_ADDRESS_REPEAT ? (index + size) % size : std::clamp(index, 0, size - 1);
  }
  return result;
}

double sample(const Shape& shape, const Sampler& sampler, const float* at) {
  std::array<std::vector<std::pair<int, double>>, 3> axes;
  for (size_t d = 0; d < 3; ++d) {
    const int size = static_cast<int>(shape.size[d]);
    axes[d] = {{std::clamp(static_cast<int>(std::rint(at[d])), 0, size - 1), 1}};
    if (d < shape.filtered_axes) axes[d] = taps(at[d], size, sampler);
  }
  double total = 0;
  for (const auto& [x, a] : axes[0]) {
    for (const auto& [y, b] : axes[1]) {
      for (const auto& [z, c] : axes[2]) total += a * b * c * pixel((z * shape.size[1] + y) * shape.size[0] + x);
    }
  }
  return total;
}

Owned<cl_sampler> make_sampler(const Sampler& sampler) {
  return create(clCreateSampler, context(), sampler.normalised, sampler.addressing, sampler.filter);
}

std::vector<Sampler> samplers() {
  std::vector<Sampler> all;
  for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
    all.push_back({false, CL_ADDRESS_CLAMP_TO_EDGE, filter});
    for (const cl_addressing_mode mode : {CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT}) {
      all.push_back({true, mode, filter});
    }
  }
  return all;
}

Kernel sampling_kernel(const Shape& shape) {
  return Kernel("kernel void k(read_only " + shape.type +
                " image, sampler_t sampler, global float4* at, global float* out) {"
                "out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]." +
                shape.coordinates + ").x; }");
}

class ImageShape : public testing::TestWithParam<Shape> {};
INSTANTIATE_TEST_SUITE_P(All, ImageShape, testing::ValuesIn(shapes), testing::PrintToStringParamName());

TEST_P(ImageShape, SamplersAddressAndFilterAsSpecified) {
  const Shape& shape = GetParam();
  const Kernel kernel = sampling_kernel(shape);
  const Owned image = make_image(shape);
  std::mt19937 random(3);
  std::vector<float> at(size_t{4} * 500);
  for (const Sampler& sampler : samplers()) {
    // Sixty-fourths keep every product exact, and often fall on a texel's edge.
    for (float& s : at) s = static_cast<float>(static_cast<int>(random() % 256) - 96) / (sampler.normalised ? 64 : 16);
    const Buffer<float> out(at.size() / 4);
    kernel.run({.global = {out.size()}}, image, make_sampler(sampler), Buffer(at), out);
    const std::vector<float> values = out.read();
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], sample(shape, sampler, &at[4 * i]), 1e-4)
          << std::hex << "modes " << sampler.addressing << " and " << sampler.filter << " at " << at[4 * i] << ", "
          << at[4 * i + 1] << ", " << at[4 * i + 2];
    }
  }
}

TEST_P(ImageShape, ReadWriteImageSeesItsOwnWritesAndDropsThoseOutside) {
  const Shape& shape = GetParam();
  const Kernel kernel("kernel void k(read_write " + shape.type + " image, global float* out) {\n#define AT(p) (p)." +
                          shape.coordinates + R"(
    const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagef(image, AT(at), 2 * read_imagef(image, AT(at)));
    write_imagef(image, AT(at + (int4)(get_image_width(image), 0, 0, 0)), -1.0f);
    write_imagef(image, AT(at - 1000000), -1.0f);
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    out[get_global_linear_id()] = read_imagef(image, AT(at)).x;
  })",
                      "-cl-std=CL3.0");
  const Buffer<float> out(pixels_in(shape));
  kernel.run({.global = {shape.size.begin(), shape.size.end()}}, make_image(shape), out);
  const std::vector<float> values = out.read();
  for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(values[i], 2 * pixel(i));
}

TEST(Image, WildCoordinatesStayInsideTheImage) {
  const Kernel kernel = sampling_kernel(shapes[4]);
  const std::vector<float> wild{NAN, INFINITY, -INFINITY, 3e9F, -3e9F, -1e-30F, 1e30F};
  std::vector<float> at;
  for (const float x : wild) {
    for (const float y : wild) at.insert(at.end(), {x, y, x, 0});
  }
  std::vector<Sampler> all = samplers();
  all.push_back({false, CL_ADDRESS_NONE, CL_FILTER_LINEAR});
  for (const Sampler& sampler : all) {
    const Buffer<float> out(at.size() / 4, -1);
    kernel.run({.global = {out.size()}}, make_image(shapes[4]), make_sampler(sampler), Buffer(at), out);
    EXPECT_THAT(out.read(), testing::Each(testing::AllOf(testing::Ge(0), testing::Le(62))));
  }
}

TEST(Image, BorderIsOpaqueOnlyWithoutAnAlphaChannel) {
  const Kernel kernel(R"(kernel void k(read_only image2d_t image, global float4* out) {
    const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    out[0] = read_imagef(image, border, (int2)(5, 0));
    out[1] = convert_float4(read_imageh(image, edge, (int2)(INT_MAX, INT_MIN)));
  })");
  const Buffer<float> out(8);
  kernel.run({.global = {1}}, make_image(flat, CL_R), out);
  EXPECT_THAT(out.read(), ElementsAre(0, 0, 0, 1, pixel(4), 0, 0, 1));
  kernel.run({.global = {1}}, make_image(flat, CL_A), out);
  EXPECT_THAT(out.read(), ElementsAre(0, 0, 0, 0, 0, 0, 0, pixel(4)));
}

TEST(Image, HalvesAreReadOnTheLowestCpuLevel) {
  if (!in_child()) {
    const Outcome child = rerun({{"WEFT_CPU_LEVEL", "sse2"}});
    ASSERT_EQ(child.status, 0) << child;
    return;
  }
  const Buffer<float> out(1);
  Kernel("kernel void k(read_only image2d_t image, global float* out) { *out = read_imageh(image, (int2)(4, 0)).x; }")
      .run({.global = {1}}, make_image(flat), out);
  EXPECT_EQ(out.read()[0], pixel(4));
}

TEST(Image, QueriesGiveSizesAndFormats) {
  const Kernel kernel(
      R"(kernel void k(read_only image3d_t solid, read_only image2d_array_depth_t stack, global int4* out) {
    out[0] = get_image_dim(solid);
    out[1] = (int4)(get_image_dim(stack), get_image_array_size(stack), read_imagef(stack, (int4)(1, 2, 3, 0)));
    out[2] = (int4)(get_image_channel_order(stack), get_image_channel_data_type(solid), get_image_height(solid),
                    get_image_depth(solid));
  })",
      "-cl-std=CL3.0");
  const Buffer<int> out(12);
  kernel.run({.global = {1}}, make_image(shapes[4]), make_image(shapes[3], CL_DEPTH), out);
  EXPECT_THAT(out.read(), ElementsAre(5, 3, 4, 0, 5, 3, 4, pixel(56), CL_DEPTH, CL_FLOAT, 3, 4));
}

TEST(Image, SubGroupBlocksCountBytesAndRepeatTheEdge) {
  if (!has_extension("cl_intel_subgroups")) GTEST_SKIP() << "the device has no block reads";
  if (!has_sub_group_size(4)) GTEST_SKIP() << "the device has no sub-groups of four";
  const Kernel kernel(R"(__attribute__((intel_reqd_sub_group_size(4)))
  kernel void k(read_write image2d_t image, global uint2* out) {
    intel_sub_group_block_write(image, (int2)(12, 2), as_uint(100.0f + get_sub_group_local_id()));
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    out[get_global_id(0)] = intel_sub_group_block_read2(image, (int2)(8, 1));
  })",
                      "-cl-std=CL3.0");
  const Buffer<float> out(8);
  kernel.run({.global = {4}, .local = {4}}, make_image(flat), out);
  EXPECT_THAT(out.read(), ElementsAre(pixel(7), pixel(12), pixel(8), 100, pixel(9), 101, pixel(9), 101));
}

}  // namespace
}  // namespace weft::test

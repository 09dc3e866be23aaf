// The host's side of images and samplers.
#include <cmath>

#include "calls.h"

namespace weft::test {
namespace {

using Triple = std::array<size_t, 3>;

constexpr cl_image_format grey{CL_R, CL_UNSIGNED_INT8};
constexpr Triple corner{};

Memory new_image(const cl_image_format& format, const cl_image_desc& desc, cl_mem_flags flags = 0,
                 void* pointer = nullptr) {
  return create(clCreateImage, context(), flags, &format, &desc, pointer);
}

Bytes read_image(cl_mem image, const Triple& origin, const Triple& region) {
  Bytes bytes(region[0] * region[1] * region[2] * info<size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE));
  check(clEnqueueReadImage(queue(), image, CL_TRUE, origin.data(), region.data(), 0, 0, bytes.data(), NO_EVENTS));
  return bytes;
}

template <class T>
Bytes filled_pixel(cl_channel_order order, cl_channel_type type, const std::array<T, 4>& colour) {
  const Memory image = new_image({order, type}, {CL_MEM_OBJECT_IMAGE2D, 3, 2});
  check(clEnqueueFillImage(queue(), image, colour.data(), corner.data(), Triple{3, 2, 1}.data(), NO_EVENTS));
  return read_image(image, {2, 1, 0}, {1, 1, 1});
}

Bytes counting(size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

TEST(Image, FillRoundsSaturatesAndOrdersChannels) {
  EXPECT_EQ(filled_pixel<float>(CL_RGBA, CL_UNORM_INT8, {0.5F, 2, -1, NAN}), (Bytes{128, 255, 0, 0}));
  EXPECT_EQ(filled_pixel<float>(CL_BGRA, CL_UNORM_INT8, {1, 0, 0.2F, 0}), (Bytes{51, 0, 255, 0}));
  EXPECT_EQ(filled_pixel<float>(CL_RG, CL_SNORM_INT8, {-1, 3}), (Bytes{0x81, 127}));
  EXPECT_EQ(filled_pixel<float>(CL_sRGBA, CL_UNORM_INT8, {0.5F, 0, 1, 0.5F}), (Bytes{188, 0, 255, 128}));
  EXPECT_EQ(filled_pixel<float>(CL_R, CL_HALF_FLOAT, {-2}), (Bytes{0, 0xc0}));
  EXPECT_EQ(filled_pixel<float>(CL_DEPTH, CL_UNORM_INT16, {1}), (Bytes{255, 255}));
  EXPECT_EQ(filled_pixel<float>(CL_RGB, CL_UNORM_SHORT_565, {1, 0, 1}), (Bytes{0x1f, 0xf8}));
  EXPECT_EQ(filled_pixel<int>(CL_RG, CL_SIGNED_INT8, {-300, 300}), (Bytes{0x80, 127}));
  EXPECT_EQ(filled_pixel<unsigned>(CL_A, CL_UNSIGNED_INT16, {1, 2, 3, 70000}), (Bytes{255, 255}));
}

TEST(Image, HostPitchesAreHonouredWhetherCopiedOrLent) {
  for (const cl_mem_flags flags : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
    Bytes bytes = counting(60);
    const Memory image = new_image(grey, {CL_MEM_OBJECT_IMAGE3D, 3, 2, 3, 0, 5, 20}, flags, bytes.data());
    EXPECT_EQ(read_image(image, {1, 0, 1}, {2, 2, 2}), (Bytes{21, 22, 26, 27, 41, 42, 46, 47}));
  }
}

TEST(Image, LayersOfAOneDimensionalArrayAreItsSecondCoordinate) {
  Bytes bytes = counting(24);
  const Memory array =
      new_image(grey, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 3, 4, 8}, CL_MEM_USE_HOST_PTR, bytes.data());
  const Memory plane = new_image(grey, {CL_MEM_OBJECT_IMAGE2D, 2, 2});
  check(clEnqueueCopyImage(queue(), array, plane, Triple{2, 1, 0}.data(), corner.data(), Triple{2, 2, 1}.data(),
                           NO_EVENTS));
  EXPECT_EQ(read_image(plane, corner, {2, 2, 1}), (Bytes{10, 11, 18, 19}));
}

TEST(Image, MadeFromABufferSharesItsBytes) {
  const Buffer<unsigned char> buffer(counting(12));
  cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, 2, 3, 0, 0, 4};
  desc.buffer = buffer;
  const Memory image = new_image(grey, desc);
  const cl_uint colour[4] = {99};
  check(clEnqueueFillImage(queue(), image, colour, Triple{0, 1, 0}.data(), Triple{2, 2, 1}.data(), NO_EVENTS));
  EXPECT_EQ(buffer.read(), (Bytes{0, 1, 2, 3, 99, 99, 6, 7, 99, 99, 10, 11}));
  desc.image_height = 4;
  EXPECT_EQ(refusal(clCreateImage, context(), 0, &grey, &desc, nullptr), CL_INVALID_IMAGE_SIZE);
}

TEST(Image, VolumeMadeFromABufferNeedsTheSizeThatIsReported) {
  const auto requirement =
      reinterpret_cast<decltype(&clGetImageRequirementsInfoEXT)>(clGetExtensionFunctionAddressForPlatform(
          device_info<cl_platform_id>(CL_DEVICE_PLATFORM), "clGetImageRequirementsInfoEXT"));
  cl_image_desc desc{CL_MEM_OBJECT_IMAGE3D, 2, 2, 3, 0, 4, 12};
  EXPECT_EQ(info<size_t>(requirement, context(), nullptr, 0, &grey, &desc, CL_IMAGE_REQUIREMENTS_SIZE_EXT), 36);
  const Buffer<unsigned char> buffer(counting(36)), too_small(counting(35));
  desc.buffer = too_small;
  EXPECT_EQ(refusal(clCreateImage, context(), 0, &grey, &desc, nullptr), CL_INVALID_IMAGE_SIZE);
  desc.buffer = buffer;
  const Memory image = new_image(grey, desc);
  const Buffer<cl_uint> found(1);
  Kernel(
      "kernel void pick(read_only image3d_t image, global uint* out) { *out = read_imageui(image, (int4)(1, 1, 2, "
      "0)).x; }")
      .run({{1}}, image, found);
  EXPECT_EQ(found.read()[0], 1 + 4 + 2 * 12);
}

TEST(Image, MapGivesThePitchesOfItsBytes) {
  Bytes bytes = counting(24);
  const Memory image = new_image(grey, {CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 3, 0, 2}, CL_MEM_COPY_HOST_PTR, bytes.data());
  size_t row = 0;
  size_t slice = 0;
  auto* mapped =
      static_cast<unsigned char*>(clEnqueueMapImage(queue(), image, CL_TRUE, CL_MAP_READ, Triple{1, 1, 0}.data(),
                                                    Triple{2, 2, 2}.data(), &row, &slice, NO_EVENTS, nullptr));
  ASSERT_NE(mapped, nullptr);
  EXPECT_EQ(mapped[1 + row + slice], 22);
  check(clEnqueueUnmapMemObject(queue(), image, mapped, NO_EVENTS));
}

TEST(Image, BadDescriptionsAndRegionsAreRefused) {
  const auto refusal_of = [](cl_image_format format, cl_image_desc desc) {
    return refusal(clCreateImage, context(), 0, &format, &desc, nullptr);
  };
  EXPECT_EQ(refusal_of({CL_BGRA, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 1, 1}), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(refusal_of({CL_DEPTH, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE1D, 1}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(refusal_of(grey, {CL_MEM_OBJECT_BUFFER, 1}), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(refusal_of(grey, {CL_MEM_OBJECT_IMAGE2D, 1, SIZE_MAX}), CL_INVALID_IMAGE_SIZE);
  const Memory image = new_image(grey, {CL_MEM_OBJECT_IMAGE2D, 4, 4});
  EXPECT_THROW(read_image(image, {3, 0, 0}, {2, 1, 1}), std::runtime_error);
  EXPECT_THROW(read_image(image, {0, 0, 1}, {1, 1, 1}), std::runtime_error);
  EXPECT_EQ(clEnqueueCopyImage(queue(), image, image, corner.data(), Triple{1, 1, 0}.data(), Triple{2, 2, 1}.data(),
                               NO_EVENTS),
            CL_MEM_COPY_OVERLAP);
}

TEST(Sampler, HasTheSpecificationsDefaultsAndRefusesBadModes) {
  const auto sampler = create(clCreateSamplerWithProperties, context(), nullptr);
  EXPECT_EQ(info<cl_bool>(clGetSamplerInfo, sampler.get(), CL_SAMPLER_NORMALIZED_COORDS), cl_bool{CL_TRUE});
  EXPECT_EQ(info<cl_uint>(clGetSamplerInfo, sampler.get(), CL_SAMPLER_ADDRESSING_MODE), cl_uint{CL_ADDRESS_CLAMP});
  EXPECT_EQ(refusal(clCreateSampler, context(), CL_TRUE, CL_FILTER_LINEAR, CL_FILTER_LINEAR), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace weft::test

#include <CL/cl_half.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include "support/opencl.h"

namespace weft::test {
namespace {

enum class Number { unorm, snorm, real, sint, uint };

struct ChannelType {
  Number number;
  std::vector<std::pair<int, int>> fields;  // Each channel's first bit and width.
};

ChannelType plain(Number number, int bits) {
  return {number, {{0, bits}, {bits, bits}, {2 * bits, bits}, {3 * bits, bits}}};
}

const std::map<cl_channel_type, ChannelType> channel_types{
    {CL_UNORM_INT8, plain(Number::unorm, 8)},
    {CL_UNORM_INT16, plain(Number::unorm, 16)},
    {CL_SNORM_INT8, plain(Number::snorm, 8)},
    {CL_SNORM_INT16, plain(Number::snorm, 16)},
    {CL_SIGNED_INT8, plain(Number::sint, 8)},
    {CL_SIGNED_INT16, plain(Number::sint, 16)},
    {CL_SIGNED_INT32, plain(Number::sint, 32)},
    {CL_UNSIGNED_INT8, plain(Number::uint, 8)},
    {CL_UNSIGNED_INT16, plain(Number::uint, 16)},
    {CL_UNSIGNED_INT32, plain(Number::uint, 32)},
    {CL_HALF_FLOAT, plain(Number::real, 16)},
    {CL_FLOAT, plain(Number::real, 32)},
    {CL_UNORM_SHORT_565, {Number::unorm, {{11, 5}, {5, 6}, {0, 5}}}},
    {CL_UNORM_SHORT_555, {Number::unorm, {{10, 5}, {5, 5}, {0, 5}}}},
    {CL_UNORM_INT_101010, {Number::unorm, {{20, 10}, {10, 10}, {0, 10}}}},
    {CL_UNORM_INT_101010_2, {Number::unorm, {{22, 10}, {12, 10}, {2, 10}, {0, 2}}}}};

/// For red, green, blue and alpha: the stored channel that gives it, or `-` for the default.
const std::map<cl_channel_order, std::string> orders{
    {CL_R, "0---"},     {CL_A, "---0"},         {CL_RG, "01--"},        {CL_RA, "0--1"},   {CL_RGB, "012-"},
    {CL_RGBA, "0123"},  {CL_BGRA, "2103"},      {CL_ARGB, "1230"},      {CL_ABGR, "3210"}, {CL_sRGBA, "0123"},
    {CL_sBGRA, "2103"}, {CL_INTENSITY, "0000"}, {CL_LUMINANCE, "000-"}, {CL_DEPTH, "0---"}};

constexpr size_t width = 256;

/// A row of pixels, and the specification's reading of them.
class Row {
 public:
  explicit Row(const cl_image_format& format)
      : type_(channel_types.at(format.image_channel_data_type)),
        order_(orders.at(format.image_channel_order)),
        srgb_(format.image_channel_order == CL_sRGBA || format.image_channel_order == CL_sBGRA) {
    const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = 1};
    image = create(clCreateImage, context(), 0, &format, &shape, nullptr);
    pixel_bytes_ = info<size_t>(clGetImageInfo, image.get(), CL_IMAGE_ELEMENT_SIZE);
    bytes.resize(width * pixel_bytes_ + sizeof(uint64_t));
  }

  void upload() const {
    check(clEnqueueWriteImage(queue(), image, CL_TRUE, origin_, region_, 0, 0, bytes.data(), 0, nullptr, nullptr));
  }
  void download() {
    check(clEnqueueReadImage(queue(), image, CL_TRUE, origin_, region_, 0, 0, bytes.data(), 0, nullptr, nullptr));
  }

  Number number() const { return type_.number; }
  bool stores(size_t component) const {
    return order_.find(order_[component]) == component && order_[component] != '-';
  }
  bool is_srgb(size_t component) const { return srgb_ && component < 3; }

  /// The largest integer that the component's channel holds.
  double highest(size_t component) const {
    const bool is_signed = number() == Number::snorm || number() == Number::sint;
    return std::exp2(field(component).second - (is_signed ? 1 : 0)) - 1;
  }

  /// The channel's value, before any normalising.
  double stored(size_t x, size_t component) const {
    const auto [first, bits] = field(component);
    uint64_t word = 0;
    std::memcpy(&word, &bytes[x * pixel_bytes_ + first / 8], sizeof word);
    word <<= 64 - bits - first % 8;
    if (number() == Number::snorm || number() == Number::sint)
      return static_cast<double>(static_cast<int64_t>(word) >> (64 - bits));
    word >>= 64 - bits;
    if (number() != Number::real) return static_cast<double>(word);
    return bits == 16 ? cl_half_to_float(word) : std::bit_cast<float>(static_cast<uint32_t>(word));
  }

  double colour(size_t x, size_t component) const {
    if (order_[component] == '-') return component == 3 ? 1 : 0;
    if (number() != Number::unorm && number() != Number::snorm) return stored(x, component);
    const double value = std::max(stored(x, component) / highest(component), -1.0);
    if (!is_srgb(component)) return value;
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  }

  Owned<cl_mem> image;
  std::vector<uint8_t> bytes;

 private:
  std::pair<int, int> field(size_t component) const { return type_.fields[order_[component] - '0']; }

  static constexpr size_t origin_[] = {0, 0, 0};
  static constexpr size_t region_[] = {width, 1, 1};
  ChannelType type_;
  std::string order_;
  bool srgb_;
  size_t pixel_bytes_ = 0;
};

/// Orders and types are handled apart, so the device's formats are thinned to each order once and each type as RGBA.
std::vector<cl_image_format> formats_to_try() {
  cl_uint count = 0;
  std::vector<cl_image_format> all(1000);
  check(
      clGetSupportedImageFormats(context(), CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, all.size(), all.data(), &count));
  all.resize(count);
  std::map<cl_channel_order, int> seen;
  std::erase_if(all, [&](const cl_image_format& format) {
    const cl_channel_order order = format.image_channel_order;
    return order == CL_DEPTH || (order != CL_RGBA && order != CL_RGB && seen[order]++ % 5 != 0);
  });
  return all;
}

/// Reads into, or writes from, doubles, which hold every channel's values.
Kernel kernel_for(Number number, const std::string& name) {
  static const Owned program = build(R"(
    #define BOTH(suffix, T) \
      kernel void read##suffix(read_only image2d_t image, global double4* out) { \
        out[get_global_id(0)] = convert_double4(read_image##suffix(image, (int2)(get_global_id(0), 0))); \
      } \
      kernel void write##suffix(write_only image2d_t image, global double4* in) { \
        write_image##suffix(image, (int2)(get_global_id(0), 0), convert_##T(in[get_global_id(0)])); \
      }
    BOTH(f, float4) BOTH(i, int4) BOTH(ui, uint4))");
  return {program, name + (number == Number::sint ? "i" : number == Number::uint ? "ui" : "f")};
}

std::string describe(const cl_image_format& format) {
  return (testing::Message() << std::hex << "order " << format.image_channel_order << ", type "
                             << format.image_channel_data_type)
      .GetString();
}

TEST(ImageFormat, ReadsGiveTheSpecifiedColours) {
  std::mt19937 random(1);
  const std::vector<cl_image_format> formats = formats_to_try();
  ASSERT_GE(formats.size(), 12);
  for (const cl_image_format& format : formats) {
    Row row(format);
    std::ranges::generate(row.bytes, random);
    std::fill_n(row.bytes.begin(), 16, 0xff);
    row.upload();
    const Buffer<double> out(4 * width);
    kernel_for(row.number(), "read").run({.global = {width}}, row.image, out);
    const std::vector<double> colours = out.read();
    for (size_t i = 0; i < colours.size(); ++i) {
      const double expected = row.colour(i / 4, i % 4);
      const bool scaled = row.number() == Number::unorm || row.number() == Number::snorm;
      const double error = !scaled || std::abs(expected) == 1 ? 0 : row.is_srgb(i % 4) ? 3e-6 : 1.8e-7;
      ASSERT_THAT(colours[i], testing::NanSensitiveDoubleNear(expected, error == 0 ? 0 : error * std::abs(expected)))
          << describe(format) << ", component " << i;
    }
  }
}

/// What the specification has a channel hold after a write, before it is rounded to an integer.
double converted(const Row& row, size_t component, double value, bool is_half) {
  const double highest = row.highest(component);
  switch (row.number()) {
    case Number::real: return is_half ? cl_half_to_float(cl_half_from_double(value, CL_HALF_RTE)) : value;
    case Number::sint: return std::clamp(value, -highest - 1, highest);
    case Number::uint: return std::min(value, highest);
    case Number::snorm: return std::isnan(value) ? 0 : std::clamp(value * highest, -highest - 1, highest);
    default: value = std::isnan(value) ? 0 : std::clamp(value, 0.0, 1.0);
  }
  if (row.is_srgb(component)) value = value < 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
  return value * highest;
}

TEST(ImageFormat, WritesRoundAndSaturate) {
  std::mt19937 random(2);
  for (const cl_image_format& format : formats_to_try()) {
    Row row(format);
    const bool is_integer = row.number() == Number::sint || row.number() == Number::uint;
    std::vector<double> values(4 * width);
    for (double& value : values) {
      const uint32_t bits = random();
      value = std::uniform_real_distribution(-1.2F, 1.2F)(random);
      if (row.number() == Number::sint) value = static_cast<int32_t>(bits) >> (bits % 32);
      if (row.number() == Number::uint) value = bits >> (bits % 32);
    }
    for (size_t i = 0; i < 12 && !is_integer; ++i) values[i] = std::array{NAN, INFINITY, -INFINITY}[i / 4];
    kernel_for(row.number(), "write").run({.global = {width}}, row.image, Buffer(values));
    row.download();
    for (size_t i = 0; i < values.size(); ++i) {
      if (!row.stores(i % 4)) continue;
      const double expected = converted(row, i % 4, values[i], format.image_channel_data_type == CL_HALF_FLOAT);
      const double error = is_integer || row.number() == Number::real ? 0 : 0.51;
      ASSERT_THAT(row.stored(i / 4, i % 4), testing::NanSensitiveDoubleNear(expected, error))
          << describe(format) << ", writing " << values[i];
    }
  }
}

}  // namespace
}  // namespace weft::test

#include "runtime/image_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

namespace weft {
namespace {

enum class Encoding : uint8_t { unorm, snorm, unsigned_integer, signed_integer, floating, packed };

struct ChannelType {
  cl_channel_type name;
  unsigned bytes;  // Of a channel, or of a whole packed pixel.
  Encoding encoding;
  std::array<unsigned, 4> packed_bits{};  // Of red, green, blue and alpha, from the high end.
};

constexpr ChannelType channel_types[] = {
    {CL_UNORM_INT8, 1, Encoding::unorm},
    {CL_UNORM_INT16, 2, Encoding::unorm},
    {CL_SNORM_INT8, 1, Encoding::snorm},
    {CL_SNORM_INT16, 2, Encoding::snorm},
    {CL_UNSIGNED_INT8, 1, Encoding::unsigned_integer},
    {CL_UNSIGNED_INT16, 2, Encoding::unsigned_integer},
    {CL_UNSIGNED_INT32, 4, Encoding::unsigned_integer},
    {CL_SIGNED_INT8, 1, Encoding::signed_integer},
    {CL_SIGNED_INT16, 2, Encoding::signed_integer},
    {CL_SIGNED_INT32, 4, Encoding::signed_integer},
    {CL_HALF_FLOAT, 2, Encoding::floating},
    {CL_FLOAT, 4, Encoding::floating},
    {CL_UNORM_SHORT_565, 2, Encoding::packed, {5, 6, 5, 0}},
    {CL_UNORM_SHORT_555, 2, Encoding::packed, {5, 5, 5, 0}},
    {CL_UNORM_INT_101010, 4, Encoding::packed, {10, 10, 10, 0}},
    {CL_UNORM_INT_101010_2, 4, Encoding::packed, {10, 10, 10, 2}},
};

/// The channel types that an order goes with.
enum class Types : uint8_t { plain, fractional, bytes, unorm8, depth, packed };

struct ChannelOrder {
  cl_channel_order name;
  std::string_view channels;  // In memory.
  Types types;
  bool supported;
};

constexpr ChannelOrder channel_orders[] = {
    {CL_R, "r", Types::plain, true},
    {CL_RG, "rg", Types::plain, true},
    {CL_RGBA, "rgba", Types::plain, true},
    {CL_BGRA, "bgra", Types::bytes, true},
    {CL_sRGBA, "rgba", Types::unorm8, true},
    {CL_DEPTH, "r", Types::depth, true},
    {CL_A, "a", Types::plain, true},
    {CL_RA, "ra", Types::plain, true},
    {CL_ARGB, "argb", Types::bytes, true},
    {CL_ABGR, "abgr", Types::bytes, true},
    {CL_INTENSITY, "r", Types::fractional, true},
    {CL_LUMINANCE, "r", Types::fractional, true},
    {CL_sBGRA, "bgra", Types::unorm8, true},
    {CL_sRGB, "rgb", Types::unorm8, false},
    {CL_sRGBx, "rgba", Types::unorm8, false},
    {CL_Rx, "ra", Types::plain, false},
    {CL_RGx, "rga", Types::plain, false},
    {CL_RGB, "rgb", Types::packed, true},
    {CL_RGBx, "rgb", Types::packed, false},
};

template <class Row, size_t count>
const Row* row_named(const Row (&table)[count], cl_uint name) {
  const Row* row = std::ranges::find(table, name, &Row::name);
  return row == std::end(table) ? nullptr : row;
}

bool go_together(const ChannelOrder& order, const ChannelType& type) {
  if (type.name == CL_UNORM_INT_101010_2) return order.name == CL_RGBA;
  if (type.encoding == Encoding::packed) return order.types == Types::packed;
  switch (order.types) {
    case Types::plain: return true;
    case Types::fractional:
      return type.encoding != Encoding::unsigned_integer && type.encoding != Encoding::signed_integer;
    case Types::bytes: return type.bytes == 1;
    case Types::unorm8: return type.name == CL_UNORM_INT8;
    case Types::depth: return type.name == CL_UNORM_INT16 || type.name == CL_FLOAT;
    default: return false;
  }
}

bool is_srgb(cl_channel_order order) { return order == CL_sRGBA || order == CL_sBGRA; }

/// Clamps, with NaN as 0.
float saturate(float value, float least) { return std::isnan(value) ? 0 : std::clamp(value, least, 1.0F); }

float to_srgb(float linear) {
  const double value = saturate(linear, 0);
  return static_cast<float>(value <= 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055);
}

/// The channel's bits, in the low bytes of the result.
int64_t encode_channel(const ChannelType& type, uint32_t word) {
  const auto value = std::bit_cast<float>(word);
  const int64_t largest = (int64_t{1} << (8 * type.bytes)) - 1;
  const int64_t largest_signed = largest / 2;
  switch (type.encoding) {
    case Encoding::unorm: return std::lrint(saturate(value, 0) * static_cast<float>(largest));
    case Encoding::snorm:
      return std::max<int64_t>(std::lrint(saturate(value, -2) * static_cast<float>(largest_signed)),
                               -largest_signed - 1);
    case Encoding::unsigned_integer: return std::min<int64_t>(word, largest);
    case Encoding::signed_integer:
      return std::clamp<int64_t>(static_cast<int32_t>(word), -largest_signed - 1, largest_signed);
    default: return type.bytes == 2 ? cl_half_from_float(value, CL_HALF_RTE) : word;
  }
}

uint32_t encode_packed(const ChannelType& type, const void* colour) {
  std::array<float, 4> components{};
  std::memcpy(components.data(), colour, sizeof components);
  uint32_t pixel = 0;
  for (size_t i = 0; i < components.size(); ++i) {
    const unsigned bits = type.packed_bits[i];
    pixel = pixel << bits | std::lrint(saturate(components[i], 0) * static_cast<float>((1U << bits) - 1));
  }
  return pixel;
}

}  // namespace

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

size_t pixel_bytes(const cl_image_format& format) {
  const ChannelOrder* order = row_named(channel_orders, format.image_channel_order);
  const ChannelType* type = row_named(channel_types, format.image_channel_data_type);
  if (order == nullptr || type == nullptr || !go_together(*order, *type)) return 0;
  return type->encoding == Encoding::packed ? type->bytes : type->bytes * order->channels.size();
}

std::vector<cl_image_format> supported_formats(cl_mem_object_type type) {
  const bool takes_depth = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : channel_orders) {
    if (!order.supported || (order.name == CL_DEPTH && !takes_depth)) continue;
    for (const ChannelType& channel : channel_types) {
      if (go_together(order, channel)) formats.push_back({order.name, channel.name});
    }
  }
  return formats;
}

std::array<std::byte, 16> encode_pixel(const cl_image_format& format, const void* colour) {
  const ChannelOrder& order = *row_named(channel_orders, format.image_channel_order);
  const ChannelType& type = *row_named(channel_types, format.image_channel_data_type);
  if (type.encoding == Encoding::packed) {
    return std::bit_cast<std::array<std::byte, 16>>(std::array<uint32_t, 4>{encode_packed(type, colour)});
  }
  std::array<std::byte, 16> pixel{};
  for (size_t i = 0; i < order.channels.size(); ++i) {
    const size_t component = std::string_view("rgba").find(order.channels[i]);
    uint32_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(colour) + sizeof word * component, sizeof word);
    if (is_srgb(order.name) && component < 3) word = std::bit_cast<uint32_t>(to_srgb(std::bit_cast<float>(word)));
    const int64_t bits = encode_channel(type, word);
    std::memcpy(&pixel[i * type.bytes], &bits, type.bytes);
  }
  return pixel;
}

}  // namespace weft

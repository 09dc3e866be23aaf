// Work-groups that load a tile and its halo together, in the ways that kernels share that work out.

#include <algorithm>
#include <functional>

#include "kernels/plans.h"

namespace weft {
namespace {

constexpr int width = 83, height = 61, side = 8, tile_side = side + 2;

/// Each work-item sums the tile with weights of its own, so that every element shows in every result.
constexpr const char* source = R"(
#define T 10
int mirror(int i, int n) { i = abs(i); return i >= n ? 2 * n - 2 - i : i; }

kernel void run(global const uchar* in, global uint* out, int width, int height) {
  local ELEMENT tile[T][T];
  const int lx = get_local_id(0), ly = get_local_id(1), lid = lx + ly * get_local_size(0);
  const int size = get_local_size(0) * get_local_size(1);
  const int left = get_group_id(0) * 8 - 1, top = get_group_id(1) * 8 - 1;
  SHARE {
    const int x = left + i % T, y = top + i / T;
    tile[i / T][i % T] = VALUE;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint sum = 0;
  for (int i = 0; i < T * T; ++i) sum = sum * 3 + (uint)PICK(tile[i / T][i % T]) * (lid + 1);
  out[get_global_id(1) * width + get_global_id(0)] = sum;
})";

cl_uchar pixel(int x, int y, int channel = 0, int channels = 1) {
  return ((y * width + x) * channels + channel) * 2654435761U >> 24;
}

cl_uchar clamped(int x, int y) { return pixel(std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1)); }

class LocalFill : public UnderEachPlan {
 protected:
  struct Fill {
    std::string value;
    std::string element = "uchar";
    std::string share = "for (int i = lid; i < T * T; i += size)";
    std::string pick = "(e)";
  };

  /// The range is first a whole number of groups, and then the picture itself, which is not.
  static void expect_tiles(const Fill& fill, const std::function<cl_uint(int x, int y)>& element) {
    const test::Kernel run = kernel("#define VALUE " + fill.value + "\n#define ELEMENT " + fill.element +
                                        "\n#define SHARE " + fill.share + "\n#define PICK(e) " + fill.pick + source,
                                    "-cl-std=CL3.0");
    std::vector<cl_uchar> pixels(size_t{3} * width * height);
    for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = pixel(static_cast<int>(i), 0);
    const test::Buffer<cl_uchar> in(pixels);
    for (const auto& [columns, rows] : {std::pair(width / side * side, height / side * side), {width, height}}) {
      std::vector<cl_uint> wanted(size_t{width} * height);
      for (int at = 0; at < columns * rows; ++at) {
        const int x = at % columns, y = at / columns, left = x / side * side, top = y / side * side;
        const int lid = x - left + (y - top) * std::min(side, columns - left);
        cl_uint& sum = wanted[y * width + x];
        for (int i = 0; i < tile_side * tile_side; ++i)
          sum = sum * 3 + element(left - 1 + i % tile_side, top - 1 + i / tile_side) * (lid + 1);
      }
      const test::Buffer<cl_uint> out(wanted.size());
      run.run({.global = {static_cast<size_t>(columns), static_cast<size_t>(rows)}, .local = {side, side}}, in, out,
              width, height);
      EXPECT_EQ(out.read(), wanted) << columns << " x " << rows;
    }
  }

  static constexpr const char* clamped_pixel = "in[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)]";
};

TEST_P(LocalFill, ClampedHalo) { expect_tiles({clamped_pixel}, clamped); }

TEST_P(LocalFill, SharedOutByColumns) {
  expect_tiles({.value = clamped_pixel,
                .share = "for (int j = lx * get_local_size(1) + ly, i; i = j % T * T + j / T, j < T * T; j += size)"},
               clamped);
}

TEST_P(LocalFill, MirroredHaloConvertedAndScaled) {
  const auto mirror = [](int i, int n) { return std::abs(i) >= n ? 2 * n - 2 - i : std::abs(i); };
  expect_tiles({"in[mirror(y, height) * width + mirror(x, width)] * 2.5f", "float"},
               [&](int x, int y) { return pixel(mirror(x, width), mirror(y, height)) * 5 / 2; });
}

TEST_P(LocalFill, ConstantOutsideByUnsignedTests) {
  expect_tiles({"(uint)x < width && (uint)y < height ? (char)in[y * width + x] : 7", "short"}, [](int x, int y) {
    return x >= 0 && x < width && y >= 0 && y < height ? static_cast<int8_t>(pixel(x, y)) : 7;
  });
}

TEST_P(LocalFill, ReversedAndHalvedIndices) {
  expect_tiles({"in[clamp(y, 0, height - 1) * width + clamp(width - 1 - ((x + 8) >> 1), 0, width - 1)]"},
               [](int x, int y) { return clamped(width - 1 - (x + 8) / 2, y); });
}

TEST_P(LocalFill, ThreeChannelsIntoPaddedVectors) {
  expect_tiles({.value = "vload3(clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1), in)",
                .element = "uchar3",
                .pick = "(e.x + 2 * e.y + 5 * e.z)"},
               [](int x, int y) {
                 const auto channel = [&](int c) {
                   return pixel(std::clamp(x, 0, width - 1), std::clamp(y, 0, height - 1), c, 3);
                 };
                 return channel(0) + 2 * channel(1) + 5 * channel(2);
               });
}

INSTANTIATE_FOR_EACH_PLAN(LocalFill);

}  // namespace
}  // namespace weft

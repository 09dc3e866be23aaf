#include "devices/cuda/regions.h"

#include <algorithm>
#include <cstring>

namespace weft::cuda {
namespace {

using compiler::Size3;

constexpr uint64_t most_pitch = 0x7fffffff;
/// How much of a long pattern is written word by word, before it is doubled by copying.
constexpr uint64_t seed_bytes = 1 << 20;

Rows moved(Rows rows, uint64_t bytes) {
  rows.address += bytes;
  return rows;
}

RegionCopy::Side side_of(const Rows& rows, const Size3& region) {
  return {.address = rows.address,
          .pitch = rows.row_pitch,
          .height = region[2] == 1 ? region[1] : rows.slice_pitch / rows.row_pitch};
}

template <class Word>
Word word_at(std::span<const std::byte> pattern, size_t offset = 0) {
  Word word = 0;
  std::memcpy(&word, &pattern[offset], sizeof word);
  return word;
}

/// Copies what is filled so far along one dimension of the region, until all is.
void double_along(StreamHandle stream, const Rows& rows, Size3 filled, unsigned dimension, uint64_t end) {
  const uint64_t step = Size3{1, rows.row_pitch, rows.slice_pitch}[dimension];
  for (uint64_t done = filled[dimension]; done < end; done *= 2) {
    filled[dimension] = std::min(done, end - done);
    start_copy(stream, moved(rows, done * step), rows, filled);
  }
}

void fill_run(StreamHandle stream, uint64_t address, std::span<const std::byte> pattern, uint64_t size) {
  const Driver& api = driver();
  while (pattern.size() > 1 &&
         std::ranges::equal(pattern.first(pattern.size() / 2), pattern.last(pattern.size() / 2))) {
    pattern = pattern.first(pattern.size() / 2);
  }
  switch (pattern.size()) {
    case 1: return check(api.set_8(address, word_at<uint8_t>(pattern), size, stream), "filling");
    case 2: return check(api.set_16(address, word_at<uint16_t>(pattern), size / 2, stream), "filling");
    case 4: return check(api.set_32(address, word_at<uint32_t>(pattern), size / 4, stream), "filling");
    default: break;
  }
  const uint64_t seed = std::min(size, seed_bytes);
  for (size_t at = 0; at < pattern.size(); at += 4) {
    check(
        api.set_columns(address + at, pattern.size(), word_at<uint32_t>(pattern, at), 1, seed / pattern.size(), stream),
        "filling");
  }
  double_along(stream, {address}, {seed, 1, 1}, 0, size);
}

}  // namespace

bool is_contiguous(const Rows& rows, const Size3& region) {
  return (region[1] == 1 || rows.row_pitch == region[0]) &&
         (region[2] == 1 || rows.slice_pitch == region[0] * region[1]);
}

void start_copy(StreamHandle stream, const Rows& to, const Rows& from, const Size3& region) {
  const auto [bytes, rows, slices] = region;
  if (is_contiguous(to, region) && is_contiguous(from, region)) {
    return check(driver().copy(to.address, from.address, bytes * rows * slices, stream), "copying");
  }
  if (rows == 1)
    return start_copy(stream, {to.address, to.slice_pitch}, {from.address, from.slice_pitch}, {bytes, slices, 1});
  const bool pitches_fit = std::max(to.row_pitch, from.row_pitch) <= most_pitch;
  if (pitches_fit && (slices == 1 || (to.slice_pitch % to.row_pitch == 0 && from.slice_pitch % from.row_pitch == 0))) {
    const RegionCopy copy{side_of(from, region), side_of(to, region), region};
    return check(driver().copy_region(&copy, stream), "copying");
  }
  for (uint64_t z = 0; slices > 1 && z < slices; ++z) {
    start_copy(stream, moved(to, z * to.slice_pitch), moved(from, z * from.slice_pitch), {bytes, rows, 1});
  }
  for (uint64_t y = 0; slices == 1 && y < rows; ++y) {
    start_copy(stream, moved(to, y * to.row_pitch), moved(from, y * from.row_pitch), {bytes, 1, 1});
  }
}

void start_fill(StreamHandle stream, const Rows& to, std::span<const std::byte> pattern, const Size3& region) {
  if (is_contiguous(to, region)) return fill_run(stream, to.address, pattern, compiler::volume(region));
  fill_run(stream, to.address, pattern, region[0]);
  double_along(stream, to, {region[0], 1, 1}, 1, region[1]);
  double_along(stream, to, {region[0], region[1], 1}, 2, region[2]);
}

}  // namespace weft::cuda

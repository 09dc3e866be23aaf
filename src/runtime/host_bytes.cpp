#include "runtime/host_bytes.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "runtime/host.h"
#include "runtime/memory.h"
#include "runtime/range_set.h"
#include "runtime/workers.h"

namespace weft {
namespace {

using compiler::Size3;

constexpr uint64_t line = 64;
constexpr uint64_t longest_pattern = 128;
constexpr uint64_t shared_from = 512 << 10;  // Below this, one thread is done before another has joined.
constexpr uint64_t huge_page = 2 << 20;

/// Copies a line to an aligned place, around the caches where the processor can.
void stream_line(std::byte* to, const std::byte* from) {
#ifdef __x86_64__
#pragma GCC unroll 4
  for (uint64_t i = 0; i < line / sizeof(__m128i); ++i) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from) + i));
  }
#else
  std::memcpy(to, from, line);
#endif
}

/// Whether so many bytes would push themselves out of the cache before anyone read them.
bool exceeds_cache(uint64_t bytes) { return bytes > last_cache_bytes() / 2; }

/// Writes `size` bytes, of which byte `i` is at `source(i)`, with at least a line readable from there.
template <bool streaming, class Source>
void write_lines(std::byte* to, uint64_t size, Source source) {
  uint64_t done = std::min(size, -as_address(to) % line);
  std::memcpy(to, source(0), done);
  for (; done + line <= size; done += line) {
    if constexpr (streaming) {
      stream_line(to + done, source(done));
    } else {
      std::memcpy(to + done, source(done), line);
    }
  }
  std::memcpy(to + done, source(done), size - done);
}

/// Joins rows that follow one another without a gap on both sides.
Size3 merge_rows(Size3 region, Rows& first, Rows& second) {
  for (int pass = 0; pass < 2; ++pass) {
    if (region[1] != 1 && (first.row_pitch != region[0] || second.row_pitch != region[0])) break;
    region = {region[0] * region[1], region[2], 1};
    first.row_pitch = first.slice_pitch;
    second.row_pitch = second.slice_pitch;
  }
  return region;
}

std::byte* at(const Rows& rows, uint64_t x, uint64_t y, uint64_t z) {
  return as_pointer(rows.address + x + y * rows.row_pitch + z * rows.slice_pitch);
}

/// Calls `run(x, y, z, size)` on parts of rows that together make the region. Each `x` is a multiple of any pattern.
template <class Run>
void for_each_run(const Size3& region, unsigned threads, Run run) {
  const uint64_t rows = region[1] * region[2];
  const auto run_rows = [&](uint64_t first, uint64_t end, uint64_t x, uint64_t size) {
    uint64_t y = first % region[1];
    uint64_t z = first / region[1];
    for (uint64_t row = first; row < end; ++row) {
      run(x, y, z, size);
      if (++y == region[1]) y = 0, ++z;
    }
  };
  if (compiler::volume(region) < shared_from) return run_rows(0, rows, 0, region[0]);

  // Threads that fault in the same huge page each clear one, so pieces are that large where there are enough.
  const uint64_t piece =
      std::clamp(round_up(compiler::volume(region) / (4 * uint64_t{threads}), 4096), shared_from / 4, huge_page);
  const uint64_t pieces_in_row = (region[0] + piece - 1) / piece;
  const uint64_t rows_in_piece = std::max<uint64_t>(1, piece / region[0]);
  workers::for_each_piece((rows + rows_in_piece - 1) / rows_in_piece * pieces_in_row, threads, [&](size_t index) {
    const uint64_t first = index / pieces_in_row * rows_in_piece;
    const uint64_t x = index % pieces_in_row * piece;
    run_rows(first, std::min(rows, first + rows_in_piece), x, std::min(piece, region[0] - x));
    std::atomic_thread_fence(std::memory_order_seq_cst);  // Drains streaming stores.
  });
}

}  // namespace

bool rows_overlap(const Rows& first, const compiler::Size3& first_region, const Rows& second,
                  const compiler::Size3& second_region) {
  const auto row = [](const Rows& rows, const compiler::Size3& region, uint64_t index) {
    const uint64_t start = rows.address + (index % region[1] * rows.row_pitch) + (index / region[1] * rows.slice_pitch);
    return ByteRange{start, start + region[0]};
  };
  const uint64_t first_rows = first_region[1] * first_region[2], second_rows = second_region[1] * second_region[2];
  if (row(first, first_region, first_rows - 1).end <= second.address ||
      row(second, second_region, second_rows - 1).end <= first.address) {
    return false;
  }
  for (uint64_t i = 0, j = 0; i < first_rows && j < second_rows;) {
    const ByteRange ours = row(first, first_region, i), theirs = row(second, second_region, j);
    if (ours.overlaps(theirs)) return true;
    ++(ours.begin < theirs.begin ? i : j);
  }
  return false;
}

void copy_bytes(void* to, const void* from, uint64_t size) {
  copy_rows({as_address(to)}, {as_address(from)}, {size, 1, 1}, thread_limit());
}

void copy_rows(const Rows& to, const Rows& from, const Size3& region, unsigned threads) {
  if (compiler::volume(region) == 0) return;
  Rows target = to;
  Rows source = from;
  const Size3 merged = merge_rows(region, target, source);
  // An application may read a buffer into the very memory that it lent for it.
  if (target.address == source.address && merged[1] * merged[2] == 1) return;
  const bool streaming =
      merged[0] >= 16 * line && compiler::volume(merged) >= shared_from && exceeds_cache(2 * compiler::volume(merged));
  for_each_run(merged, threads, [&](uint64_t x, uint64_t y, uint64_t z, uint64_t size) {
    const std::byte* start = at(source, x, y, z);
    if (streaming) {
      write_lines<true>(at(target, x, y, z), size, [start](uint64_t i) { return start + i; });
    } else {
      std::memmove(at(target, x, y, z), start, size);
    }
  });
}

void fill_rows(const Rows& to, std::span<const std::byte> pattern, const Size3& region, unsigned threads) {
  if (compiler::volume(region) == 0) return;
  std::array<std::byte, 2 * longest_pattern> repeated;
  std::ranges::copy(pattern, repeated.begin());
  for (size_t size = pattern.size(); size < repeated.size(); size *= 2)
    std::memcpy(&repeated[size], repeated.data(), size);
  const bool uniform = std::memcmp(repeated.data(), &repeated[1], pattern.size()) == 0;
  const auto source = [&](uint64_t i) { return &repeated[i % longest_pattern]; };

  Rows target = to;
  const Size3 merged = [&] {
    Rows same = to;
    return merge_rows(region, target, same);
  }();
  const bool streaming =
      merged[0] >= 16 * line && compiler::volume(merged) >= shared_from && exceeds_cache(compiler::volume(merged));
  for_each_run(merged, threads, [&](uint64_t x, uint64_t y, uint64_t z, uint64_t size) {
    if (streaming) {
      write_lines<true>(at(target, x, y, z), size, source);
    } else if (uniform) {
      std::memset(at(target, x, y, z), static_cast<int>(repeated[0]), size);
    } else {
      write_lines<false>(at(target, x, y, z), size, source);
    }
  });
}

}  // namespace weft

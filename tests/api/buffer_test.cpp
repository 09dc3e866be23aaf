#include <cstring>
#include <set>

#include "calls.h"

namespace weft::test {
namespace {

using Triple = std::array<size_t, 3>;

Memory buffer_of(Bytes bytes) { return create_buffer(bytes.data(), bytes.size()); }

struct Side {
  Triple origin;
  size_t row_pitch, slice_pitch;

  size_t row(size_t y, size_t z) const {
    return origin[0] + (origin[1] + y) * row_pitch + (origin[2] + z) * slice_pitch;
  }
  size_t end(const Triple& region) const { return row(region[1] - 1, region[2] - 1) + region[0]; }
};

cl_int copy_rectangle(cl_mem from, cl_mem to, const Side& source, const Side& target, const Triple& region) {
  return clEnqueueCopyBufferRect(queue(), from, to, source.origin.data(), target.origin.data(), region.data(),
                                 source.row_pitch, source.slice_pitch, target.row_pitch, target.slice_pitch, NO_EVENTS);
}

TEST(Buffer, CopiesOfEverySizeClassAndAlignmentTouchOnlyTheirBytes) {
  const Bytes source = varied_bytes(20'000'100);
  const Memory from = buffer_of(source);
  for (const size_t size : {0, 1, 63, 4097, 600'001, 20'000'003}) {
    Bytes expected(size + 50, 9);
    const Memory to = buffer_of(expected);
    check(clEnqueueCopyBuffer(queue(), from, to, 3, 17, size, NO_EVENTS));
    std::memcpy(&expected[17], &source[3], size);
    EXPECT_TRUE(read_bytes(to) == expected) << size;
  }
}

TEST(Buffer, FillRepeatsEveryPatternSizeInPhase) {
  const Bytes pattern = varied_bytes(128);
  for (size_t unit = 1; unit <= 128; unit *= 2) {
    for (const size_t size : {unit, 700'032 + unit, unit == 32 ? 40'000'000 : unit * 7}) {
      Bytes expected(size + 2 * unit, 9);
      const Memory buffer = buffer_of(expected);
      check(clEnqueueFillBuffer(queue(), buffer, pattern.data(), unit, unit, size, NO_EVENTS));
      for (size_t at = unit; at <= size; at += unit) std::memcpy(expected.data() + at, pattern.data(), unit);
      EXPECT_TRUE(read_bytes(buffer) == expected) << unit << ' ' << size;
    }
  }
}

TEST(Buffer, RectangleCopiesMatchARowByRowCopy) {
  struct Case {
    Side from, to;
    Triple region;
  };
  for (const auto& [from, to, region] : std::vector<Case>{
           {{{1, 2, 1}, 20, 200}, {{3, 0, 2}, 11, 55}, {7, 5, 3}},
           {{{0, 0, 0}, 8, 32}, {{0, 0, 1}, 8, 40}, {8, 4, 3}},  // Whole rows, gaps between slices.
           {{{0, 0, 0}, 8, 16}, {{0, 0, 0}, 8, 8}, {8, 1, 5}},   // One row in a slice.
           {{{5, 1, 0}, 1000, 900'000}, {{0, 0, 0}, 901, 901 * 801}, {900, 800, 2}},  // Many rows to a thread.
           {{{1, 0, 0}, 800'000, 2'400'000}, {{2, 0, 0}, 700'003, 2'100'009}, {700'001, 3, 1}}}) {
    const Bytes source = varied_bytes(from.end(region));
    Bytes expected(to.end(region), 9);
    const Memory target = buffer_of(expected);
    check(copy_rectangle(buffer_of(source), target, from, to, region));
    for (size_t z = 0; z < region[2]; ++z) {
      for (size_t y = 0; y < region[1]; ++y) std::memcpy(&expected[to.row(y, z)], &source[from.row(y, z)], region[0]);
    }
    EXPECT_TRUE(read_bytes(target) == expected) << region[0];
  }
}

TEST(Buffer, OverlapIsJudgedByBytesAlsoAcrossSubBuffers) {
  const Memory whole = new_buffer(1024);
  EXPECT_EQ(copy_rectangle(whole, whole, {{0, 0, 0}, 16, 64}, {{8, 0, 0}, 16, 64}, {8, 4, 2}), CL_SUCCESS);
  EXPECT_EQ(copy_rectangle(whole, whole, {{0, 0, 0}, 16, 64}, {{7, 3, 0}, 16, 64}, {8, 4, 1}), CL_MEM_COPY_OVERLAP);
  const Memory low = new_sub_buffer(whole, 0, 512);
  const Memory high = new_sub_buffer(whole, 256, 512);
  EXPECT_EQ(clEnqueueCopyBuffer(queue(), low, high, 0, 0, 256, NO_EVENTS), CL_SUCCESS);
  EXPECT_EQ(clEnqueueCopyBuffer(queue(), low, high, 0, 0, 257, NO_EVENTS), CL_MEM_COPY_OVERLAP);
}

TEST(Buffer, RangesThatWrapAroundAreRefused) {
  const Memory buffer = new_buffer(256);
  char data[256];
  EXPECT_EQ(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, SIZE_MAX, 2, data, NO_EVENTS), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 1, 256, data, NO_EVENTS), CL_INVALID_VALUE);
  const size_t huge = size_t{1} << 62;
  EXPECT_EQ(copy_rectangle(buffer, new_buffer(256), {{0, 4, 0}, huge, huge}, {{}, 1, 1}, {1, 1, 1}), CL_INVALID_VALUE);
  const cl_buffer_region region{128, SIZE_MAX};
  EXPECT_EQ(refusal(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), CL_INVALID_VALUE);
}

TEST(Buffer, BadFlagsAndSizesAreRefused) {
  char data[8];
  EXPECT_EQ(refusal(clCreateBuffer, context(), CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateBuffer, context(), CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 8, data), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateBuffer, context(), 0, 8, data), CL_INVALID_HOST_PTR);
  EXPECT_EQ(refusal(clCreateBuffer, context(), 0, SIZE_MAX, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(clEnqueueReadBuffer(queue(), new_buffer(8, CL_MEM_HOST_WRITE_ONLY), CL_TRUE, 0, 8, data, NO_EVENTS),
            CL_INVALID_OPERATION);
  EXPECT_EQ(clEnqueueFillBuffer(queue(), new_buffer(6), data, 3, 0, 6, NO_EVENTS), CL_INVALID_VALUE);
}

TEST(SubBuffer, InheritsFlagsAndKeepsItsParentAlive) {
  Bytes bytes = varied_bytes(512);
  Memory parent = new_buffer(512, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.data());
  const cl_buffer_region misaligned{4, 8};
  EXPECT_EQ(refusal(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &misaligned),
            CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_THROW(new_sub_buffer(parent, 0, 8, CL_MEM_READ_WRITE), std::runtime_error);
  const Memory part = new_sub_buffer(parent, 256, 10);
  parent = {};
  EXPECT_EQ(info<cl_mem_flags>(clGetMemObjectInfo, part.get(), CL_MEM_FLAGS), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
  EXPECT_EQ(read_bytes(part), Bytes(&bytes[256], &bytes[266]));
}

TEST(Map, OfALentBufferIsTheApplicationsOwnMemory) {
  std::vector<int> lent{1, 2, 3};
  const Memory buffer = new_buffer(3 * sizeof(int), CL_MEM_USE_HOST_PTR, lent.data());
  fill(queue(), buffer, 7, {}, 2);
  void* mapped = clEnqueueMapBuffer(queue(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 4, 8, NO_EVENTS, nullptr);
  ASSERT_EQ(mapped, &lent[1]);
  EXPECT_EQ(lent[1], 7);
  lent[2] = 8;
  EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, buffer.get(), CL_MEM_MAP_COUNT), 1U);
  check(clEnqueueUnmapMemObject(queue(), buffer, mapped, NO_EVENTS));
  EXPECT_EQ(clEnqueueUnmapMemObject(queue(), buffer, mapped, NO_EVENTS), CL_INVALID_VALUE);
  const Buffer<int> copy(3);
  check(clEnqueueCopyBuffer(queue(), buffer, copy, 0, 0, 3 * sizeof(int), NO_EVENTS));
  EXPECT_EQ(copy.read(), (std::vector{7, 7, 8}));
}

TEST(Map, ForWritingIsRefusedWhereItOverlapsAnotherAlsoThroughASubBuffer) {
  const Memory whole = new_buffer(1024);
  const auto map = [](cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    cl_int code = CL_SUCCESS;
    clEnqueueMapBuffer(queue(), buffer, CL_TRUE, flags, offset, size, NO_EVENTS, &code);
    return code;
  };
  void* first = clEnqueueMapBuffer(queue(), whole, CL_TRUE, CL_MAP_WRITE, 0, 257, NO_EVENTS, nullptr);
  EXPECT_EQ(map(whole, CL_MAP_WRITE_INVALIDATE_REGION, 256, 1), CL_INVALID_OPERATION);
  EXPECT_EQ(map(whole, CL_MAP_READ, 256, 1), CL_SUCCESS);
  {
    const Memory part = new_sub_buffer(whole, 256, 256);
    EXPECT_EQ(map(part, CL_MAP_WRITE, 0, 8), CL_INVALID_OPERATION);
    EXPECT_EQ(map(part, CL_MAP_WRITE, 1, 8), CL_SUCCESS);
    EXPECT_EQ(info<cl_uint>(clGetMemObjectInfo, part.get(), CL_MEM_MAP_COUNT), 1U);
    check(clEnqueueUnmapMemObject(queue(), whole, first, NO_EVENTS));
    EXPECT_EQ(map(whole, CL_MAP_WRITE, 0, 1024), CL_INVALID_OPERATION);
  }
  EXPECT_EQ(map(whole, CL_MAP_WRITE, 0, 1024), CL_SUCCESS) << "a mapping goes with its sub-buffer";
}

TEST(Map, ForWritingOfTilesSideBySideIsAllowed) {
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const Memory image = create(clCreateImage2D, context(), 0, &format, 16, 16, 0, nullptr);
  const auto map = [&](size_t x, size_t y, size_t width, size_t height) {
    const size_t origin[]{x, y, 0}, region[]{width, height, 1};
    size_t pitch = 0;
    cl_int code = CL_SUCCESS;
    clEnqueueMapImage(queue(), image, CL_TRUE, CL_MAP_WRITE, origin, region, &pitch, nullptr, NO_EVENTS, &code);
    return code;
  };
  EXPECT_EQ(map(0, 0, 8, 12), CL_SUCCESS);
  EXPECT_EQ(map(8, 2, 3, 14), CL_SUCCESS);
  EXPECT_EQ(map(7, 11, 1, 5), CL_INVALID_OPERATION);
  EXPECT_EQ(map(7, 12, 1, 4), CL_SUCCESS);
}

TEST(Buffer, GoesWhenItsLastCommandEndsAndNotBefore) {
  std::atomic<bool> gone = false;
  const Event gate = new_gate();
  {
    const Memory buffer = new_buffer(4);
    check(clSetMemObjectDestructorCallback(
        buffer, [](cl_mem, void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &gone));
    fill(queue(), buffer, 1, {gate});
  }
  EXPECT_FALSE(gone);
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue()));
  EXPECT_TRUE(wait_until([&] { return gone.load(); }));
}

TEST(Buffer, NeverShowsWhatAnotherContextLeft) {
  const auto other = new_context();
  const Queue others_queue = create(clCreateCommandQueue, other, device(), 0);
  for (const size_t size : {1000, 200'000, 3'000'000}) {
    fill(queue(), new_buffer(size), 0x5a5a5a5a, {}, size / sizeof(int));
    check(clFinish(queue()));
    const Bytes fresh = read_bytes(create(clCreateBuffer, other, 0, size, nullptr), others_queue);
    EXPECT_EQ(std::memchr(fresh.data(), 0x5a, size), nullptr) << size;
  }
}

TEST(Buffer, LargeOnesAreAlignedAndStartInDifferentCacheSets) {
  std::vector<Memory> buffers;
  std::set<uintptr_t> offsets;
  for (int i = 0; i < 4; ++i) {
    const Memory& buffer = buffers.emplace_back(new_buffer(4 << 20));
    void* mapped = clEnqueueMapBuffer(queue(), buffer, CL_TRUE, CL_MAP_READ, 0, 1, NO_EVENTS, nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(mapped) % 128, 0U);
    offsets.insert(reinterpret_cast<uintptr_t>(mapped) % 4096);
    check(clEnqueueUnmapMemObject(queue(), buffer, mapped, NO_EVENTS));
  }
  EXPECT_EQ(offsets.size(), 4U);
}

TEST(Pipe, ReportsItsSizesAndIsNotABuffer) {
  if (device_info<cl_bool>(CL_DEVICE_PIPE_SUPPORT) == CL_FALSE) GTEST_SKIP();
  const Memory pipe = create(clCreatePipe, context(), 0, 12, 100, nullptr);
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe.get(), CL_PIPE_PACKET_SIZE), 12U);
  EXPECT_EQ(info<cl_uint>(clGetPipeInfo, pipe.get(), CL_PIPE_MAX_PACKETS), 100U);
  EXPECT_EQ(clEnqueueCopyBuffer(queue(), pipe, new_buffer(4), 0, 0, 4, NO_EVENTS), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(refusal(clCreatePipe, context(), 0, 0, 1, nullptr), CL_INVALID_PIPE_SIZE);
}

}  // namespace
}  // namespace weft::test

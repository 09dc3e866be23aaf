// Loads from small tables, and at indices that drift along the lanes, as a scaled picture's do.

#include <sys/mman.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "kernels/plans.h"
#include "support/text.h"

namespace weft {
namespace {

constexpr int page = 4096, look_ups = 1000;

int byte_at(int offset) { return static_cast<int>(offset * 2654435761U >> 24); }
int key_of(int i) { return byte_at(i + 77); }

class LookUp : public UnderEachPlan {
 protected:
  using Index = std::function<int(int i, int key)>;

  struct Record {
    const char* type;
    int size, fields;
  };

  /// The buffer is one page between two that fault. `index` counts fields; the lanes that it would lead outside skip.
  static void expect_records(const std::string& index, const Index& expected) {
    const auto unmap = [](cl_uchar* start) { munmap(start, size_t{3} * page); };
    const std::unique_ptr<cl_uchar, decltype(unmap)> memory(
        static_cast<cl_uchar*>(mmap(nullptr, size_t{3} * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
    cl_uchar* bytes = memory.get() + page;
    ASSERT_EQ(mprotect(bytes, page, PROT_READ | PROT_WRITE), 0);
    for (int i = 0; i < page; ++i) bytes[i] = byte_at(i);
    const auto table = test::create(clCreateBuffer, test::context(), CL_MEM_USE_HOST_PTR, page, bytes);
    std::vector<cl_uchar> keys(look_ups);
    for (int i = 0; i < look_ups; ++i) keys[i] = key_of(i);

    for (const Record record :
         {Record{"uchar", 1, 1}, {"uchar", 1, 3}, {"uchar", 1, 4}, {"ushort", 2, 2}, {"uint", 4, 1}}) {
      const test::Kernel run =
          kernel(concat("#define T ", record.type, "\n#define FIELDS ", record.fields, "\n#define INDEX ", index, R"(
        kernel void run(global const T* table, global const uchar* keys, global uint* out, global const int* start) {
          const int i = get_global_id(0), key = keys[i], at = *start + (INDEX);
          if (at < 0 || at > 4096 / (int)sizeof(T) - FIELDS) return;
          uint sum = 1;
          for (int field = 0; field < FIELDS; ++field) sum = sum * 31 + table[at + field];
          out[i] = sum;
        })"));
      const int length = page / record.size;
      for (const int start : {-9, 1, length - 21}) {
        std::vector<cl_uint> wanted(look_ups);
        for (int i = 0; i < look_ups; ++i) {
          const int at = start + expected(i, key_of(i));
          if (at < 0 || at > length - record.fields) continue;
          wanted[i] = 1;
          for (int field = 0; field < record.fields; ++field) {
            cl_uint value = 0;
            std::copy_n(bytes + ptrdiff_t{at + field} * record.size, record.size, reinterpret_cast<cl_uchar*>(&value));
            wanted[i] = wanted[i] * 31 + value;
          }
        }
        const test::Buffer<cl_uint> out(wanted.size());
        run.run({{look_ups}}, table, test::Buffer(keys), out, test::Buffer<cl_int>{start});
        EXPECT_EQ(out.read(), wanted) << record.fields << " x " << record.type << " from " << start;
      }
    }
  }
};

TEST_P(LookUp, IndexOfOneByte) {
  expect_records("key", [](int /*i*/, int key) { return key; });
}

TEST_P(LookUp, IndexThatCountsDown) {
  expect_records("20 - 3 * (key & 7) + (key >> 7)", [](int /*i*/, int key) { return 20 - 3 * (key & 7) + (key >> 7); });
}

TEST_P(LookUp, ScaledCoordinate) {
  expect_records("(int)(i * 1.25f)", [](int i, int /*key*/) { return i * 5 / 4; });
}

TEST_P(LookUp, CoordinateThatFallsAndRises) {
  expect_records("max(200 - i * 2 / 3, i / 5)", [](int i, int /*key*/) { return std::max(200 - i * 2 / 3, i / 5); });
}

TEST_P(LookUp, ConstantArrayOfAnOddSize) {
  const test::Buffer<cl_int> values{6, 0, 3, 3, 1, 5, 2, 4, 6, 6, 0, 1, 2, 3, 4, 5,
                                    5, 4, 3, 2, 1, 0, 6, 6, 4, 2, 5, 1, 3, 3, 0, 6};
  std::vector<cl_int> wanted = values.read();
  for (cl_int& value : wanted) value = -value * value;
  kernel(R"(constant short squares[] = {99, 0, -1, -4, -9, -16, -25, -36, 99};
    kernel void run(global int* values) { values[get_global_id(0)] = squares[values[get_global_id(0)] + 1]; })")
      .run({{values.size()}}, values);
  EXPECT_EQ(values.read(), wanted);
}

INSTANTIATE_FOR_EACH_PLAN(LookUp);

}  // namespace
}  // namespace weft

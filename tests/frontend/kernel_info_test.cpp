#include "frontend/programs.h"

namespace weft::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
T argument_info(const Kernel& kernel, cl_uint index, cl_kernel_arg_info name) {
  return info<T>(clGetKernelArgInfo, kernel.get(), index, name);
}

template <class T>
T group_info(const Kernel& kernel, cl_kernel_work_group_info name) {
  return info<T>(clGetKernelWorkGroupInfo, kernel.get(), device(), name);
}

TEST(KernelInfo, ArgumentsHaveTheirNamesTypesAndQualifiers) {
  struct Expected {
    const char* name;
    const char* type;
    cl_uint address, access;
    cl_bitfield qualifiers;
  };
  constexpr cl_uint none = CL_KERNEL_ARG_ACCESS_NONE;
  const std::vector<Expected> arguments{
      {"a", "uint*", CL_KERNEL_ARG_ADDRESS_GLOBAL, none, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT},
      {"b", "float4*", CL_KERNEL_ARG_ADDRESS_LOCAL, none, CL_KERNEL_ARG_TYPE_VOLATILE},
      {"c", "Pair*", CL_KERNEL_ARG_ADDRESS_CONSTANT, none, CL_KERNEL_ARG_TYPE_CONST},
      {"d", "Pair", CL_KERNEL_ARG_ADDRESS_PRIVATE, none, 0},
      {"e", "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, 0},
      {"f", "sampler_t", CL_KERNEL_ARG_ADDRESS_PRIVATE, none, 0}};
  const Kernel kernel(R"(
      typedef struct { int x, y; } Pair;
      kernel void k(global const unsigned int* restrict a, local volatile float4* b, constant Pair* c, const Pair d,
                    write_only image2d_t e, sampler_t f) {})",
                      "-cl-kernel-arg-info");
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_EQ(argument_info<std::string>(kernel, i, CL_KERNEL_ARG_NAME), arguments[i].name);
    EXPECT_EQ(argument_info<std::string>(kernel, i, CL_KERNEL_ARG_TYPE_NAME), arguments[i].type);
    EXPECT_EQ(argument_info<cl_uint>(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER), arguments[i].address);
    EXPECT_EQ(argument_info<cl_uint>(kernel, i, CL_KERNEL_ARG_ACCESS_QUALIFIER), arguments[i].access);
    EXPECT_EQ(argument_info<cl_bitfield>(kernel, i, CL_KERNEL_ARG_TYPE_QUALIFIER), arguments[i].qualifiers);
  }
}

TEST(KernelInfo, AttributesAreReported) {
  const Kernel kernel("__attribute__((reqd_work_group_size(2, 3, 1), vec_type_hint(ushort8))) kernel void k() {}");
  EXPECT_THAT(info<std::string>(clGetKernelInfo, kernel.get(), CL_KERNEL_ATTRIBUTES),
              AllOf(HasSubstr("reqd_work_group_size(2,3,1)"), HasSubstr("vec_type_hint(ushort8)")));
  EXPECT_THAT(group_info<std::vector<size_t>>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE), ElementsAre(2, 3, 1));
}

TEST(KernelInfo, MemorySizesCoverWhatTheKernelReachesAndNoMore) {
  const Program program = build(R"(
      int pick(int i) { int table[100]; table[i] = i; return table[0]; }
      kernel void large(global int* out) { local int tile[64]; tile[*out] = pick(*out); *out = tile[1]; }
      kernel void small(global int* out) { local int tile[2]; tile[*out] = 1; *out = tile[1]; })");
  EXPECT_EQ(group_info<cl_ulong>(Kernel(program, "large"), CL_KERNEL_LOCAL_MEM_SIZE), 256);
  EXPECT_EQ(group_info<cl_ulong>(Kernel(program, "small"), CL_KERNEL_LOCAL_MEM_SIZE), 8);
  EXPECT_GE(group_info<cl_ulong>(Kernel(program, "large"), CL_KERNEL_PRIVATE_MEM_SIZE), 400);
}

/// The last field of the record of the kernel's argument `probe`, whose type is `int*`; see docs/binaries.md.
bool may_write_probe(const std::string& body) {
  const std::string binary = binary_of(build(R"(
      int get(const int* p) { return *p; }
      void put(int* p) { *p = 1; }
      kernel void k(global int* probe, global int* out, local int* tile) {)" +
                                                 body + "}",
                                             "-cl-std=CL2.0"));
  using namespace std::string_view_literals;
  constexpr auto names = "probe\4\0\0\0\0\0\0\0int*"sv;
  return binary.at(binary.find(names) + names.size() + 3 * sizeof(uint32_t)) != 0;
}

TEST(KernelInfo, ArgumentCountsAsWrittenUnlessItProvablyIsNot) {
  for (const char* body :
       {"", "*out = probe[1] + get(probe + 2);", "vstore2(vload2(0, probe), 0, out);",
        "async_work_group_copy(tile, probe, 4, 0);", "for (global int* p = probe; p != out; ++p) *out += *p;"}) {
    EXPECT_FALSE(may_write_probe(body)) << body;
  }
  for (const char* body :
       {"probe[3] = 1;", "put(probe);", "*(*out ? probe : out) = 1;", "atomic_inc(probe);",
        "vstore2((int2)1, 0, probe);", "async_work_group_copy(probe, tile, 4, 0);",
        "*(global int*)((size_t)probe + 4) = 1;", "global int* list[2] = {out, probe}; *list[*out] = 1;",
        "frexp(1.0f, probe);", "^{ *probe = 1; }();"}) {
    EXPECT_TRUE(may_write_probe(body)) << body;
  }
}

TEST(KernelInfo, ValuesOfEveryAlignmentArrive) {
  struct Mixed {
    cl_char c;
    cl_double2 d;
  };
  struct [[gnu::packed]] Packed {
    cl_char c;
    cl_int i;
  };
  const Kernel kernel(R"(
      typedef struct { char c; double2 d; } Mixed;
      typedef struct __attribute__((packed)) { char c; int i; } Packed;
      kernel void k(char a, int3 b, Packed c, long16 d, short e, Mixed f, global int* out) {
        vstore8((int8)(a, b.z, c.c, c.i, d.sf, e, f.c, (int)f.d.y), 0, out);
      })");
  cl_long16 wide{};
  wide.s[15] = 5;
  const Buffer<int> out(8, 0);
  kernel.run({.global = {1}}, cl_char{-1}, cl_int3{{0, 0, 2}}, Packed{3, 4}, wide, cl_short{-6}, Mixed{7, {{0, 8}}},
             out);
  EXPECT_THAT(out.read(), ElementsAre(-1, 2, 3, 4, 5, -6, 7, 8));
}

}  // namespace
}  // namespace weft::test

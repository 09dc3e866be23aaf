#include "frontend/programs.h"

namespace weft::test {
namespace {

constexpr size_t work_items = 24;

/// A kernel that stores the bits of each expression, for every work-item. The variables differ between work-items.
std::string kernel_of(const std::vector<std::string>& expressions, const std::string& declarations) {
  std::string source = declarations + R"(
      kernel void k(global int* out) {
        local int tile[32];
        const int id = get_global_id(0), i = id * 0x01234567 - 77, j = 5 - id;
        const uint u = i, v = j;
        const float x = (id + 1) * 0.03125f, y = 2.5f - id;
        const float4 p = (float4)(x, y, 1, -x), q = p.yzwx;
        float f; int n;
        out += id * )" +
                       std::to_string(expressions.size()) + ";\n";
  for (const std::string& expression : expressions) source += "*out++ = as_int(" + expression + ");\n";
  return source + "}";
}

/// Clang's SPIR-V, optimised or not, must give the bits that the source does.
void expect_same_as_source(const std::vector<std::string>& expressions, const std::string& declarations = "",
                           std::initializer_list<const char*> levels = {"-O0", "-O2"}) {
  const std::string source = kernel_of(expressions, declarations);
  const auto run = [&](const Program& program) {
    const Buffer<int> out(work_items * expressions.size(), 0);
    Kernel(program, "k").run({.global = {work_items}, .local = {work_items / 2}}, out);
    return out.read();
  };
  const std::vector<int> expected = run(build(source, "-cl-std=CL2.0"));
  for (const char* level : levels) {
    const std::vector<int> actual = run(built(from_spirv(spirv_from_clang(source, level))));
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(actual[i], expected[i]) << expressions[i % expressions.size()] << " at " << level;
    }
  }
}

/// Each of the functions, with the same arguments.
void add_calls(std::vector<std::string>& expressions, const std::string& functions, const std::string& arguments) {
  std::istringstream names(functions);
  for (std::string name; names >> name;) expressions.push_back(name + arguments);
}

TEST(SpirVFromClang, MathsFunctions) {
  std::vector<std::string> calls{"acosh(x + 1)", "frexp(y, &n) + n", "lgamma_r(x, &n) + n", "remquo(y, x, &n) + n",
                                 "isnan(nan(u))"};
  add_calls(calls,
            "acos acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erfc erf exp exp2 exp10 expm1 "
            "fabs floor "
            "ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc "
            "degrees radians sign",
            "(x)");
  for (const std::string kind : {"half_", "native_"}) {
    for (const char* name :
         {"cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "rsqrt", "sin", "sqrt", "tan"}) {
      calls.push_back(kind + name + "(x)");
    }
  }
  add_calls(calls,
            "atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder max min step "
            "half_divide half_powr native_divide native_powr",
            "(x, y)");
  add_calls(calls, "fma mad clamp mix smoothstep", "(x, 0.8f, 0.9f)");
  add_calls(calls, "ldexp pown rootn", "(x, id + 1)");
  add_calls(calls, "fract modf sincos", "(y, &f) + f");
  add_calls(calls, "dot distance fast_distance", "(p, q)");
  add_calls(calls, "length fast_length", "(p)");
  add_calls(calls, "normalize fast_normalize", "(p).y");
  add_calls(calls, "isnan isinf isfinite isnormal signbit", "(p / q).z");
  calls.emplace_back("cross(p, q).y");
  expect_same_as_source(calls, "", {"-O0"});
}

TEST(SpirVFromClang, IntegerFunctionsAndOperators) {
  std::vector<std::string> calls{"i / (id + 1)",
                                 "i % (id + 1)",
                                 "u / (id + 1)",
                                 "i >> id",
                                 "u >> id",
                                 "(i << id) ^ ~j",
                                 "i < j",
                                 "u < v",
                                 "upsample((short)i, (ushort)j)",
                                 "upsample((ushort)i, (ushort)j)",
                                 "mul24(j, j)",
                                 "mad24(j, j, i)",
                                 "(int)convert_uchar_sat(i)",
                                 "convert_int_rtp(y + x)",
                                 "convert_float_rtz(i)",
                                 "(float)u"};
  for (const char* pair : {"(i, j)", "(u, v)"})
    add_calls(calls, "abs_diff add_sat hadd rhadd max min mul_hi rotate sub_sat", pair);
  for (const char* three : {"(i, j, 9)", "(u, v & 7, 9u)"})
    add_calls(calls, "clamp mad_hi mad_sat bitselect select", three);
  add_calls(calls, "abs clz ctz popcount", "(i)");
  expect_same_as_source(calls);
}

TEST(SpirVFromClang, WorkItemsGroupsAndAtomics) {
  std::vector<std::string> calls{
      "get_work_dim()",
      "(tile[get_local_id(0)] = i, barrier(CLK_LOCAL_MEM_FENCE), tile[11 - get_local_id(0)])",
      "work_group_broadcast(i, 3)",
      "sub_group_broadcast(y, 0)",
      "work_group_any(id == 2)",
      "sub_group_all(id < 14)"};
  for (const char* name :
       {"global_size", "local_id", "local_size", "enqueued_local_size", "num_groups", "group_id", "global_offset"}) {
    calls.push_back(std::string("(int)get_") + name + "(0)");
  }
  add_calls(calls,
            "get_sub_group_size get_max_sub_group_size get_num_sub_groups get_sub_group_id get_sub_group_local_id",
            "()");
  for (const char* value : {"(i)", "(u)", "(y)"}) {
    add_calls(calls,
              "work_group_reduce_max work_group_scan_exclusive_add sub_group_reduce_min sub_group_scan_inclusive_add",
              value);
  }
  add_calls(calls, "atomic_add atomic_sub atomic_xchg atomic_min atomic_max atomic_and atomic_or atomic_xor",
            "(&cells[id], i + __LINE__)");
  add_calls(calls, "atomic_inc atomic_dec", "(&cells[id])");
  calls.insert(calls.end(), {"atomic_cmpxchg(&cells[id], 0, j)", "cells[id]"});
  expect_same_as_source(calls, "global int cells[24] = {1, 2, 3};");
}

TEST(SpirVFromClang, NonUniformSubGroupFunctions) {
  std::vector<std::string> calls{"sub_group_elect()",
                                 "sub_group_ballot(id % 3).x",
                                 "get_sub_group_lt_mask().x",
                                 "sub_group_non_uniform_all_equal(id / 12)",
                                 "sub_group_broadcast_first(y)",
                                 "id % 2 ? sub_group_non_uniform_scan_inclusive_add(i) : 0"};
  add_calls(calls,
            "sub_group_shuffle sub_group_shuffle_xor sub_group_non_uniform_broadcast sub_group_clustered_reduce_max",
            "(i, 2)");
  add_calls(calls,
            "sub_group_ballot_bit_count sub_group_ballot_inclusive_scan sub_group_ballot_exclusive_scan "
            "sub_group_ballot_find_lsb sub_group_ballot_find_msb sub_group_inverse_ballot",
            "((uint4)0x56)");
  for (const std::string name : {"add", "mul", "min", "max", "and", "or", "xor"}) {
    calls.push_back("sub_group_non_uniform_reduce_" + name + "(i)");
    calls.push_back("sub_group_non_uniform_scan_exclusive_" + name + "(u)");
  }
  expect_same_as_source(calls, "", {"-O0"});
}

TEST(SpirVFromClang, VectorsStructuresAndMemory) {
  expect_same_as_source(
      {"shuffle(p, (uint4)(id, 1, 2, 3)).x", "shuffle2(p, q, (uint2)(id, 1)).x", "vload4(id % 2, table).z",
       "(vstore3(p.xyz, id, cells), cells[3 * id + 1])",
       "(vstore_half_rtp(x / 3, 0, (half*)&n), vload_half(0, (half*)&n))", "select(p, q, p < q).y",
       "make(i, p).values[id % 3]", "make(i, p).vector.w", "as_uchar4(i).wzyx", "to_global((float*)cells) != 0"},
      R"(
      constant float table[] = {1, 2, 3, 4, 5, 6, 7, 8};
      global float cells[72];
      typedef struct { char tag; float4 vector; int values[3]; } Record;
      Record make(int i, float4 v) { Record r = {1, v, {i, i + 1, i + 2}}; return r; })");
}

}  // namespace
}  // namespace weft::test

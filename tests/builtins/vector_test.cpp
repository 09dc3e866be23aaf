// Relational functions, shuffles, vload and vstore, and the overloads for vectors.
#include <gtest/gtest.h>

#include <numeric>

#include "builtins/evaluate.h"
#include "support/opencl.h"
#include "support/text.h"

namespace weft::test {
namespace {

/// One bit for each comparison, in the order of `comparisons`.
template <class T>
int relations(T left, T right) {
  const double x = left;
  const double y = right;
  const bool is_normal = std::isfinite(x) && std::abs(x) >= std::ldexp(1.0, 1 - max_exponent<T>);
  int bits = 0;
  for (const bool holds :
       {x == y, x != y, x > y, x >= y, x < y, x <= y, std::islessgreater(x, y), !std::isunordered(x, y),
        std::isunordered(x, y), std::isfinite(x), std::isinf(x), std::isnan(x), is_normal, std::signbit(x)})
    bits = 2 * bits + static_cast<int>(holds);
  return bits;
}

std::string comparisons(const std::string& two) {
  std::string sum = two + " - " + two;
  for (const char* call : {"isequal(x, y)", "isnotequal(x, y)", "isgreater(x, y)", "isgreaterequal(x, y)",
                           "isless(x, y)", "islessequal(x, y)", "islessgreater(x, y)", "isordered(x, y)",
                           "isunordered(x, y)", "isfinite(x)", "isinf(x)", "isnan(x)", "isnormal(x)", "signbit(x)"})
    sum = concat("(", sum, ") * ", two, " + ", call);
  return sum;
}

TEST(Relational, TruthIsOneInAScalarAndAllOnesInAVector) {
  Reals::each([]<class T>(T) {
    const auto pairs = sample_pairs<T>(case_count, 1);
    expect_each({comparisons("2")}, relations<T>, pairs.x, pairs.y);
    const auto negated = [](T x, T y) { return static_cast<SignedLike<T>>(-relations(x, y)); };
    expect_each({comparisons("(" + type_name<SignedLike<T>>() + "4)2"), 4}, negated, pairs.x, pairs.y);
  });
}

TEST(Relational, SelectTestsAScalarForZeroAndAnElementForItsTopBit) {
  each_type([]<class T>(T) {
    using Signed = SignedLike<T>;
    const auto pairs = sample_pairs<T>(case_count, 2);
    const auto conditions = samples<std::make_unsigned_t<Signed>>(pairs.x.size(), 3);
    expect_each({"select(x, y, z)"}, [](T x, T y, Signed z) { return z != 0 ? y : x; }, pairs.x, pairs.y, conditions);
    expect_each({"select(x, y, z)", 2}, [](T x, T y, Signed z) { return z < 0 ? y : x; }, pairs.x, pairs.y, conditions);
  });
}

TEST(Relational, AnyAndAllLookAtTopBits) {
  const std::vector<int> x{1, 2, 3, 1, 2, -3, -1, -2, -3};
  EXPECT_EQ(evaluate<int>({"(int3)(any(x), all(x), any(x.z))", 3}, x), (std::vector{0, 0, 0, 1, 0, 1, 1, 1, 1}));
}

TEST(Shuffle, UsesOnlyTheLowBitsOfTheMask) {
  const auto x = samples<int>(case_count, 4);
  const auto mask = samples<uint32_t>(case_count, 5);
  const auto one = evaluate<int>({"shuffle(x.lo, y)", 8}, x, mask);
  const auto two = evaluate<int>({"shuffle2(x, ~x, y)", 8}, x, mask);
  for (size_t i = 0; i < case_count; ++i) {
    const int* vector = &x[i / 8 * 8];
    ASSERT_EQ(one[i], vector[mask[i] % 4]) << i;
    ASSERT_EQ(two[i], mask[i] % 16 < 8 ? vector[mask[i] % 8] : ~vector[mask[i] % 8]) << i;
  }
}

TEST(VectorMemory, WorksUnalignedInEveryAddressSpace) {
  const Kernel kernel(R"(
    kernel void run(constant short* in, global short* out, local short* shared) {
      short own[20];
      vstore16(vload16(0, in + 1), 0, own + 3);
      vstore8(vload8(1, own + 3), 0, shared + 1);
      vstore3(vload3(1, shared + 1), 1, out);
    })");
  std::vector<int16_t> numbers(17);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer<int16_t> out(7, -1);
  kernel.run({.global = {1}}, Buffer<int16_t>(numbers), out, Local{18});
  EXPECT_EQ(out.read(), (std::vector<int16_t>{-1, -1, -1, 12, 13, 14, -1}));
}

template <class T>
void expect_vectors_to_match_scalars(const std::string& text, int width) {
  const auto pairs = sample_pairs<T>(case_count, 6);
  const std::vector<T> scalars = evaluate<T>({text}, pairs.x, pairs.y);
  size_t next = 0;
  expect_each({text, width}, [&](T, T) { return scalars[next++]; }, pairs.x, pairs.y);
}

TEST(VectorOverload, GivesTheBitsOfTheScalarFunction) {
  for (const char* text :
       {"exp(x)", "log(x)", "sin(x)", "rsqrt(x)", "pow(x, y)", "fmod(x, y)", "atanpi(x)", "sincos(x, &second) + second",
        "ldexp(frexp(x, &number), number)", "ldexp(x, 3)", "ldexp(remquo(x, y, &number), number)"}) {
    expect_vectors_to_match_scalars<float>(text, 3);
    expect_vectors_to_match_scalars<double>(text, 2);
  }
  expect_vectors_to_match_scalars<Half>("fract(x, &second) + second", 4);
  expect_vectors_to_match_scalars<float>("clamp(x, 0.0f, 1.0f) + step(0.5f, y)", 16);
}

}  // namespace
}  // namespace weft::test

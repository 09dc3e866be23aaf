// Integer functions, against arithmetic in 128 bits.
#include <gtest/gtest.h>

#include "builtins/evaluate.h"
#include "support/text.h"

namespace weft::test {
namespace {

template <class T>
using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;

template <class T, class Value>
T saturated(Value value) {
  return static_cast<T>(std::clamp<Value>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <class T>
class Integer : public testing::Test {
 protected:
  static constexpr int bits = 8 * sizeof(T);
  const Pairs<T> pairs_ = sample_pairs<T>(case_count, 1);
  const std::vector<T> third_ = samples<T>(pairs_.x.size(), 2);

  /// `Operand` is the type that the expected value is computed in. Unsigned types run as vectors.
  template <class Operand, class Result = T>
  void expect(const std::string& text, std::type_identity_t<Operand (*)(Operand, Operand, Operand)> expected) const {
    const auto narrowed = [&](T x, T y, T z) { return static_cast<Result>(expected(x, y, z)); };
    expect_each({text, std::is_signed_v<T> ? 1 : 3}, narrowed, pairs_.x, pairs_.y, third_);
  }
};

using Types = testing::Types<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;
TYPED_TEST_SUITE(Integer, Types);

#define EXPECT_VALUE(text, Operand, Result, value)                                                              \
  this->template expect<Operand, Result>(                                                                       \
      text, []([[maybe_unused]] Operand x, [[maybe_unused]] Operand y, [[maybe_unused]] Operand z) -> Operand { \
        return value;                                                                                           \
      })

TYPED_TEST(Integer, SumsAndDifferencesDoNotOverflow) {
  using T = TypeParam;
  using U = std::make_unsigned_t<T>;
  EXPECT_VALUE("abs(x)", __int128, U, x < 0 ? -x : x);
  EXPECT_VALUE("abs_diff(x, y)", __int128, U, x < y ? y - x : x - y);
  EXPECT_VALUE("add_sat(x, y)", __int128, T, saturated<T>(x + y));
  EXPECT_VALUE("sub_sat(x, y)", __int128, T, saturated<T>(x - y));
  EXPECT_VALUE("hadd(x, y)", __int128, T, (x + y) >> 1);
  EXPECT_VALUE("rhadd(x, y)", __int128, T, (x + y + 1) >> 1);
  EXPECT_VALUE("clamp(x, min(y, z), max(y, z))", __int128, T, std::clamp(x, std::min(y, z), std::max(y, z)));
}

TYPED_TEST(Integer, ProductsKeepTheirHighHalf) {
  using T = TypeParam;
  EXPECT_VALUE("mul_hi(x, y)", Wide<T>, T, x * y >> TestFixture::bits);
  EXPECT_VALUE("mad_hi(x, y, z)", Wide<T>, T, (x * y >> TestFixture::bits) + z);
  EXPECT_VALUE("mad_sat(x, y, z)", Wide<T>, T, saturated<T>(x * y + z));
}

TYPED_TEST(Integer, BitsAreCountedAndMoved) {
  using T = TypeParam;
  using U = std::make_unsigned_t<T>;
  EXPECT_VALUE("clz(x)", U, T, std::countl_zero(x));
  EXPECT_VALUE("ctz(x)", U, T, std::countr_zero(x));
  EXPECT_VALUE("popcount(x)", U, T, std::popcount(x));
  EXPECT_VALUE("rotate(x, y)", U, T, std::rotl(x, y % TestFixture::bits));
  EXPECT_VALUE("bitselect(x, y, z)", U, T, (x & ~z) | (y & z));
}

/// Bit i of the result is `bit(i)`.
template <class T>
T from_each_bit(auto bit) {
  uint64_t result = 0;
  for (size_t i = 0; i < 8 * sizeof(T); ++i) result |= static_cast<uint64_t>(bit(i) & 1) << i;
  return static_cast<T>(result);
}

TYPED_TEST(Integer, BitFieldsOfEveryPlaceAndLength) {
  using T = TypeParam;
  std::vector<uint32_t> offsets;
  std::vector<uint32_t> lengths;
  for (uint32_t offset = 0; offset <= TestFixture::bits; ++offset) {
    for (uint32_t length = 0; offset + length <= TestFixture::bits; ++length) {
      offsets.push_back(offset);
      lengths.push_back(length);
    }
  }
  std::vector<T> x = this->third_;
  x.resize(offsets.size());
  const auto inverted = [](T base, uint32_t offset, uint32_t length) {
    return from_each_bit<T>(
        [&](size_t i) { return (base >> i) ^ static_cast<int>(i >= offset && i < offset + length); });
  };
  const auto zero_extended = [](T base, uint32_t offset, uint32_t length) {
    return from_each_bit<std::make_unsigned_t<T>>([&](size_t i) { return i < length ? base >> (offset + i) : 0; });
  };
  const auto sign_extended = [](T base, uint32_t offset, uint32_t length) {
    return from_each_bit<SignedLike<T>>(
        [&](uint32_t i) { return length == 0 ? 0 : base >> (offset + std::min(i, length - 1)); });
  };
  expect_each({concat("bitfield_insert(x, (", type_name<T>(), ")(~x >> y), y, z)")}, inverted, x, offsets, lengths);
  expect_each({"bitfield_extract_unsigned(x, y, z)"}, zero_extended, x, offsets, lengths);
  expect_each({"bitfield_extract_signed(x, y, z)"}, sign_extended, x, offsets, lengths);
  const auto reversed = [](T base) {
    return from_each_bit<T>([&](size_t i) { return base >> (TestFixture::bits - 1 - i); });
  };
  expect_each({"bit_reverse(x)"}, reversed, x);
}

TEST(IntegerWidths, UpsampleJoinsTwoHalves) {
  const auto pairs = sample_pairs<int, uint32_t>(case_count, 3);
  expect_each(
      {"upsample(x, y)", 2}, [](int64_t high, uint32_t low) { return high * (1L << 32) + low; }, pairs.x, pairs.y);
}

TEST(IntegerWidths, Mad24MultipliesFactorsOf24Bits) {
  const auto pairs = sample_pairs<int>(case_count, 4);
  const auto expected = [](int64_t x, int64_t y) { return static_cast<int>((x >> 8) * (y >> 8) + x); };
  expect_each({"mad24(x >> 8, y >> 8, x)"}, expected, pairs.x, pairs.y);
}

TEST(IntegerWidths, PackedDotProductSaturatesItsSum) {
  const auto pairs = sample_pairs<uint32_t>(case_count, 5);
  const auto expected = [](uint32_t x, uint32_t y, int64_t sum) {
    for (int shift = 0; shift < 32; shift += 8)
      sum += int64_t{static_cast<uint8_t>(x >> shift)} * static_cast<int8_t>(y >> shift);
    return saturated<int>(sum);
  };
  expect_each({"dot_acc_sat_4x8packed_us_int(x, y, z)"}, expected, pairs.x, pairs.y, samples<int>(pairs.x.size(), 6));
}

}  // namespace
}  // namespace weft::test

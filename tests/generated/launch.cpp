#include "generated/launch.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "support/text.h"

namespace weft::generated {
namespace {

using Extent = Blueprint::Extent;

constexpr size_t max_points = 1500;

size_t product(const std::vector<size_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), size_t{1}, std::multiplies());
}

test::Range draw_range(const Blueprint& blueprint, Random& random) {
  const bool ragged = blueprint.modern && random.percent(50);
  for (;;) {
    test::Range range;
    for (int d = 0; d < blueprint.dimensions; ++d) {
      const size_t local =
          d == 0 ? random.pick({1, 1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 16, 17, 24, 32, 32, 63, 64, 64, 100, 128, 256})
                 : random.pick({1, 1, 1, 2, 2, 3, 4, 4, 5, 8, 16});
      const size_t groups = random.between(1, d == 0 && local < 8 ? 40 : 5);
      range.local.push_back(local);
      range.global.push_back(local * groups - (ragged ? random.below(local) : 0));
    }
    if (product(range.local) <= max_group_size && product(range.global) <= max_points) return range;
  }
}

void draw_scalars(Launch& launch, Random& random) {
  Launch::Scalars& scalars = launch.scalars;
  const int points = scalars.points;
  scalars.n = std::max(1, random.pick({points, points, points - random.below(20), random.below(points), points + 3}));
  scalars.k = random.between(0, 9);
  scalars.limit = random.pick({sweep_per_item * points, random.below(size_t{sweep_per_item} * points), points});
  scalars.m = random.pick<uint32_t>({0, 1, 16, ~0U, 1U << 31, static_cast<uint32_t>(random.bits())});
  scalars.f = random.pick({0.0F, 1.0F, -2.5F, 0.3F});
  constexpr int32_t int_max = std::numeric_limits<int32_t>::max();
  scalars.bias =
      random.pick({0, 7, int_max, int_max - random.below(12), int_max - random.below(points), int_max - points - 80});
  scalars.unbias = static_cast<int32_t>(-2 * int64_t{scalars.bias});
}

void draw_sizes(const Blueprint& blueprint, Launch& launch, Random& random) {
  test::Range& range = launch.range = draw_range(blueprint, random);
  std::vector<size_t> box = range.global;
  for (size_t& side : box) {
    if (blueprint.extent == Extent::offset) {
      range.offset.push_back(random.pick({0UL, 1UL, 5UL, 1000UL, (1UL << 31) - 3, (1UL << 31) - side / 2,
                                          (1UL << 31) - side, (1UL << 32) - 9, 1UL << 40}));
    } else if (blueprint.extent == Extent::inside) {
      range.offset.push_back(random.below(4));
      side += range.offset.back() + random.below(2);
    } else if (blueprint.extent == Extent::rounded) {
      side -= random.below(std::min<size_t>(side, 20));
    }
  }
  if (!blueprint.cooperative && random.percent(35)) range.local.clear();
  box.resize(3, 1);
  launch.scalars.width = static_cast<int32_t>(box[0]);
  launch.scalars.height = static_cast<int32_t>(box[1]);
  launch.scalars.points = static_cast<int32_t>(product(box));
  draw_scalars(launch, random);
}

template <class T>
void put(std::string& bytes, size_t index, T value) {
  std::memcpy(&bytes[index * sizeof value], &value, sizeof value);
}

template <class T>
T get(const std::string& bytes, size_t index) {
  T value;
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

/// Floating-point values are moderate, or else mostly zeros of both signs and NaNs. Integers are sometimes all small,
/// so that comparisons for equality hold now and then.
Array random_array(const char* name, Type type, size_t count, Random& random) {
  constexpr size_t period = 4099;  // A long array repeats, which is quicker than drawing it all.
  const size_t size = type.element().size(), drawn = std::min(count * type.width, period);
  const uint64_t mask = random.percent(25) ? 7 : ~0UL;
  const bool has_special_values = random.percent(10);
  std::string bytes(drawn * size, '\0');
  for (size_t i = 0; i < drawn; ++i) {
    const uint64_t bits = random.bits() & mask;
    constexpr double special_values[] = {0.0, -0.0, 0.0, -0.0, 1.0, -1.0, std::numeric_limits<double>::quiet_NaN()};
    const double real =
        has_special_values ? special_values[bits % std::size(special_values)] : static_cast<int16_t>(bits) / 1000.0;
    if (type.kind != Type::real) {
      std::memcpy(&bytes[i * size], &bits, size);
    } else if (size == sizeof real) {
      put(bytes, i, real);
    } else if (size == sizeof(_Float16)) {
      put(bytes, i, static_cast<_Float16>(real));
    } else {
      put(bytes, i, static_cast<float>(real));
    }
  }
  while (bytes.size() < count * type.size()) bytes += bytes;
  bytes.resize(count * type.size());
  return {name, type.element(), bytes};
}

Array permutation(const char* name, size_t count, Random& random) {
  Array array{name, int_type, std::string(count * sizeof(int32_t), '\0')};
  for (size_t i = 0; i < count; ++i) {
    const size_t other = random.below(i + 1);
    put(array.bytes, i, get<int32_t>(array.bytes, other));
    put(array.bytes, other, static_cast<int32_t>(i));
  }
  return array;
}

size_t group_count(const test::Range& range) {
  size_t count = 1;
  for (size_t d = 0; d < range.local.size(); ++d) count *= (range.global[d] + range.local[d] - 1) / range.local[d];
  return count;
}

std::string element_text(const Array& array, size_t index) {
  if (array.type.kind == Type::real) {
    const double value = array.type.bits == 16   ? static_cast<double>(get<_Float16>(array.bytes, index))
                         : array.type.bits == 32 ? get<float>(array.bytes, index)
                                                 : get<double>(array.bytes, index);
    return std::isnan(value) ? "NaN" : concat(std::hexfloat, value);
  }
  uint64_t bits = 0;
  std::memcpy(&bits, &array.bytes[index * array.type.size()], array.type.size());
  return concat("0x", std::hex, bits);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Launch& launch) {
  const auto print = [&](const char* name, const std::vector<size_t>& sizes) {
    for (size_t d = 0; d < sizes.size(); ++d) stream << (d == 0 ? name : "x") << sizes[d];
  };
  print("global ", launch.range.global);
  print(", local ", launch.range.local);
  print(", offset ", launch.range.offset);
  const Launch::Scalars& s = launch.scalars;
  return stream << "; width=" << s.width << " height=" << s.height << " points=" << s.points << " n=" << s.n
                << " k=" << s.k << " limit=" << s.limit << " m=" << s.m << " f=" << s.f << " bias=" << s.bias
                << " unbias=" << s.unbias << "; misalignment=" << launch.misalignment
                << (launch.twin_is_out0 ? "; twin is out0" : "");
}

std::vector<Launch> draw_launches(const Blueprint& blueprint, uint64_t seed) {
  Random random(seed, 2);
  Launch launch{.data_seed = seed};
  draw_sizes(blueprint, launch, random);
  std::vector<Launch> launches{launch};
  const int skipped = random.below(3);
  for (int change = 0; change < 3; ++change) {
    if (change == skipped) continue;
    if (change == 0) launch.twin_is_out0 = true;
    if (change == 1) draw_scalars(launch, random);
    if (change == 2) draw_sizes(blueprint, launch, random);
    launch.data_seed = random.bits();
    launches.push_back(launch);
  }
  for (Launch& drawn : launches) drawn.misalignment = random.percent(15) ? random.between(1, 4) : 0;
  return launches;
}

Memory initial_memory(const Blueprint& blueprint, const Launch& launch) {
  Random random(launch.data_seed, 3);
  const size_t points = launch.scalars.points;
  const size_t input_count = (max_counter + 2) * points + 2048;
  const auto output = [&](const char* name, const Output& shape) {
    return random_array(name, shape.type, shape.slots * (points + output_padding), random);
  };
  return {
      random_array("in0", blueprint.inputs[0], input_count, random),
      random_array("in1", blueprint.inputs[1], input_count, random),
      random_array("table", uint_type, table_size, random),
      permutation("picks", points, random),
      random_array("edge", uint_type, (launch.scalars.n + 31) & ~31, random),  // The kernel skips to the last n.
      output("out0", blueprint.outputs[0]),
      output("twin", blueprint.outputs[0]),
      output("out1", blueprint.outputs[1]),
      random_array("sweep", blueprint.sweep, sweep_per_item * points, random),
      random_array("cells", uint_type, 3 * points, random),
      random_array("board", uint_type, blueprint.cooperative ? group_count(launch.range) * max_group_size : 1, random),
      random_array("counters", uint_type, counter_count, random),
      random_array("result", ulong_type, points, random),
      {"flags", uint_type, std::string((reduction_word_count + points + 4) * sizeof(uint32_t), '\0')},
      random_array("guarded", uint_type, 2 * points + 16, random),
  };
}

std::string difference(const Memory& got, const Memory& expected) {
  for (size_t a = 0; a < got.size(); ++a) {
    if (got[a].bytes == expected[a].bytes) continue;
    const size_t count = got[a].bytes.size() / got[a].type.size();
    std::string examples;
    int wrong = 0;
    for (size_t i = 0; i < count; ++i) {
      const size_t size = got[a].type.size();
      if (got[a].bytes.compare(i * size, size, expected[a].bytes, i * size, size) == 0) continue;
      const std::string is = element_text(got[a], i), should_be = element_text(expected[a], i);
      if (is != should_be && ++wrong <= 3) examples += concat("; [", i, "] is ", is, ", not ", should_be);
    }
    if (wrong > 0) return concat(got[a].name, " differs in ", wrong, " of ", count, " scalars", examples);
  }
  return "";
}

}  // namespace weft::generated

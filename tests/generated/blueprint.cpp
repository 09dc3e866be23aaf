#include "generated/blueprint.h"

namespace weft::generated {

Blueprint draw_blueprint(uint64_t seed) {
  using enum Blueprint::Extent;
  Random random(seed, 0);
  Blueprint blueprint;
  blueprint.plain_c = seed % 4 == 0;
  blueprint.cooperative = random.percent(45);
  blueprint.modern = random.percent(50);
  blueprint.dimensions = random.pick({1, 1, 1, 2, 2, 2, 3});
  blueprint.extent = blueprint.cooperative ? random.pick({exact, exact, offset, inside})
                                           : random.pick({exact, exact, offset, inside, rounded, rounded});

  const bool vectors = !blueprint.plain_c && random.percent(50);
  for (int count = random.between(1, 5); count > 0; --count) {
    Type type =
        random.pick({uchar_type, uchar_type.with_kind(Type::signed_integer), short_type, ushort_type, int_type,
                     int_type, uint_type, uint_type, long_type, ulong_type, float_type, float_type, double_type});
    if (!blueprint.plain_c && random.percent(6)) type = half_type;
    if (vectors && random.percent(45)) type.width = random.pick({2, 2, 3, 3, 4, 4, 4, 8, type.bits <= 16 ? 16 : 4});
    blueprint.palette.push_back(type);
  }

  // A store may or may not write the padding of a three-element vector.
  const auto stored_type = [&] {
    const Type type = random.pick(blueprint.palette);
    return type.width == 3 || random.percent(30) ? type.element() : type;
  };
  for (Type& input : blueprint.inputs) input = stored_type();
  for (Output& output : blueprint.outputs) output = {stored_type(), random.pick({1, 1, 1, 2, 3, 4, 4, 8})};
  blueprint.sweep = stored_type();
  return blueprint;
}

}  // namespace weft::generated

#include "devices/team/division.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "support/text.h"

namespace weft::team {
namespace {

/// What the shares so far may do to one storage.
struct Claims {
  RangeSet touched, written;
};

/// The ways to cut the range among this many members, the best first: with enough steps for all, and then along the
/// outermost dimension, where shares tend to be runs of memory.
std::vector<Span> spans_of(const compiler::NDRange& range, size_t members) {
  std::vector<Span> coarse, fine;
  for (unsigned d = range.dimensions; d-- > 0;) {
    const Span groups{d, 0, range.global[d], range.local[d]};
    const Span tiles{d, 0, range.global[d], std::lcm(groups.step, compiler::least_share_multiples[d])};
    if (tiles.steps() >= 2 * members) {
      coarse.push_back(tiles);
    } else if (groups.steps() > 1) {
      fine.push_back(groups);
    }
  }
  std::ranges::sort(fine, std::greater(),
                    [&](const Span& span) { return std::pair(span.steps() >= members, span.dimension); });
  coarse.append_range(fine);
  return coarse;
}

/// Groups of a width such as 250 seldom end where a tile does, and shares of them would run slowly.
compiler::NDRange range_to_cut(compiler::NDRange range, const compiler::Footprint& footprint) {
  if (!footprint.sees_groups && range.local[0] % compiler::share_multiple != 0) {
    range.local[0] = std::bit_floor(range.local[0]);
  }
  return range;
}

}  // namespace

compiler::Box Span::box(const compiler::NDRange& range) const {
  compiler::Box box{{}, range.global};
  box.begin[dimension] = begin;
  box.end[dimension] = end;
  return box;
}

Span Span::take(uint64_t count) {
  Span first = *this;
  begin = first.end = count < steps() ? begin + count * step : end;
  return first;
}

Divider::Divider(const Launch& launch, const compiler::Footprint& footprint, Memory& memory)
    : launch_(launch),
      footprint_(footprint),
      range_(range_to_cut(launch.range, footprint)),
      arguments_(*launch.arguments, memory),
      record_(arguments_.launch(range_), launch.kernel->info()) {}

std::vector<Share> Divider::divide(Span span, const Lineup& lineup) {
  span_ = span;
  std::vector<Share> shares;
  std::map<Storage*, Claims> claims;
  const uint64_t steps = span.steps();
  double fraction = 0;
  for (size_t place = 0; place < lineup.weights.size() && span.steps() != 0; ++place) {
    fraction += lineup.weights[place];
    const uint64_t later = lineup.weights.size() - 1 - place, given = steps - span.steps();
    uint64_t until = later == 0 ? steps : std::llround(fraction * static_cast<double>(steps));
    if (steps >= lineup.weights.size()) until = std::clamp(until, given + 1, steps - later);
    if (until <= given) continue;
    Share& share = shares.emplace_back(place, span.take(until - given).box(launch_.range), until - given);

    std::map<Storage*, Claims> own;
    for (const compiler::Footprint::Touch& touch : footprint_.touched(record_.words(), share.box)) {
      const MemoryObject* object = launch_.arguments->slots()[touch.argument].object;
      if (object == nullptr || touch.begin >= std::min(touch.end, object->size())) continue;
      const ByteRange range = object->in_storage({touch.begin, std::min(touch.end, object->size())});
      const Claims& others = claims[&object->storage()];
      if (!(touch.writes ? others.touched : others.written).within(range).empty()) {
        obstacle_ = concat("work-groups of different shares may write and use the same bytes of argument ",
                           touch.argument, " (", launch_.kernel->info().args[touch.argument].name, ")");
        return {};
      }
      Claims& claim = own[&object->storage()];
      claim.touched.add(range);
      if (touch.writes) claim.written.add(range);
    }
    for (const auto& [storage, claim] : own) {
      for (const ByteRange range : claim.touched.within({0, UINT64_MAX})) {
        claims[storage].touched.add(range);
        for (const ByteRange part : claim.written.gaps(range)) share.accesses.push_back({*storage, part, Use::read});
        for (const ByteRange part : claim.written.within(range)) {
          claims[storage].written.add(part);
          share.accesses.push_back({*storage, part, Use::update});
        }
      }
    }
  }
  return shares;
}

std::vector<Share> Divider::divide(const Lineup& lineup) {
  if (footprint_.uses_global_atomics) {
    obstacle_ = "it uses atomic or volatile accesses to global memory";
    return {};
  }
  obstacle_ = "it has only one work-group";
  for (const Span& span : spans_of(range_, lineup.members.size())) {
    if (std::vector<Share> shares = divide(span, lineup); !shares.empty()) return shares;
  }
  return {};
}

}  // namespace weft::team

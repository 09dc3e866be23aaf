#include "devices/remote/request_checks.h"

#include <algorithm>

namespace weft::remote {
namespace {

using compiler::ArgKind;
using compiler::Size3;

bool fits(uint64_t room, const Size3& region, uint64_t row_pitch, uint64_t slice_pitch) {
  const auto take = [&](uint64_t count, uint64_t pitch) {
    uint64_t bytes = 0;
    return !__builtin_mul_overflow(count, pitch, &bytes) && !__builtin_sub_overflow(room, bytes, &room);
  };
  if (std::ranges::contains(region, 0)) return true;
  const auto volume = static_cast<double>(region[0]) * static_cast<double>(region[1]) * static_cast<double>(region[2]);
  return volume <= static_cast<double>(room) && take(region[0], 1) && take(region[1] - 1, row_pitch) &&
         take(region[2] - 1, slice_pitch);
}

bool holds_image(const MemoryDescription& view) {
  const ImageLayout& image = view.image;
  const auto sizes = {image.width, image.height, image.depth, image.layers};
  return is_image_type(view.type) && image.pixel_bytes == pixel_bytes(image.format) && std::min(sizes) != 0 &&
         image.pixel_bytes != 0 && std::max(sizes) <= INT32_MAX &&
         fits(view.size, {image.width * image.pixel_bytes, image.height, image.depth * image.layers}, image.row_pitch,
              image.slice_pitch);
}

bool has_whole_groups(const compiler::NDRange& range, const compiler::Box& box, const DeviceTraits& device) {
  uint64_t items = 1;
  for (unsigned d = 0; d < 3; ++d) {
    const uint64_t size = range.global[d], local = range.local[d], begin = box.begin[d], end = box.end[d];
    if (d >= range.dimensions && (size != 1 || local != 1 || range.offset[d] != 0)) return false;
    if (local == 0 || local > device.max_local_size[d] || __builtin_mul_overflow(items, size, &items)) return false;
    if (begin >= end || end > size || begin % local != 0 || (end % local != 0 && end != size)) return false;
  }
  return range.dimensions >= 1 && range.dimensions <= 3;
}

}  // namespace

void check_region(const Place& place, const Size3& region) {
  require(fits(place.object->size() - place.offset, region, place.row_pitch, place.slice_pitch), CL_INVALID_VALUE,
          "a request reaches past the end of its memory");
}

void check_view(const MemoryDescription& view, const compiler::ArgInfo& argument) {
  require(argument.kind == ArgKind::image ? holds_image(view) : is_buffer(argument.kind) && view.size != 0,
          CL_INVALID_KERNEL_ARGS, "a request gives argument ", argument.name.c_str(), " memory that does not suit it");
}

void check_launch(const Launch& launch, const DeviceTraits& device) {
  const compiler::NDRange& range = launch.range;
  require(has_whole_groups(range, range.box(launch.share), device) &&
              range.group_size() <= launch.kernel->work_group_size_limit(),
          CL_INVALID_WORK_GROUP_SIZE, "a request has work-groups that the device cannot run");
  const Arguments& arguments = *launch.arguments;
  const compiler::KernelInfo& kernel = launch.kernel->info();
  for (size_t i = 0; i < kernel.args.size(); ++i) {
    const ArgKind kind = kernel.args[i].kind;
    if (arguments.slots()[i].object != nullptr || kind == ArgKind::value || kind == ArgKind::sampler) continue;
    require(
        kind == ArgKind::local ? arguments.word(i) <= device.local_bytes : is_buffer(kind) && arguments.word(i) == 0,
        CL_INVALID_KERNEL_ARGS, "a request has no usable value for argument ", kernel.args[i].name.c_str());
  }
  require(kernel.local_bytes + arguments.dynamic_local_bytes() <= device.local_bytes, CL_OUT_OF_RESOURCES,
          "a request needs more local memory than the device has");
}

}  // namespace weft::remote

#include "api/transfers.h"

#include <bit>
#include <cstring>

#include "runtime/floating_point_environment.h"

namespace weft::api {
namespace {

using compiler::Size3;

/// `a * b + c`, which must fit.
uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), CL_INVALID_VALUE,
          "the region's offsets overflow");
  return result;
}

uint64_t offset_of(const Place& place, const Size3& at) {
  return multiply_add(at[2], place.slice_pitch,
                      multiply_add(at[1], place.row_pitch, multiply_add(1, at[0], place.offset)));
}

uint64_t end_of(const Place& place, const Size3& region) {
  return offset_of(place, {region[0], region[1] - 1, region[2] - 1});
}

Size3 checked_triple(const size_t* values, const char* name) {
  require_not_null(values, name);
  return {values[0], values[1], values[2]};
}

Size3 checked_region(const size_t* values) {
  const Size3 region = checked_triple(values, "region");
  require(!std::ranges::contains(region, 0), CL_INVALID_VALUE, "an element of region is 0");
  return region;
}

/// Pitches of 0 mean no gaps.
void set_pitches(Place& place, size_t row_pitch, size_t slice_pitch, const Size3& region) {
  place.row_pitch = row_pitch != 0 ? row_pitch : region[0];
  require(place.row_pitch >= region[0], CL_INVALID_VALUE, "a row pitch is less than a row of the region");
  const uint64_t slice = multiply_add(region[1], place.row_pitch, 0);
  place.slice_pitch = slice_pitch != 0 ? slice_pitch : slice;
  require(place.slice_pitch >= slice, CL_INVALID_VALUE, "a slice pitch is less than a slice of the region");
}

Place rectangle_at(Place place, const Rectangle& rectangle, const Size3& region) {
  set_pitches(place, rectangle.row_pitch, rectangle.slice_pitch, region);
  require(place.slice_pitch % place.row_pitch == 0, CL_INVALID_VALUE,
          "a slice pitch is not a multiple of its row pitch");
  place.offset = offset_of(place, checked_triple(rectangle.origin, "an origin"));
  return place;
}

Area inside_buffer(Place place, const Size3& region) {
  require(end_of(place, region) <= place.object->size(), CL_INVALID_VALUE, "the region ends at byte ",
          end_of(place, region), " of a buffer of ", place.object->size());
  return {std::move(place), region};
}

bool overlap(const Place& first, const Place& second, const Size3& region) {
  return &first.object->storage() == &second.object->storage() &&
         rows_overlap(first.rows_in_storage(), region, second.rows_in_storage(), region);
}

Copy copy_between(Area from, Place to) {
  require(!overlap(from.place, to, from.region), CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  return {std::move(from.place), std::move(to), from.region};
}

/// The image's pixels without gaps in a buffer.
Place packed_in_buffer(const Context& context, cl_mem handle, size_t offset, const Area& image) {
  Place place{checked_buffer(context, handle), offset};
  const MemoryObject& object = *image.place.object;
  require(object.type() != CL_MEM_OBJECT_IMAGE1D_BUFFER || object.parent() != place.object.get(), CL_INVALID_MEM_OBJECT,
          "the image was made from this buffer");
  set_pitches(place, 0, 0, image.region);
  return inside_buffer(std::move(place), image.region).place;
}

Fill fill_with(Area area, const void* pattern, size_t size) {
  Fill fill{std::move(area.place), area.region, {}, static_cast<uint32_t>(size)};
  std::memcpy(fill.pattern_bytes.data(), pattern, size);
  return fill;
}

Fill checked_fill(Area area, const void* pattern, size_t size) {
  require_not_null(pattern, "pattern");
  require(std::has_single_bit(size) && size <= sizeof(Fill::pattern_bytes), CL_INVALID_VALUE,
          "pattern_size must be a power of two up to 128");
  require(area.place.offset % size == 0 && area.region[0] % size == 0, CL_INVALID_VALUE,
          "the start and the size must be multiples of pattern_size");
  return fill_with(std::move(area), pattern, size);
}

}  // namespace

Area buffer_range(const Context& context, cl_mem buffer, size_t offset, size_t size) {
  return inside_buffer({checked_buffer(context, buffer), offset}, {size, 1, 1});
}

Area buffer_rectangle(const Context& context, cl_mem buffer, const Rectangle& rectangle, const size_t* region) {
  Place start{checked_buffer(context, buffer)};
  const Size3 sizes = checked_region(region);
  return inside_buffer(rectangle_at(std::move(start), rectangle, sizes), sizes);
}

Area image_area(const Context& context, cl_mem image, const size_t* origin, const size_t* region) {
  MemoryObject& object = checked_image(context, image);
  const ImageLayout& layout = object.image();
  const Size3 start = checked_triple(origin, "origin");
  const Size3 sizes = checked_region(region);
  // The API counts the layers of a 1-D array as rows.
  const bool rows_are_layers = object.type() == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const Size3 whole = rows_are_layers ? Size3{layout.width, layout.layers, 1}
                                      : Size3{layout.width, layout.height, layout.depth * layout.layers};
  for (size_t i = 0; i < whole.size(); ++i) {
    require(start[i] < whole[i] && sizes[i] <= whole[i] - start[i], CL_INVALID_VALUE, "origin[", i, "] and region[", i,
            "] reach outside the image, whose size there is ", whole[i]);
  }
  Place place{object, 0, rows_are_layers ? layout.slice_pitch : layout.row_pitch, layout.slice_pitch};
  place.offset = offset_of(place, {start[0] * layout.pixel_bytes, start[1], start[2]});
  return {std::move(place), {sizes[0] * layout.pixel_bytes, sizes[1], sizes[2]}};
}

Place host_place(const void* pointer) {
  require_not_null(pointer, "a pointer to the data");
  return {.offset = as_address(pointer)};
}

Place host_rectangle(const void* pointer, const Rectangle& rectangle, const size_t* region) {
  return rectangle_at(host_place(pointer), rectangle, checked_region(region));
}

Place host_image(const void* pointer, const Area& image, size_t row_pitch, size_t slice_pitch) {
  const cl_mem_object_type type = image.place.object->type();
  require(slice_pitch == 0 || ImageShape(type).has_slices(), CL_INVALID_VALUE,
          "the slice pitch must be 0 for this image");
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch != 0) row_pitch = std::exchange(slice_pitch, 0);
  Place place = host_place(pointer);
  set_pitches(place, row_pitch, slice_pitch, image.region);
  return place;
}

Copy read_into(Area from, Place to) {
  require_host_may_read(*from.place.object);
  return {std::move(from.place), std::move(to), from.region};
}

Copy write_from(Place from, Area to) {
  require_host_may_write(*to.place.object);
  return {std::move(from), std::move(to.place), to.region};
}

Copy copy_buffer(const Context& context, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size) {
  Area source = buffer_range(context, from, from_offset, size);
  return copy_between(std::move(source), buffer_range(context, to, to_offset, size).place);
}

Copy copy_rectangle(const Context& context, cl_mem from, cl_mem to, const Rectangle& source, const Rectangle& target,
                    const size_t* region) {
  Area first = buffer_rectangle(context, from, source, region);
  Place second = buffer_rectangle(context, to, target, region).place;
  require(from != to || (first.place.row_pitch == second.row_pitch && first.place.slice_pitch == second.slice_pitch),
          CL_INVALID_VALUE, "a copy within one buffer must have the same pitches on both sides");
  return copy_between(std::move(first), std::move(second));
}

Copy copy_image(const Context& context, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                const size_t* region) {
  const cl_image_format& format = checked_image(context, from).image().format;
  require(std::memcmp(&format, &checked_image(context, to).image().format, sizeof format) == 0,
          CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
  Area source = image_area(context, from, from_origin, region);
  return copy_between(std::move(source), image_area(context, to, to_origin, region).place);
}

Copy copy_image_to_buffer(const Context& context, cl_mem image, cl_mem buffer, const size_t* origin,
                          const size_t* region, size_t offset) {
  const Area area = image_area(context, image, origin, region);
  return {area.place, packed_in_buffer(context, buffer, offset, area), area.region};
}

Copy copy_buffer_to_image(const Context& context, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                          const size_t* region) {
  const Area area = image_area(context, image, origin, region);
  return {packed_in_buffer(context, buffer, offset, area), area.place, area.region};
}

Copy copy_pointers(const Device& device, void* to, const void* from, size_t size) {
  require_svm(device);
  Copy copy{host_place(from), host_place(to), {size, 1, 1}};
  require(!copy.from.span(copy.region).overlaps(copy.to.span(copy.region)), CL_MEM_COPY_OVERLAP,
          "the source and the target overlap");
  return copy;
}

Fill fill_buffer(const Context& context, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                 size_t size) {
  return checked_fill(buffer_range(context, buffer, offset, size), pattern, pattern_size);
}

Fill fill_image(const Context& context, cl_mem image, const void* colour, const size_t* origin, const size_t* region) {
  Area area = image_area(context, image, origin, region);
  require_not_null(colour, "fill_color");
  const ImageLayout& layout = area.place.object->image();
  const DefaultFloatingPointEnvironment environment;
  return fill_with(std::move(area), encode_pixel(layout.format, colour).data(), layout.pixel_bytes);
}

Fill fill_pointer(const Device& device, void* to, const void* pattern, size_t pattern_size, size_t size) {
  require_svm(device);
  return checked_fill({host_place(to), {size, 1, 1}}, pattern, pattern_size);
}

void require_svm(const Device& device) {
  require(device.traits().svm != 0, CL_INVALID_OPERATION, "the device has no shared virtual memory");
}

}  // namespace weft::api

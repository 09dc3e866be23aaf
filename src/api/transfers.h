// Checks the arguments of copies and fills and makes their commands, for queues and command buffers alike.
#pragma once

#include "api/memory_checks.h"
#include "runtime/command.h"

namespace weft::api {

/// A place and the region that lies there.
struct Area {
  Place place;
  compiler::Size3 region;
};

/// One side of a rectangle copy, as the API gives it.
struct Rectangle {
  const size_t* origin;
  size_t row_pitch;
  size_t slice_pitch;
};

Area buffer_range(const Context& context, cl_mem buffer, size_t offset, size_t size);
Area buffer_rectangle(const Context& context, cl_mem buffer, const Rectangle& rectangle, const size_t* region);
Area image_area(const Context& context, cl_mem image, const size_t* origin, const size_t* region);

Place host_place(const void* pointer);
Place host_rectangle(const void* pointer, const Rectangle& rectangle, const size_t* region);
Place host_image(const void* pointer, const Area& image, size_t row_pitch, size_t slice_pitch);

Copy read_into(Area from, Place to);
Copy write_from(Place from, Area to);

Copy copy_buffer(const Context& context, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size);
Copy copy_rectangle(const Context& context, cl_mem from, cl_mem to, const Rectangle& source, const Rectangle& target,
                    const size_t* region);
Copy copy_image(const Context& context, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                const size_t* region);
Copy copy_image_to_buffer(const Context& context, cl_mem image, cl_mem buffer, const size_t* origin,
                          const size_t* region, size_t offset);
Copy copy_buffer_to_image(const Context& context, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                          const size_t* region);
Copy copy_pointers(const Device& device, void* to, const void* from, size_t size);

Fill fill_buffer(const Context& context, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                 size_t size);
Fill fill_image(const Context& context, cl_mem image, const void* colour, const size_t* origin, const size_t* region);
Fill fill_pointer(const Device& device, void* to, const void* pattern, size_t pattern_size, size_t size);

void require_svm(const Device& device);

}  // namespace weft::api

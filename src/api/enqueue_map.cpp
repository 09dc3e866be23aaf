// Mapping and migrating memory objects. A mapping points into the host's copy, so it copies nothing of its own.
#include "api/enqueue.h"
#include "api/transfers.h"

namespace weft::api {
namespace {

Migrate to_host(MemoryObject& object, ByteRange range, Use use, std::optional<HostAccess> access) {
  return {{{object, range}}, true, use, std::move(access)};
}

void* map(Queue& queue, cl_command_type type, const Area& area, cl_map_flags flags, cl_bool blocking,
          const Events& events) {
  MemoryObject& object = *area.place.object;
  check_map_flags(flags);
  if ((flags & CL_MAP_READ) != 0) require_host_may_read(object);
  if ((flags & ~CL_MAP_READ) != 0) require_host_may_write(object);
  const ByteRange range = area.place.span(area.region);
  const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION && !area.place.has_gaps(area.region);
  void* pointer = as_pointer(area.place.rows_in(host_memory()).address);
  const Submission how = checked_submission(queue, type, events, blocking);
  object.get_mapping_table().add_mapping(
      {&object, pointer, range, area.place.rows_in_storage(), area.region, flags != CL_MAP_READ});
  try {
    const HostAccess access{area.place, area.region, get_host_access_kind(flags)};
    submit(queue, to_host(object, range, discards ? Use::overwrite : Use::read, access), how, events.event);
  } catch (...) {
    object.get_mapping_table().remove_mapping(&object, pointer, MappingTable::Age::newest);
    throw;
  }
  return pointer;
}

}  // namespace

}  // namespace weft::api

using namespace weft;
using namespace weft::api;

void* clEnqueueMapBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event* waits, cl_event* event, cl_int* error) {
  return api_create(handle, error, [&](Queue& queue) {
    const Area area = buffer_range(queue.context(), buffer, offset, size);
    require(size != 0, CL_INVALID_VALUE, "size is 0");
    return map(queue, CL_COMMAND_MAP_BUFFER, area, flags, blocking, {wait_count, waits, event});
  });
}

void* clEnqueueMapImage(cl_command_queue handle, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                        cl_uint wait_count, const cl_event* waits, cl_event* event, cl_int* error) {
  return api_create(handle, error, [&](Queue& queue) {
    const Area area = image_area(queue.context(), image, origin, region);
    const MemoryObject& object = *area.place.object;
    const bool has_slices = ImageShape(object.type()).has_slices();
    require_not_null(row_pitch, "image_row_pitch");
    if (has_slices) require_not_null(slice_pitch, "image_slice_pitch");
    *row_pitch = object.image().row_pitch;
    give(slice_pitch, has_slices ? object.image().slice_pitch : 0);
    return map(queue, CL_COMMAND_MAP_IMAGE, area, flags, blocking, {wait_count, waits, event});
  });
}

cl_int clEnqueueUnmapMemObject(cl_command_queue handle, cl_mem object_handle, void* pointer, cl_uint wait_count,
                               const cl_event* waits, cl_event* event) {
  return api_call(handle, [&](Queue& queue) {
    MemoryObject& object = checked_in(queue.context(), object_handle);
    const Submission how = checked_submission(queue, CL_COMMAND_UNMAP_MEM_OBJECT, {wait_count, waits, event}, CL_FALSE);
    const std::optional<Mapping> mapping =
        object.get_mapping_table().remove_mapping(&object, pointer, MappingTable::Age::oldest);
    require(mapping.has_value(), CL_INVALID_VALUE, "mapped_ptr is not a mapping of this memory object");
    if (!mapping->writes) return submit(queue, to_host(object, {}, Use::overwrite, {}), how, event);
    const Place location{object, mapping->range.begin, mapping->rows.row_pitch, mapping->rows.slice_pitch};
    const HostAccess access{location, mapping->region, HostAccess::Kind::unmap_after_write};
    submit(queue, to_host(object, mapping->range, Use::overwrite, access), how, event);
  });
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue handle, cl_uint count, const cl_mem* objects,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* waits,
                                  cl_event* event) {
  return api_enqueue(handle, CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, {wait_count, waits, event}, [&](Queue& queue) {
    Migrate migrate{.to_host = (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0,
                    .use = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0 ? Use::overwrite : Use::read};
    for (cl_mem each : checked_filled_list(count, objects, "mem_objects")) {
      MemoryObject& object = checked_in(queue.context(), each);
      migrate.parts.push_back({object, {0, object.size()}});
    }
    check_migration_flags(flags);
    return migrate;
  });
}

// Making and describing images.
#include "api/answer.h"
#include "api/image_checks.h"
#include "api/memory_checks.h"
#include "runtime/host.h"
#include "runtime/host_bytes.h"

namespace weft::api {
namespace {

void require_supported(const cl_image_format& format, cl_mem_object_type type) {
  const auto same = [&](const cl_image_format& other) { return std::memcmp(&other, &format, sizeof format) == 0; };
  require(std::ranges::any_of(supported_formats(type), same), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "no device supports image_format for this type of image");
}

/// Whether two orders lay out the same channels, one in sRGB or as depth.
bool orders_alias(cl_channel_order first, cl_channel_order second) {
  const auto plain = [](cl_channel_order order) -> cl_channel_order {
    switch (order) {
      case CL_sRGBA: return CL_RGBA;
      case CL_sBGRA: return CL_BGRA;
      case CL_DEPTH: return CL_R;
      default: return order;
    }
  };
  return plain(first) == plain(second);
}

Ref<MemoryObject> create_view(Context& context, MemoryDescription description, const cl_image_desc& desc) {
  MemoryObject& parent = checked_in(context, desc.mem_object, CL_INVALID_IMAGE_DESCRIPTOR);
  description.flags = checked_view_flags(parent, description.flags);
  description.host_pointer = parent.description().host_pointer;
  ImageLayout& layout = description.image;
  if (desc.image_type == CL_MEM_OBJECT_IMAGE2D && parent.type() == CL_MEM_OBJECT_IMAGE2D) {
    const ImageLayout& original = parent.image();
    require(layout.width == original.width && layout.height == original.height &&
                (desc.image_row_pitch == 0 || desc.image_row_pitch == original.row_pitch),
            CL_INVALID_IMAGE_DESCRIPTOR, "an image made from another must have its sizes");
    require(layout.format.image_channel_data_type == original.format.image_channel_data_type &&
                orders_alias(layout.format.image_channel_order, original.format.image_channel_order),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "an image made from another must have its channels");
    layout = with_pitches(layout, original.row_pitch, 0, CL_INVALID_IMAGE_DESCRIPTOR);
  } else {
    require(parent.type() == CL_MEM_OBJECT_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR,
            "this type of image cannot be made from mem_object");
    require(as_address(description.host_pointer) % layout.pixel_bytes == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the buffer's host_ptr must be a multiple of the pixel's size");
    layout = with_pitches(layout, desc, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  }
  description.size = layout.bytes();
  require(description.size <= parent.size(), CL_INVALID_IMAGE_SIZE, "the image is larger than its buffer");
  return make<MemoryObject>(parent, 0, std::move(description));
}

/// `pitch_error` is the code for bad pitches, which the older calls name differently.
Ref<MemoryObject> create_image(Context& context, const cl_mem_properties* properties, cl_mem_flags flags,
                               const cl_image_format* format, const cl_image_desc* desc, void* pointer,
                               cl_int pitch_error = CL_INVALID_IMAGE_DESCRIPTOR) {
  MemoryDescription description{.flags = flags, .properties = checked_memory_properties(properties)};
  check_memory_flags(flags);
  const ImageLayout layout = description.image = checked_layout(format, desc, CL_INVALID_IMAGE_SIZE);
  description.type = desc->image_type;
  if (desc->mem_object == nullptr || (flags & host_pointer_flags) == 0) check_host_pointer(flags, pointer);
  require_supported(*format, desc->image_type);
  if (desc->mem_object != nullptr) return create_view(context, std::move(description), *desc);

  require(desc->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR, "the image needs a buffer");
  const size_t slice_pitch = ImageShape(desc->image_type).has_slices() ? desc->image_slice_pitch : 0;
  require(pointer != nullptr || (desc->image_row_pitch == 0 && slice_pitch == 0), pitch_error,
          "the pitches must be 0 without host_ptr");
  const ImageLayout host = with_pitches(layout, *desc, pitch_error);
  const bool lent = (flags & CL_MEM_USE_HOST_PTR) != 0;
  const ImageLayout own = description.image = lent ? host : with_pitches(layout, 0, 0, pitch_error);
  description.host_pointer = lent ? pointer : nullptr;
  description.size = own.bytes();
  require(description.size <= context.max_allocation_bytes(), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "the image is larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE");
  Ref<MemoryObject> image = make<MemoryObject>(context, std::move(description));
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0) {
    copy_rows({as_address(image->initial_bytes()), own.row_pitch, own.slice_pitch},
              {as_address(pointer), host.row_pitch, host.slice_pitch},
              {own.width * own.pixel_bytes, own.height, own.depth * own.layers}, thread_limit());
  }
  return image;
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_mem clCreateImageWithProperties(cl_context handle, const cl_mem_properties* properties, cl_mem_flags flags,
                                   const cl_image_format* format, const cl_image_desc* desc, void* pointer,
                                   cl_int* error) {
  return api_create(handle, error,
                    [&](Context& context) { return create_image(context, properties, flags, format, desc, pointer); });
}

cl_mem clCreateImage(cl_context handle, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* desc,
                     void* pointer, cl_int* error) {
  return api_create(handle, error,
                    [&](Context& context) { return create_image(context, nullptr, flags, format, desc, pointer); });
}

cl_mem clCreateImage2D(cl_context handle, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* pointer, cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch};
    return create_image(context, nullptr, flags, format, &desc, pointer, CL_INVALID_IMAGE_SIZE);
  });
}

cl_mem clCreateImage3D(cl_context handle, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* pointer,
                       cl_int* error) {
  return api_create(handle, error, [&](Context& context) {
    require(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth must be above 1");
    const cl_image_desc desc{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
    return create_image(context, nullptr, flags, format, &desc, pointer, CL_INVALID_IMAGE_SIZE);
  });
}

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format* out, cl_uint* count) {
  return api_call(handle, [&](Context&) {
    check_memory_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
    require(is_image_type(type), CL_INVALID_VALUE, "image_type is not an image type");
    require(out == nullptr || capacity != 0, CL_INVALID_VALUE, "num_entries is 0");
    const std::vector<cl_image_format> formats = supported_formats(type);
    if (out != nullptr) std::copy_n(formats.begin(), std::min<size_t>(capacity, formats.size()), out);
    give(count, formats.size());
  });
}

cl_int clGetImageInfo(cl_mem handle, cl_image_info name, size_t capacity, void* value, size_t* size) {
  return api_call(handle, [&](MemoryObject& object) {
    const ImageLayout& layout = checked_image(object.context(), handle).image();
    const ImageShape shape(object.type());
    const Answer answer(capacity, value, size);
    switch (name) {
      case CL_IMAGE_FORMAT: return answer.as<cl_image_format>(layout.format);
      case CL_IMAGE_ELEMENT_SIZE: return answer.as<size_t>(layout.pixel_bytes);
      case CL_IMAGE_ROW_PITCH: return answer.as<size_t>(layout.row_pitch);
      case CL_IMAGE_SLICE_PITCH: return answer.as<size_t>(shape.has_slices() ? layout.slice_pitch : 0);
      case CL_IMAGE_WIDTH: return answer.as<size_t>(layout.width);
      case CL_IMAGE_HEIGHT: return answer.as<size_t>(shape.has_height ? layout.height : 0);
      case CL_IMAGE_DEPTH: return answer.as<size_t>(shape.has_depth ? layout.depth : 0);
      case CL_IMAGE_ARRAY_SIZE: return answer.as<size_t>(shape.has_layers ? layout.layers : 0);
      case CL_IMAGE_BUFFER: return answer.handle(object.parent());
      case CL_IMAGE_NUM_MIP_LEVELS:
      case CL_IMAGE_NUM_SAMPLES: return answer.as<cl_uint>(0);
      default: unknown_query(name);
    }
  });
}

// What rank 0 asks of the ranks that lend their devices.
//
// Each device carries out its requests in order, so rank 0 waits only where it needs an answer. Rank 0 also makes up
// the addresses. Once a request that has no answer fails, the device answers all later ones with that failure.
#pragma once

#include <string>
#include <vector>

#include "compiler/archive.h"
#include "runtime/command.h"
#include "support/clock.h"
#include "support/error.h"

namespace weft::remote {

/// Data travels in pieces of at most this size.
inline constexpr uint64_t piece_bytes = 256 << 10;

enum class Kind : uint32_t {
  data,      // An answer, or a piece of one.
  failure,   // In place of the rest of an answer: the error `code`, and its sentence.
  print,     // To rank 0, unasked: the body is what a kernel printed.
  list,      // Answers with the traits of the rank's devices.
  allocate,  // Answers with nothing.
  free,
  forget,
  write,    // The body goes to `address`.
  send,     // Answers, to `rank`, with `size` bytes from `address`.
  receive,  // Puts the `size` bytes that some rank sends with this ticket at `address`.
  load,     // The body is a program binary, and `address` its name from now on.
  unload,
  describe,  // Answers with the KernelLimits of kernel number `size` of the program.
  launch,    // The body is a LaunchBody.
  copy,      // The body is a TransferBody.
  fill,      // Likewise.
  fence,     // Answers with nothing.
};

/// A body may follow.
struct Message {
  Kind kind = Kind::data;
  uint32_t device = 0;  // Among those of the rank.
  uint32_t rank = 0;
  int32_t code = 0;
  uint64_t ticket = 0;  // An answer has that of its request.
  uint64_t owner = 0;   // Stands for a context.
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t sent = 0;  // By the sender's `now()`.
};

struct KernelLimits {
  uint64_t work_group_size = 0;
  uint32_t sub_group_size = 0;
};

struct LaunchBody {
  struct Object {
    uint64_t argument = 0, address = 0;
    MemoryDescription description;
  };

  compiler::NDRange range;
  compiler::Box box{};
  std::vector<std::byte> block;
  std::vector<Object> objects;
};

struct TransferBody {
  Rows from, to;
  compiler::Size3 region{};
  std::vector<std::byte> pattern;
};

template <class Archive>
void transfer(Archive& archive, KernelLimits& limits) {
  archive(limits.work_group_size, limits.sub_group_size);
}

template <class Archive>
void transfer(Archive& archive, LaunchBody::Object& object) {
  ImageLayout& i = object.description.image;
  archive(object.argument, object.address, object.description.type, object.description.size,
          i.format.image_channel_order, i.format.image_channel_data_type, i.pixel_bytes, i.width, i.height, i.depth,
          i.layers, i.row_pitch, i.slice_pitch);
}

template <class Archive>
void transfer(Archive& archive, LaunchBody& body) {
  compiler::NDRange& r = body.range;
  archive(r.dimensions, r.offset, r.global, r.local, body.box.begin, body.box.end, body.block, body.objects);
}

template <class Archive>
void transfer(Archive& archive, TransferBody& body) {
  for (Rows* rows : {&body.from, &body.to}) archive(rows->address, rows->row_pitch, rows->slice_pitch);
  archive(body.region, body.pattern);
}

/// The traits that a device keeps when it is lent.
struct LentTraits {
  DeviceTraits traits;
};

template <class Archive>
void transfer(Archive& archive, LentTraits& lent) {
  DeviceTraits& t = lent.traits;
  archive(t.type, t.name, t.short_name, t.uuid, t.vendor_id, t.compute_units, t.megahertz, t.vector_bytes, t.fast_fma,
          t.max_work_group_size, t.max_local_size, t.sub_group_sizes, t.work_group_multiple, t.global_bytes,
          t.max_allocation_bytes, t.cache_bytes, t.cache_line_bytes, t.local_bytes, t.dedicated_local_memory,
          t.constant_bytes, t.parameter_bytes);
}

template <class Body>
std::string pack(const Body& body) {
  compiler::ArchiveWriter archive;
  archive(body);
  return std::move(archive.bytes());
}

template <class Body>
Body unpack(std::string_view bytes) {
  Body body;
  compiler::ArchiveReader archive(bytes);
  archive(body);
  require(archive.complete(), CL_OUT_OF_RESOURCES, "the ranks do not all run the same build of Weft");
  return body;
}

}  // namespace weft::remote

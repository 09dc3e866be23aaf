#include "devices/remote/lent_device.h"

#include <bit>

#include "compiler/build.h"
#include "devices/remote/request_checks.h"
#include "runtime/print_buffer.h"

namespace weft::remote {
namespace {

constexpr const char* malformed = "a request is malformed: the ranks do not all run the same build of Weft";

bool has_answer(Kind kind) {
  return kind == Kind::allocate || kind == Kind::send || kind == Kind::describe || kind == Kind::fence;
}

/// These are still carried out after a failure, so that nothing is left behind.
bool cleans_up(Kind kind) {
  return kind == Kind::free || kind == Kind::forget || kind == Kind::unload || kind == Kind::receive;
}

}  // namespace

void LentDevice::serve(const Packet& request) {
  const Message& message = request.message;
  std::optional<Error> failure = failure_;
  const auto blame = [&](int32_t code, const char* sentence) {
    if (!failure) failure.emplace(code, concat("rank ", rank_, ": ", sentence));
  };
  try {
    if (!failure || cleans_up(message.kind)) carry_out(message, request.body);
  } catch (const Error& error) {
    blame(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    blame(CL_OUT_OF_RESOURCES, "the host is out of memory");
  } catch (const std::exception& error) {
    blame(CL_OUT_OF_RESOURCES, error.what());
  }
  if (!has_answer(message.kind)) {
    failure_ = failure;
  } else if (failure) {
    link_.send(message.rank, {.kind = Kind::failure, .code = failure->code(), .ticket = message.ticket},
               failure->what());
  }
}

void LentDevice::answer(const Message& request, std::string_view body) {
  link_.send(request.rank, {.ticket = request.ticket}, body);
}

void LentDevice::carry_out(const Message& message, const std::string& body) {
  switch (message.kind) {
    case Kind::allocate: {
      require(message.size != 0 && message.size <= device_.traits().max_allocation_bytes,
              CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no room for ", message.size, " bytes");
      const auto object = make<MemoryObject>(*tenant(message.owner).context, MemoryDescription{.size = message.size});
      object->address_in(*device_.memory());
      objects_[message.address] = object;
      return answer(message);
    }
    case Kind::free: objects_.erase(message.address); return;
    case Kind::forget: tenants_.erase(message.owner); return;
    case Kind::write:
      return device_.memory()->write(own_address(message.address, body.size()), body.data(), body.size());
    case Kind::send: return send(message);
    case Kind::receive: return receive(message);
    case Kind::load: {
      Program program{tenant(message.owner).context, compiler::read_binary(body)};
      program.executable = device_.load(program.module, *program.context);
      programs_[message.address] = program;
      return;
    }
    case Kind::unload: programs_.erase(message.address); return;
    case Kind::describe: {
      const DeviceKernel& kernel = kernel_of(message);
      return answer(message, pack(KernelLimits{kernel.work_group_size_limit(), kernel.sub_group_size()}));
    }
    case Kind::launch: return launch(message, unpack<LaunchBody>(body));
    case Kind::copy: {
      const auto copy = unpack<TransferBody>(body);
      return run(message.owner, Copy{place_of(copy.from, copy.region), place_of(copy.to, copy.region), copy.region});
    }
    case Kind::fill: return fill(message, unpack<TransferBody>(body));
    case Kind::fence: return answer(message);
    default: fail(CL_OUT_OF_RESOURCES, malformed);
  }
}

LentDevice::Tenant& LentDevice::tenant(uint64_t owner) {
  Tenant& found = tenants_[owner];
  if (!found.stream) {
    found.context = Ref<Context>::adopt(new Context({device_}, {}, {}));
    found.stream = device_.open_stream(*found.context);
  }
  return found;
}

DeviceKernel& LentDevice::kernel_of(const Message& message) const {
  const auto found = programs_.find(message.address);
  require(found != programs_.end() && message.size < found->second.module->kernels.size(), CL_INVALID_KERNEL,
          "a request names a kernel that was not loaded");
  return found->second.executable->kernel(message.size);
}

Place LentDevice::place_of(const Rows& rows, const compiler::Size3& region) const {
  const auto found = objects_.lower_bound(rows.address);
  require(found != objects_.end() && rows.address - found->first <= found->second->size(), CL_INVALID_MEM_OBJECT,
          "a request names memory that was not allocated");
  Place place{found->second, rows.address - found->first, rows.row_pitch, rows.slice_pitch};
  check_region(place, region);
  return place;
}

uint64_t LentDevice::own_address(uint64_t address, uint64_t size) const {
  return place_of({address}, {size, 1, 1}).rows_in(*device_.memory()).address;
}

void LentDevice::run(uint64_t owner, const Command& command) {
  Stream& stream = *tenant(owner).stream;
  stream.run(command);
  if (stream.asynchronous()) stream.fence()->wait();
}

void LentDevice::launch(const Message& message, const LaunchBody& body) {
  DeviceKernel& kernel = kernel_of(message);
  const Program& program = programs_.at(message.address);
  require(body.block.size() >= kernel.info().block_size, CL_OUT_OF_RESOURCES, malformed);
  const auto arguments = make<Arguments>(std::make_shared<KernelCode>(
      KernelCode{program.context, {{&device_, program.module, program.executable, &kernel}}}));
  for (size_t i = 0; i < kernel.info().args.size(); ++i) {
    arguments->set_bytes(i, body.block.data() + kernel.info().args[i].offset);
  }
  std::vector<Ref<MemoryObject>> views;
  for (const LaunchBody::Object& object : body.objects) {
    require(object.argument < kernel.info().args.size(), CL_OUT_OF_RESOURCES, malformed);
    const Place place = place_of({object.address}, {object.description.size, 1, 1});
    check_view(object.description, kernel.info().args[object.argument]);
    views.push_back(make<MemoryObject>(*place.object, place.offset, object.description));
    arguments->set_object(object.argument, *views.back());
  }
  const bool is_whole = body.box.begin == compiler::Size3{} && body.box.end == body.range.global;
  const Launch launch{&kernel, HeldArguments(*arguments), body.range,
                      is_whole ? std::nullopt : std::optional(body.box)};
  check_launch(launch, device_.traits());
  link_.relax();
  std::string printed;
  {
    const PrintBuffer::Diversion diversion(printed);
    run(message.owner, launch);
  }
  if (!printed.empty()) link_.send(0, {.kind = Kind::print}, printed);
}

void LentDevice::fill(const Message& message, const TransferBody& body) {
  const size_t size = body.pattern.size();
  require(std::has_single_bit(size) && size <= sizeof(Fill::pattern_bytes) && body.region[0] % size == 0,
          CL_OUT_OF_RESOURCES, malformed);
  Fill command{
      .to = place_of(body.to, body.region), .region = body.region, .pattern_size = static_cast<uint32_t>(size)};
  std::ranges::copy(body.pattern, command.pattern_bytes.begin());
  run(message.owner, command);
}

void LentDevice::send(const Message& message) {
  const uint64_t address = own_address(message.address, message.size);
  std::string piece;
  for (uint64_t done = 0; done < message.size; done += piece.size()) {
    piece.resize(std::min(piece_bytes, message.size - done));
    device_.memory()->read(address + done, piece.data(), piece.size());
    answer(message, piece);
  }
}

void LentDevice::receive(const Message& message) {
  const uint64_t address = own_address(message.address, message.size);
  for (uint64_t done = 0; done < message.size;) {
    const Packet piece = link_.await(message.ticket);
    require(piece.body.size() <= message.size - done, CL_OUT_OF_RESOURCES, malformed);
    device_.memory()->write(address + done, piece.body.data(), piece.body.size());
    done += piece.body.size();
  }
}

}  // namespace weft::remote

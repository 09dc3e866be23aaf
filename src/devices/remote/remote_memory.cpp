#include "devices/remote/remote_memory.h"

namespace weft::remote {
namespace {

/// A busy rank queues the bytes that are sent to it, so it has to catch up once in this many.
constexpr uint64_t most_incoming = 128 << 20;

}  // namespace

uint64_t unique_number(uint64_t size) {
  static std::atomic<uint64_t> next = allocation_alignment;
  return next.fetch_add(round_up(size, allocation_alignment));
}

void Line::tell(Message message, std::string_view body) const {
  message.device = device;
  link.send(rank, message, body);
}

void Line::tell_if_there(const Message& message) const noexcept {
  try {
    tell(message);
  } catch (const std::exception&) {
    return;
  }
}

uint64_t Line::ask(Message message) const {
  message.ticket = unique_number();
  tell(message);
  return message.ticket;
}

uint64_t RemoteMemory::allocate(uint64_t size, const void* owner) {
  const uint64_t address = unique_number(size + 1);
  line_.link.await(line_.ask({.kind = Kind::allocate, .owner = as_address(owner), .address = address, .size = size}));
  return address;
}

void RemoteMemory::free(uint64_t address, uint64_t /*size*/, const void* /*owner*/) noexcept {
  line_.tell_if_there({.kind = Kind::free, .address = address});
}

void RemoteMemory::forget(const void* owner) noexcept {
  line_.tell_if_there({.kind = Kind::forget, .owner = as_address(owner)});
}

void RemoteMemory::count_incoming(uint64_t size) {
  if ((incoming_ += size) < most_incoming) return;
  incoming_ = 0;
  line_.link.await(line_.ask({Kind::fence}));
}

void RemoteMemory::write(uint64_t address, const void* from, uint64_t size) {
  for (uint64_t done = 0; done < size; done += piece_bytes) {
    const std::string_view piece(static_cast<const char*>(from) + done, std::min(piece_bytes, size - done));
    line_.tell({.kind = Kind::write, .address = address + done}, piece);
    count_incoming(piece.size());
  }
}

void RemoteMemory::read(uint64_t address, void* to, uint64_t size) {
  const uint64_t ticket = line_.ask({.kind = Kind::send, .address = address, .size = size});
  for (uint64_t done = 0; done < size;) {
    done += line_.link.await(ticket).body.copy(static_cast<char*>(to) + done, size - done);
  }
}

/// The sender is asked first, so a device only ever waits for a request that was made before its own.
bool RemoteMemory::fetch(uint64_t address, Memory& source, uint64_t source_address, uint64_t size) {
  const auto* sender = dynamic_cast<RemoteMemory*>(&source);
  for (uint64_t done = 0; sender != nullptr && done < size; done += most_incoming) {
    const uint64_t part = std::min(most_incoming, size - done);
    const uint64_t ticket =
        sender->line_.ask({.kind = Kind::send, .rank = line_.rank, .address = source_address + done, .size = part});
    line_.tell({.kind = Kind::receive, .ticket = ticket, .address = address + done, .size = part});
    count_incoming(part);
  }
  return sender != nullptr;
}

}  // namespace weft::remote

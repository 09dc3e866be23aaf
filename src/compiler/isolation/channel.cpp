#include "compiler/isolation/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <span>

namespace weft::compiler {
namespace {

constexpr uint64_t max_message_bytes = uint64_t{4} << 30;

/// `transfer_some` is `send` or `recv`, and `event` is the poll event that lets it progress.
template <class Byte, class Transfer>
bool transfer_all(const Channel& channel, std::span<Byte> bytes, Transfer transfer_some, short event) {
  while (!bytes.empty()) {
    const ssize_t count = transfer_some(channel.socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) {
      bytes = bytes.subspan(count);
      continue;
    }
    if (count == 0 || errno != EAGAIN) return false;
    pollfd request{channel.socket, event};
    if (poll(&request, 1, static_cast<int>(channel.poll_interval.count())) == 0 && channel.should_abort()) return false;
  }
  return true;
}

}  // namespace

bool Channel::send_message(std::string_view message) const {
  const uint64_t size = message.size();
  return transfer_all<const std::byte>(*this, std::as_bytes(std::span(&size, 1)), send, POLLOUT) &&
         transfer_all<const char>(*this, message, send, POLLOUT);
}

std::optional<std::string> Channel::receive_message() const {
  uint64_t size = 0;
  if (!transfer_all<std::byte>(*this, std::as_writable_bytes(std::span(&size, 1)), recv, POLLIN)) return {};
  if (size > max_message_bytes) return {};
  std::string message(size, '\0');
  if (!transfer_all<char>(*this, message, recv, POLLIN)) return {};
  return message;
}

}  // namespace weft::compiler

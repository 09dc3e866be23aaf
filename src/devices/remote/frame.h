// What the driver and the MPI helper on its rank say to each other.
//
// The program inherits a datagram socket from rank 0's helper. Each process that loads the driver sends one end of a
// new stream socket through it, and so opens a session. The helpers carry a session's frames between its streams, one
// on each rank, in order for each pair of ranks.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace weft::remote {

/// `size` bytes follow.
struct Frame {
  uint32_t rank = 0;  // Where it goes, when the driver writes it, and where it came from, when the driver reads it.
  uint32_t size = 0;
  uint64_t session = 0;  // For the helpers alone.
};

/// In place of the rank of a frame of no size, which the driver writes to its own helper. MPI has to be polled, and
/// each poll interrupts a kernel.
enum class Notice : uint8_t {
  attend,    // Somebody waits for a frame. Any other frame says so too.
  relax,     // Nobody does.
  send_off,  // Likewise, and the helper writes this back once the frames before it have left.
};

/// The driver's function `void (int stream, uint32_t rank)`, which serves a session until its stream ends.
inline constexpr const char* lend_function_name = "clLendDevicesWEFT";

/// A datagram that carries one file descriptor.
class Handover {
 public:
  static bool send(int socket, int descriptor) {
    Handover datagram;
    *CMSG_FIRSTHDR(&datagram.header_) = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&datagram.header_)), &descriptor, sizeof descriptor);
    return sendmsg(socket, &datagram.header_, MSG_NOSIGNAL) == 1;
  }

  /// -1 if none is waiting.
  static int receive(int socket) {
    Handover datagram;
    int descriptor = -1;
    if (recvmsg(socket, &datagram.header_, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != 1) return -1;
    if (cmsghdr* rights = CMSG_FIRSTHDR(&datagram.header_))
      std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
    return descriptor;
  }

 private:
  char byte_ = 0;
  iovec body_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{.msg_iov = &body_, .msg_iovlen = 1, .msg_control = control_.data(), .msg_controllen = control_.size()};
};

}  // namespace weft::remote

#include "devices/remote/link.h"

#include <cerrno>

#include "runtime/workers.h"
#include "support/clock.h"
#include "support/log.h"

namespace weft::remote {
namespace {

constexpr const char* lost = "the link to the other ranks is lost: the MPI helper on this rank has ended";
constexpr const char* forked = "a forked process cannot use the remote devices that its parent listed";

/// Two machines' clocks drift apart by less than one part in this many.
constexpr uint64_t steadiness = 5000;

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

Link::Vigil::Vigil(Link& link) : link_(link) {
  ++link.vigils_;
  if (!link.is_relaxed_) return;
  try {
    const std::lock_guard lock(link.send_mutex_);
    link.notify(Notice::attend);
  } catch (const Error&) {
    return;  // The stream has ended, as `listen` is about to find.
  }
}

Link::Link(int stream) : stream_(stream), generation_(workers::generation()) {}

void Link::send(uint32_t rank, const Message& message, std::string_view body) {
  require(generation_ == workers::generation(), CL_OUT_OF_RESOURCES, forked);
  require(body.size() < INT32_MAX / 2, CL_OUT_OF_RESOURCES, "the program is too large to send to rank ", rank);
  struct {
    Frame frame;
    Message message;
  } head{{rank, static_cast<uint32_t>(sizeof message + body.size())}, message};
  const std::lock_guard lock(send_mutex_);
  head.message.sent = now();
  is_relaxed_ = false;
  write(bytes_of(head), body);
}

void Link::notify(Notice notice) {
  is_relaxed_ = notice != Notice::attend;
  write(bytes_of(Frame{.rank = static_cast<uint32_t>(notice)}), {});
  // A vigil that began before this did not see the need to speak.
  if (notice != Notice::attend && vigils_ != 0) notify(Notice::attend);
}

void Link::relax() {
  const std::lock_guard lock(send_mutex_);
  if (!is_relaxed_ && vigils_ == 0) notify(Notice::relax);
}

void Link::send_off() {
  std::unique_lock sending(send_mutex_);
  if (is_relaxed_) return;
  notify(Notice::send_off);
  const uint64_t asked = ++send_offs_asked_;
  sending.unlock();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_ended_ || send_offs_done_ >= asked; });
}

void Link::write(std::string_view head, std::string_view body) {
  std::array<iovec, 2> parts{
      {{const_cast<char*>(head.data()), head.size()}, {const_cast<char*>(body.data()), body.size()}}};
  while (parts[0].iov_len + parts[1].iov_len != 0) {
    const msghdr all{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    ssize_t sent = sendmsg(stream_.descriptor(), &all, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    require(sent > 0, CL_OUT_OF_RESOURCES, lost);
    for (iovec& part : parts) {
      const size_t done = std::min<size_t>(sent, part.iov_len);
      part = {static_cast<char*>(part.iov_base) + done, part.iov_len - done};
      sent -= static_cast<ssize_t>(done);
    }
  }
}

bool Link::read_exactly(void* to, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = recv(stream_.descriptor(), static_cast<char*>(to) + done, size - done, MSG_WAITALL);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(got, 0);
  }
  return true;
}

uint64_t Link::arrival(uint32_t rank, uint64_t sent) {
  const uint64_t time = now();
  Lag& lag = lags_[rank];
  const auto taken = static_cast<int64_t>(time - sent);
  const auto least = static_cast<int64_t>(lag.nanoseconds + (time - lag.seen) / steadiness);
  lag = {lag.seen == 0 ? taken : std::min(taken, least), time};
  return sent + lag.nanoseconds;
}

void Link::read_frames(const std::function<void(Packet)>& take_request) {
  for (Frame frame; read_exactly(&frame, sizeof frame);) {
    if (frame.size == 0) {
      const std::lock_guard lock(mutex_);
      ++send_offs_done_;
      changed_.notify_all();
      continue;
    }
    if (frame.size < sizeof(Message)) break;
    Packet packet{.body = std::string(frame.size - sizeof(Message), '\0')};
    if (!read_exactly(&packet.message, sizeof(Message)) || !read_exactly(packet.body.data(), packet.body.size())) break;
    packet.arrived = arrival(frame.rank, packet.message.sent);
    if (packet.message.kind > Kind::failure) {
      take_request(std::move(packet));
      continue;
    }
    const std::lock_guard lock(mutex_);
    const uint64_t ticket = packet.message.ticket;
    if (abandoned_.erase(ticket) == 0) answers_[ticket].push_back(std::move(packet));
    changed_.notify_all();
  }
}

void Link::listen(const std::function<void(Packet)>& take_request) {
  try {
    read_frames(take_request);
  } catch (const std::exception& error) {
    log("the link to the other ranks has failed: ", error.what());
  }
  shutdown(stream_.descriptor(), SHUT_RDWR);  // So the helper ends the session on every rank, and no writer waits.
  const std::lock_guard lock(mutex_);
  has_ended_ = true;
  changed_.notify_all();
}

Packet Link::await(uint64_t ticket) {
  require(generation_ == workers::generation(), CL_OUT_OF_RESOURCES, forked);
  const Vigil vigil(*this);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return has_ended_ || answers_.contains(ticket); });
  const auto found = answers_.find(ticket);
  require(found != answers_.end(), CL_OUT_OF_RESOURCES, lost);
  Packet packet = std::move(found->second.front());
  found->second.pop_front();
  if (found->second.empty()) answers_.erase(found);
  if (packet.message.kind == Kind::failure) throw Error(packet.message.code, packet.body);
  return packet;
}

void Link::abandon(uint64_t ticket) {
  if (generation_ != workers::generation()) return;
  const std::lock_guard lock(mutex_);
  if (answers_.erase(ticket) == 0) abandoned_.insert(ticket);
}

}  // namespace weft::remote

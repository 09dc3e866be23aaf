#include "cluster/router.h"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace weft::cluster {

using namespace std::chrono_literals;
using remote::Frame;
using remote::Notice;

namespace {

/// In each direction. Beyond it, the sender has to wait.
constexpr size_t most_held_bytes = 4 << 20;
constexpr int stream_buffer_bytes = 1 << 20;
constexpr std::chrono::nanoseconds shortest_sleep = 30us, relaxed_sleep = 2ms, longest_sleep = 10ms;

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

bool may_try_again() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Router::Parcel::Parcel(const Frame& frame) : Parcel(sizeof frame + frame.size) { this->frame() = frame; }

Router::Session::Session(int descriptor) : stream(descriptor) {
  setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &stream_buffer_bytes, sizeof stream_buffer_bytes);
}

Router::Router(int channel, Opener open) : channel_(channel), open_(std::move(open)) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
}

void Router::send(Parcel parcel, int rank, Tag tag) {
  MPI_Isend(parcel.bytes.get(), static_cast<int>(parcel.size), MPI_BYTE, rank, tag, MPI_COMM_WORLD, &parcel.request);
  sending_bytes_ += parcel.size;
  sends_.push_back(std::move(parcel));
}

void Router::tell_all(Tag tag, uint64_t session) {
  for (int rank = 0; rank < ranks_; ++rank) send(Parcel(Frame{.session = session}), rank, tag);
}

void Router::stop() {
  if (std::exchange(is_stopping_, true)) return;
  while (!sessions_.empty()) end(sessions_.begin()->first);
  tell_all(stop_tag, 0);
}

void Router::finish_sends() {
  for (; !sends_.empty() && is_done(sends_.front().request); sends_.pop_front()) {
    sending_bytes_ -= sends_.front().size;
    has_worked_ = true;
  }
}

void Router::receive() {
  // A probe that finds nothing is what makes MPI look at the network, so only a second one can find what has come.
  for (int misses = 0; misses < 2 && received_bytes_ < most_held_bytes;) {
    int found = 0, size = 0;
    MPI_Message message{};
    MPI_Status status{};
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
    misses += found == 0 ? 1 : 0;
    if (found == 0) continue;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Parcel& parcel = receives_.emplace_back(size);
    parcel.rank = status.MPI_SOURCE;
    parcel.tag = status.MPI_TAG;
    MPI_Imrecv(parcel.bytes.get(), size, MPI_BYTE, &message, &parcel.request);
    received_bytes_ += size;
    has_worked_ = true;
  }
  for (; !receives_.empty() && is_done(receives_.front().request); receives_.pop_front()) {
    deliver(std::move(receives_.front()));
    has_worked_ = true;
  }
}

void Router::deliver(Parcel parcel) {
  const uint64_t id = parcel.frame().session;
  if (parcel.tag == frame_tag && !is_stopping_ && !ended_.contains(id)) {
    if (!sessions_.contains(id)) sessions_.try_emplace(id, open_());
    parcel.frame().rank = parcel.rank;
    sessions_.at(id).outgoing.push_back(std::move(parcel));
    return;
  }
  received_bytes_ -= parcel.size;
  if (parcel.tag == end_tag) end(id);
  if (parcel.tag == stop_tag) {
    ++stops_;
    stop();
  }
}

bool Router::read(uint64_t id, Session& session) {
  for (Parcel& parcel = session.incoming; sending_bytes_ < most_held_bytes;) {
    const ssize_t got =
        recv(session.stream.descriptor(), &parcel.bytes[parcel.done], parcel.size - parcel.done, MSG_DONTWAIT);
    if (got <= 0) return got < 0 && may_try_again();
    has_worked_ = true;
    if ((parcel.done += got) < parcel.size) continue;
    const Frame frame{parcel.frame().rank, parcel.frame().size, id};
    session.is_relaxed = frame.size == 0 && frame.rank != static_cast<uint32_t>(Notice::attend);
    if (frame.size == 0) {
      session.send_offs += frame.rank == static_cast<uint32_t>(Notice::send_off) ? 1 : 0;
      parcel.done = 0;
      continue;
    }
    if (frame.rank >= static_cast<uint32_t>(ranks_) || frame.size > INT32_MAX - sizeof frame) return false;
    if (parcel.size == sizeof frame) {
      parcel = Parcel(frame);
      parcel.done = sizeof frame;
    } else {
      send(std::exchange(parcel, Parcel(sizeof frame)), static_cast<int>(frame.rank), frame_tag);
    }
  }
  return true;
}

void Router::answer_send_offs(Session& session) {
  for (; session.send_offs != 0 && sends_.empty(); --session.send_offs) {
    received_bytes_ += session.outgoing.emplace_back(Frame{}).size;
  }
}

/// What a closed stream cannot take is dropped; reading it tells that it has ended.
void Router::write(Session& session) {
  while (!session.outgoing.empty()) {
    Parcel& parcel = session.outgoing.front();
    const ssize_t sent = ::send(session.stream.descriptor(), &parcel.bytes[parcel.done], parcel.size - parcel.done,
                                MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && may_try_again()) return;
    has_worked_ = true;
    if (sent >= 0 && (parcel.done += sent) < parcel.size) return;
    received_bytes_ -= parcel.size;
    session.outgoing.pop_front();
  }
}

void Router::end(uint64_t id) {
  ended_.insert(id);
  const auto session = sessions_.find(id);
  if (session == sessions_.end()) return;
  for (const Parcel& parcel : session->second.outgoing) received_bytes_ -= parcel.size;
  sessions_.erase(session);
}

void Router::sleep() {
  std::vector<pollfd> streams{{is_stopping_ ? -1 : channel_, POLLIN, 0}};
  bool is_relaxed = !sessions_.empty() && sends_.empty() && receives_.empty();
  for (const auto& [id, session] : sessions_) {
    is_relaxed = is_relaxed && session.is_relaxed;
    const int events = (sending_bytes_ < most_held_bytes ? POLLIN : 0) | (session.outgoing.empty() ? 0 : POLLOUT);
    if (events != 0) streams.push_back({session.stream.descriptor(), static_cast<short>(events), 0});
  }
  const std::chrono::nanoseconds least = is_relaxed ? relaxed_sleep : shortest_sleep;
  const timespec limit{0, std::clamp((Clock::now() - last_work_) / 24, least, longest_sleep).count()};
  ppoll(streams.data(), streams.size(), &limit, nullptr);
}

void Router::step() {
  if (const int stream = channel_ < 0 || is_stopping_ ? -1 : remote::Handover::receive(channel_); stream >= 0) {
    sessions_.try_emplace(++last_session_, stream);
  }
  receive();
  std::vector<uint64_t> closed;
  for (auto& [id, session] : sessions_) {
    if (!read(id, session)) closed.push_back(id);
    finish_sends();
    answer_send_offs(session);
    write(session);
  }
  for (const uint64_t id : closed) {
    end(id);
    tell_all(end_tag, id);
  }
  finish_sends();
  if (std::exchange(has_worked_, false)) {
    last_work_ = Clock::now();
  } else {
    sleep();
  }
}

}  // namespace weft::cluster

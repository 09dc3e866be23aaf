#pragma once

#include <mpi.h>

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "devices/remote/frame.h"
#include "support/file.h"

namespace weft::cluster {

/// Carries frames between this rank's sessions and the other ranks.
///
/// MPI can only wait by spinning, so it polls instead, and sleeps for a small part of the time since it last had work.
/// It sleeps longer while the driver says that it waits for nothing.
class Router {
 public:
  /// Gives the stream of a session that rank 0 has begun.
  using Opener = std::function<int()>;

  /// Rank 0 has a `channel` through which sessions come, and the other ranks an opener.
  Router(int channel, Opener open);

  /// Does what can be done, or else sleeps briefly.
  void step();

  /// Tells the other ranks that the program has ended. They answer every other rank likewise.
  void stop();
  /// Whether every rank has stopped, and nothing is on its way.
  bool has_stopped() const { return stops_ == ranks_ && sends_.empty(); }

 private:
  using Clock = std::chrono::steady_clock;
  enum Tag : uint8_t { frame_tag, end_tag, stop_tag };

  /// A frame, header and all.
  struct Parcel {
    explicit Parcel(size_t size) : bytes(std::make_unique_for_overwrite<char[]>(size)), size(size) {}
    explicit Parcel(const remote::Frame& frame);
    remote::Frame& frame() const { return *reinterpret_cast<remote::Frame*>(bytes.get()); }

    std::unique_ptr<char[]> bytes;
    size_t size;
    size_t done = 0;  // Read from, or written to, a stream.
    MPI_Request request = MPI_REQUEST_NULL;
    int rank = 0, tag = frame_tag;
  };

  struct Session {
    explicit Session(int descriptor);

    File stream;
    Parcel incoming{sizeof(remote::Frame)};
    std::deque<Parcel> outgoing;
    bool is_relaxed = false;
    unsigned send_offs = 0;  // That are yet to be answered.
  };

  void send(Parcel parcel, int rank, Tag tag);
  void tell_all(Tag tag, uint64_t session);
  void finish_sends();
  void receive();
  void deliver(Parcel parcel);
  /// False once the stream has ended.
  bool read(uint64_t id, Session& session);
  void answer_send_offs(Session& session);
  void write(Session& session);
  void end(uint64_t id);
  void sleep();

  const int channel_;
  const Opener open_;
  int rank_ = 0, ranks_ = 0, stops_ = 0;
  bool is_stopping_ = false;
  uint64_t last_session_ = 0;
  std::map<uint64_t, Session> sessions_;
  std::set<uint64_t> ended_;
  std::deque<Parcel> sends_, receives_;
  size_t sending_bytes_ = 0, received_bytes_ = 0;
  bool has_worked_ = false;
  Clock::time_point last_work_ = Clock::now();
};

}  // namespace weft::cluster

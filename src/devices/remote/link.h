#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "devices/remote/frame.h"
#include "devices/remote/protocol.h"
#include "support/clock.h"
#include "support/file.h"

namespace weft::remote {

struct Packet {
  Message message;
  std::string body;
  uint64_t arrived = 0;  // By `now()`, had it come as promptly as any from its rank.
};

/// A session's stream to this rank's MPI helper, and the answers that have come over it. Thread-safe.
class Link {
 public:
  /// While one exists, the helper looks for frames often.
  class Vigil {
   public:
    explicit Vigil(Link& link);
    ~Vigil() { --link_.vigils_; }
    Vigil(const Vigil&) = delete;
    Vigil& operator=(const Vigil&) = delete;

   private:
    Link& link_;
  };

  explicit Link(int stream);

  /// Returns once the helper has the bytes. Throws weft::Error if it has gone.
  void send(uint32_t rank, const Message& message, std::string_view body = {});

  /// Lets the helper leave the processors to a kernel, until the next `send` or vigil.
  void relax();
  /// The same, once the helper has passed on all that it has been given.
  void send_off();

  /// Reads until the stream ends. Keeps the answers, and passes on the rest to `take_request`, which must not wait for
  /// one. Stops early if that throws, or a frame is malformed.
  void listen(const std::function<void(Packet)>& take_request);

  /// Sleeps until the next piece of an answer comes. Throws weft::Error if a failure does, or the stream ends.
  Packet await(uint64_t ticket);

  /// Nobody will wait for this answer of one piece.
  void abandon(uint64_t ticket);

 private:
  /// The least that a message of some rank has taken, by the two clocks.
  struct Lag {
    int64_t nanoseconds = 0;
    uint64_t seen = 0;
  };

  /// These two need `send_mutex_`.
  void write(std::string_view head, std::string_view body);
  void notify(Notice notice);

  void read_frames(const std::function<void(Packet)>& take_request);
  bool read_exactly(void* to, size_t size);
  uint64_t arrival(uint32_t rank, uint64_t sent);

  const File stream_;
  const unsigned generation_;
  std::map<uint32_t, Lag> lags_;  // Only the listener uses it.
  std::atomic<unsigned> vigils_ = 0;
  std::mutex send_mutex_;
  std::atomic<bool> is_relaxed_ = false;
  uint64_t send_offs_asked_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<uint64_t, std::deque<Packet>> answers_;
  std::set<uint64_t> abandoned_;
  uint64_t send_offs_done_ = 0;
  bool has_ended_ = false;
};

}  // namespace weft::remote

#pragma once

#include <memory>

#include "runtime/command.h"
#include "support/error.h"

namespace weft {

/// Which threads should carry out a command.
enum class Effort : uint8_t {
  brief,    // Quicker to do than to hand over: whichever thread has it.
  bounded,  // A worker, or a thread of the application's that has nothing to do but wait for it.
  unknown,  // Only a worker.
};

/// The failure of a command that an asynchronous stream had started earlier.
class StreamError : public Error {
 public:
  explicit StreamError(const Error& error) : Error(error) {}
};

/// Carries out commands on one device: moves the bytes that each needs, and passes it to the device's stream.
class Executor {
 public:
  Executor(Context& context, Device& device);

  Stream& stream() const { return *stream_; }
  bool asynchronous() const { return asynchronous_; }

  Effort effort(const Command& command) const;

  /// Throws weft::Error. On an asynchronous stream the command may still be running afterwards.
  void run(const Command& command) const;

 private:
  /// Where the command needs its bytes; null if the runtime has none to move.
  Memory* destination(const Command& command) const;
  void settle() const;

  const std::unique_ptr<Stream> stream_;
  Memory* const memory_;
  const bool tracks_memory_;
  const bool asynchronous_;
};

}  // namespace weft

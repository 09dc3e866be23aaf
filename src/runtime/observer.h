// How tools watch the runtime. With no observer, nothing is timed or reported.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/launch_range.h"
#include "support/clock.h"

namespace weft {

class Context;
class Memory;
class Object;
class Queue;
struct Command;
struct Launch;

/// Times by `now()`.
struct Interval {
  uint64_t start = 0;
  uint64_t end = 0;
};

/// Called on whichever thread did the work, perhaps under the runtime's locks: it must not call the API.
class Observer {
 public:
  /// A queue has carried out a command.
  virtual void ran(const Queue& queue, const Command& command, Interval time) = 0;

  /// Bytes of a memory object went from one memory to another because a command needed them.
  virtual void moved(const Memory& from, const Memory& to, uint64_t bytes, Interval time) = 0;

  /// A team has run a launch. `where` names the members, and `why` is empty if the launch was divided among them.
  virtual void placed(const Launch& /*launch*/, std::string_view /*where*/, std::string_view /*why*/) {}

  /// A call or a command failed.
  virtual void failed(std::string_view where, int32_t code, std::string_view sentence) = 0;

  /// The application has enqueued a command.
  virtual void submitted(const Command& /*command*/) {}

  /// The application has been given a new object.
  virtual void published(const Object& /*object*/) {}

 protected:
  ~Observer() = default;
};

/// The observers that the settings ask for.
std::span<Observer* const> observers();

/// Adds those of `weft check` and `weft profile`. src/tools defines it.
void add_tool_observers(std::vector<Observer*>& list);

/// "global 64x64, local 8x8"
std::string range_text(const compiler::NDRange& range);

/// Tells the observers of an error, and the context's callback if there is a context.
void report(const Context* context, std::string_view where, int32_t code, std::string_view sentence);

/// Reports the exception that is being handled, and returns its error code.
int32_t report_exception(const Context* context, std::string_view where) noexcept;

}  // namespace weft

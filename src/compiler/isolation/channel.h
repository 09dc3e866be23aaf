// Length-prefixed messages on a stream socket.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace weft::compiler {

struct Channel {
  int socket;
  std::chrono::milliseconds poll_interval;
  /// Called after each `poll_interval` without progress. The transfer fails if it returns true.
  std::function<bool()> should_abort;

  bool send_message(std::string_view message) const;
  std::optional<std::string> receive_message() const;
};

}  // namespace weft::compiler

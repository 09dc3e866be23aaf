// A random graph of commands, and a model that does the same commands one after another on the host.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <random>
#include <vector>

#include "api/calls.h"

namespace weft::test {

/// A queue, and whether it orders its commands without events.
struct Line {
  Queue queue;
  bool in_order = true;
};

/// What the graphs of all threads share: one context with every device, and two queues on each.
struct Stage {
  Stage();
  Line new_line(size_t device, bool in_order) const;

  std::vector<cl_device_id> devices;
  Owned<cl_context> context;
  Owned<cl_program> program;
  std::vector<Line> lines;
};

/// Each command waits for exactly those whose buffers it conflicts with, so every legal order gives the model's result.
class Graph {
 public:
  Graph(const Stage& stage, uint32_t seed);

  /// Enqueues a command, or releases something, or sets a user event. Never blocks.
  void step();

  /// Sets the remaining user events, waits, and compares reads, statuses and callbacks with the model.
  void finish();

 private:
  using Words = std::vector<uint32_t>;

  struct Node {
    Event event;
    const Line* line = nullptr;  // Null for a user event.
    bool doomed = false;         // It waits for an event that fails, so it must have no effect.
  };
  using NodeRef = std::shared_ptr<Node>;

  struct Array {
    Memory buffer;
    Words model;
    NodeRef writer;
    std::vector<NodeRef> readers;  // Since the writer.
  };

  struct Read {
    Words seen;
    Words expected;
  };

  /// What the driver has told a callback.
  struct Report {
    bool doomed = false;
    std::atomic<cl_int> status = CL_QUEUED;
    std::atomic<int> calls = 0;
  };

  size_t below(size_t limit) { return random_() % limit; }
  Array new_array();
  void replace_line();
  void add_command();
  void read(Array& source, size_t first, size_t count);
  void watch(const Node& node);
  void open_gate();

  /// Calls `enqueue` with a queue and the event arguments. Returns whether the command is to take effect.
  template <class Enqueue>
  bool submit(Array* source, Array* target, Enqueue enqueue);

  const Stage& stage_;
  std::mt19937 random_;
  const size_t length_;  // Of each array.
  const Kernel mix_;
  std::deque<Line> lines_;  // Only the last still holds its queue.
  std::vector<Array> arrays_;
  std::vector<NodeRef> gates_;  // User events that are not set yet.
  std::vector<NodeRef> kept_;
  std::deque<Words> written_;
  std::deque<Read> reads_;
  std::deque<Report> reports_;
  std::deque<std::atomic<int>> destructions_;  // One for each buffer.
};

}  // namespace weft::test

#include "graph.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/session.h"

namespace weft::test {
namespace {

constexpr size_t word = sizeof(uint32_t);
constexpr const char* mix_source = R"(
  kernel void mix_in(global uint* target, global const uint* source, uint salt) {
    size_t i = get_global_id(0);
    target[i] = 3 * target[i] + source[i] + salt;
  })";

/// A callback may come after the wait for its event has returned. One that never comes is a hang.
void await(const std::atomic<int>& calls) {
  while (calls == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace

Stage::Stage() : devices(device_count()) {
  check(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr));
  context = create(clCreateContext, nullptr, devices.size(), devices.data(), nullptr, nullptr);
  const char* source = mix_source;
  program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  for (size_t i = 0; i < 2 * devices.size(); ++i) lines.push_back(new_line(i / 2, i % 2 == 0));
}

Line Stage::new_line(size_t device, bool in_order) const {
  return {create(clCreateCommandQueue, context, devices[device], in_order ? 0 : out_of_order), in_order};
}

// Short commands run on the thread that enqueues them, and long ones on the workers.
Graph::Graph(const Stage& stage, uint32_t seed)
    : stage_(stage), random_(seed), length_(1 + below(seed % 8 == 0 ? 200'000 : 2000)), mix_(stage.program, "mix_in") {
  replace_line();
  for (int i = 0; i < 4; ++i) arrays_.push_back(new_array());
}

Graph::Array Graph::new_array() {
  Words model(length_, random_());
  Memory buffer = create(clCreateBuffer, stage_.context, CL_MEM_COPY_HOST_PTR, length_ * word, model.data());
  const auto count = [](cl_mem, void* calls) { ++*static_cast<std::atomic<int>*>(calls); };
  check(clSetMemObjectDestructorCallback(buffer, count, &destructions_.emplace_back()));
  return {std::move(buffer), std::move(model)};
}

void Graph::replace_line() {
  if (!lines_.empty()) lines_.back().queue = {};
  const size_t device = below(stage_.devices.size());
  lines_.push_back(stage_.new_line(device, below(2) == 0));
}

template <class Enqueue>
bool Graph::submit(Array* source, Array* target, Enqueue enqueue) {
  const Line& line = below(3) == 0 ? lines_.back() : stage_.lines[below(stage_.lines.size())];
  std::vector<NodeRef> earlier;
  if (target != nullptr) earlier = target->readers;
  for (const Array* array : {source, target}) {
    if (array != nullptr && array->writer) earlier.push_back(array->writer);
  }
  if (line.in_order && below(4) != 0) std::erase_if(earlier, [&](const NodeRef& node) { return node->line == &line; });
  for (const auto* others : {&gates_, &kept_}) {
    if (!others->empty() && below(6) == 0) earlier.push_back((*others)[below(others->size())]);
  }

  const auto node = std::make_shared<Node>();
  node->line = &line;
  std::vector<cl_event> waits;
  for (const NodeRef& other : earlier) {
    waits.push_back(other->event);
    node->doomed |= other->doomed;
  }
  check(enqueue(line.queue.get(), waits.size(), waits.empty() ? nullptr : waits.data(), node->event.address()));
  check(clFlush(line.queue));
  // Host memory has to outlive its command, and the callback tells when that is over.
  if (source == nullptr || target == nullptr || below(4) == 0) watch(*node);
  if (below(3) == 0) kept_.push_back(node);
  if (node->doomed) return false;

  if (source != nullptr) source->readers.push_back(node);
  if (target != nullptr) {
    target->writer = node;
    target->readers.clear();
  }
  return true;
}

void Graph::watch(const Node& node) {
  Report& report = reports_.emplace_back();
  report.doomed = node.doomed;
  const auto note = [](cl_event, cl_int status, void* data) {
    static_cast<Report*>(data)->status = status;
    ++static_cast<Report*>(data)->calls;
  };
  check(clSetEventCallback(node.event, CL_COMPLETE, note, &report));
}

void Graph::read(Array& source, size_t first, size_t count) {
  Read& result = reads_.emplace_back(Read{Words(count), Words(count)});
  const bool runs = submit(&source, nullptr, [&](cl_command_queue on, auto... events) {
    return clEnqueueReadBuffer(on, source.buffer, CL_FALSE, first * word, count * word, result.seen.data(), events...);
  });
  if (runs) std::copy_n(&source.model[first], count, result.expected.data());
}

void Graph::add_command() {
  const size_t index = below(arrays_.size());
  Array& target = arrays_[index];
  Array& source = arrays_[(index + 1 + below(arrays_.size() - 1)) % arrays_.size()];
  const size_t count = below(4) == 0 ? length_ : 1 + below(length_);
  const size_t first = below(length_ - count + 1);
  const size_t from = below(length_ - count + 1);
  const uint32_t salt = random_();
  uint32_t* model = &target.model[first];

  switch (below(8)) {
    case 0: {
      Words& words = written_.emplace_back(count);
      std::iota(words.data(), words.data() + count, salt);
      const auto write = [&](cl_command_queue on, auto... events) {
        return clEnqueueWriteBuffer(on, target.buffer, CL_FALSE, first * word, count * word, words.data(), events...);
      };
      if (submit(nullptr, &target, write)) std::copy_n(words.data(), count, model);
      break;
    }
    case 1: {
      const auto fill = [&](cl_command_queue on, auto... events) {
        return clEnqueueFillBuffer(on, target.buffer, &salt, word, first * word, count * word, events...);
      };
      if (submit(nullptr, &target, fill)) std::fill_n(model, count, salt);
      break;
    }
    case 2: {
      const auto copy = [&](cl_command_queue on, auto... events) {
        return clEnqueueCopyBuffer(on, source.buffer, target.buffer, from * word, first * word, count * word,
                                   events...);
      };
      if (submit(&source, &target, copy)) std::copy_n(&source.model[from], count, model);
      break;
    }
    case 3:
      submit(nullptr, &target, [&](cl_command_queue on, auto... events) {
        const cl_mem_migration_flags flags = salt % 2 == 0 ? 0 : CL_MIGRATE_MEM_OBJECT_HOST;
        return clEnqueueMigrateMemObjects(on, 1, target.buffer.address(), flags, events...);
      });
      break;
    case 4: read(source, first, count); break;
    default: {
      mix_.set(0, target.buffer);
      mix_.set(1, source.buffer);
      mix_.set(2, salt);
      const auto launch = [&](cl_command_queue on, auto... events) {
        return clEnqueueNDRangeKernel(on, mix_, 1, &first, &count, nullptr, events...);
      };
      if (!submit(&source, &target, launch)) break;
      const uint32_t* added = &source.model[first];
      for (size_t i = 0; i < count; ++i) model[i] = 3 * model[i] + added[i] + salt;
    }
  }
}

void Graph::open_gate() {
  std::swap(gates_[below(gates_.size())], gates_.back());
  check(clSetUserEventStatus(gates_.back()->event, gates_.back()->doomed ? -1000 : CL_COMPLETE));
  gates_.pop_back();
}

void Graph::step() {
  switch (below(20)) {
    case 0:
      gates_.push_back(std::make_shared<Node>(Node{create(clCreateUserEvent, stage_.context), nullptr, below(3) == 0}));
      break;
    case 1:
      if (!gates_.empty()) open_gate();
      break;
    case 2: replace_line(); break;
    case 3: arrays_[below(arrays_.size())] = new_array(); break;
    default: add_command();
  }
}

void Graph::finish() {
  while (!gates_.empty()) open_gate();
  const std::vector<NodeRef> nodes = std::exchange(kept_, {});  // So that the last reads are not doomed.
  for (Array& array : arrays_) {
    read(array, 0, length_);
    kept_.clear();
  }
  arrays_.clear();

  for (const NodeRef& node : nodes) {
    EXPECT_EQ(clWaitForEvents(1, node->event.address()),
              node->doomed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
    EXPECT_EQ(status_of(node->event) < 0, node->doomed);
  }
  for (const Report& report : reports_) await(report.calls);
  for (const std::atomic<int>& calls : destructions_) await(calls);
  for (const Report& report : reports_) {
    EXPECT_EQ(report.calls, 1);
    EXPECT_TRUE(report.doomed ? report.status < 0 : report.status == CL_COMPLETE) << report.status;
  }
  for (const std::atomic<int>& calls : destructions_) EXPECT_EQ(calls, 1);
  for (size_t i = 0; i < reads_.size(); ++i) EXPECT_TRUE(reads_[i].seen == reads_[i].expected) << "read " << i;
}

}  // namespace weft::test

// What ten times the work costs: memory after more launches and programs, and processor time for longer kernels and
// deeper queues. Each line has a name, the figure for the smaller size, that for the larger, and their ratio.

#include <ctime>
#include <regex>

#include "runner.h"

namespace bench {
namespace {

struct Line {
  std::string name;
  size_t size;  // The smaller.
  std::function<double(size_t)> measure;
};

/// Of all the process's threads.
double processor_seconds(const Step& step) {
  const std::clock_t start = std::clock();
  step();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

class Growth {
 public:
  explicit Growth(const Session& session)
      : session_(session),
        buffer_(session.context, CL_MEM_READ_WRITE, 1 << 20),
        add_(build_increment(session.context)) {
    session.queue.enqueueFillBuffer(buffer_, 0, 0, 1 << 20);
    add_.setArg(0, buffer_);
    launch(session.queue);
  }

  /// Resident bytes once there have been this many in all.
  double after_launches(size_t count) {
    for (; launches_ < count; ++launches_) {
      cl::Event event;
      session_.queue.enqueueNDRangeKernel(add_, cl::NullRange, 64 + launches_ % 977, cl::NullRange, nullptr, &event);
      if (launches_ % 100 == 0) event.wait();
    }
    increments_ = 0;
    session_.queue.enqueueFillBuffer(buffer_, 0, 0, sizeof(int));
    return static_cast<double>(resident_bytes());
  }

  double after_programs(size_t count) {
    for (; programs_ < count; ++programs_) run_once("a[1] += " + std::to_string(programs_) + ";");
    return static_cast<double>(resident_bytes());
  }

  /// To build and launch a kernel of `count` copies of a statement, in which @ is the copy's number.
  double long_kernel(const std::string& statement, size_t count) const {
    std::string body = "local uint tile[64]; uint l = get_local_id(0), i = 64 + get_global_id(0), x = a[i], y = i;\n";
    const std::regex number("@");
    for (size_t i = 1; i <= count; ++i) body += std::regex_replace(statement, number, std::to_string(i)) + '\n';
    return processor_seconds([&] { run_once(body + "a[i] = x + y;", 1 << 14, 64); });
  }

  /// To enqueue `count` launches behind a user event, and then run them. Each waits for the last, or for the event.
  double deep_queue(cl_command_queue_properties flags, bool chained, size_t count) {
    const cl::CommandQueue queue(session_.context, session_.device, flags);
    session_.queue.finish();
    return processor_seconds([&] {
      cl::UserEvent gate(session_.context);
      std::vector<cl::Event> last{gate};
      for (size_t i = 0; i < count; ++i) {
        if (chained) {
          last = {launch(queue, &last)};
        } else {
          queue.enqueueFillBuffer(buffer_, 1, sizeof(int) * (1 + i), sizeof(int), &last);
        }
      }
      gate.setStatus(CL_COMPLETE);
      queue.finish();
    });
  }

  int error() const {
    int first = 0;
    session_.queue.enqueueReadBuffer(buffer_, CL_TRUE, 0, sizeof first, &first);
    return std::abs(first - increments_);
  }

 private:
  cl::Event launch(const cl::CommandQueue& queue, const std::vector<cl::Event>* waits = nullptr) {
    cl::Event event;
    queue.enqueueNDRangeKernel(add_, cl::NullRange, 1, cl::NullRange, waits, &event);
    ++increments_;
    return event;
  }

  void run_once(const std::string& body, size_t global = 1, size_t local = 1) const {
    cl::Kernel kernel = build(session_.context, "kernel void run(global uint* a) {" + body + "}");
    kernel.setArg(0, buffer_);
    session_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
    session_.queue.finish();
  }

  const Session& session_;
  cl::Buffer buffer_;
  cl::Kernel add_;
  size_t launches_ = 0, programs_ = 0;
  int increments_ = 0;  // Of the buffer's first element.
};

}  // namespace

void measure_growth(const Session& session, Arguments lines) {
  Growth growth(session);
  const auto kernel = [&](const char* statement) { return std::bind_front(&Growth::long_kernel, &growth, statement); };
  const auto queue = [&](cl_command_queue_properties flags, bool chained) {
    return std::bind_front(&Growth::deep_queue, &growth, flags, chained);
  };
  const std::vector<Line> all{
      {"memory_launches", 100'000, std::bind_front(&Growth::after_launches, &growth)},
      {"memory_programs", 1000, std::bind_front(&Growth::after_programs, &growth)},
      {"kernel_arithmetic", 500, kernel("x = rotate(x, @u) + y; y ^= x * @;")},
      {"kernel_accesses", 200, kernel("x += a[i + (@ << 14) % 131072 + 16384]; a[i] = x * @;")},
      {"kernel_dependent_loads", 500, kernel("x += a[x & 1023];")},
      {"kernel_printf", 25, kernel("if (x == 0x7654321 + @) printf(\"@ at %d\", y);")},
      {"kernel_branches", 100, kernel("if (x % 7 == @ % 7) { a[i] = y; x += @; } y += x;")},
      {"kernel_loops", 30, kernel("for (uint k = 0; k < (x & 3); ++k) y = y * @ + k; x += y;")},
      {"kernel_barriers", 20, kernel("tile[l] = x; barrier(1); x += tile[(l + @) % 64]; barrier(1);")},
      {"kernel_calls", 30, kernel("x += as_uint(sin((float)(x % @)));")},
      {"queue_in_order", 20'000, queue(0, true)},
      {"queue_chain", 20'000, queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, true)},
      {"queue_fan", 20'000, queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, false)},
  };
  for (const Line& line : all) {
    const auto chooses = [&](const std::string& start) { return line.name.starts_with(start); };
    if (!lines.empty() && std::ranges::none_of(lines, chooses)) continue;
    const double small = line.measure(line.size), large = line.measure(10 * line.size);
    std::cout << line.name << ' ' << small << ' ' << large << ' ' << large / small << std::endl;
  }
  std::cout << "error " << growth.error() << '\n';
}

}  // namespace bench

// Memory objects in a context whose devices have separate memories.
#include <cstring>
#include <random>
#include <sstream>

#include "calls.h"

namespace weft::test {
namespace {

const Environment separate{{"WEFT_SEPARATE_CPUS", "3"}, {"WEFT_DEVICE", "cpu"}};

/// A context of all the devices, with a queue for each.
struct Cluster {
  explicit Cluster(cl_command_queue_properties flags = 0) {
    for (cl_device_id id : info<std::vector<cl_device_id>>(clGetContextInfo, context.get(), CL_CONTEXT_DEVICES)) {
      queues.push_back(create(clCreateCommandQueue, context, id, flags));
    }
  }

  Memory buffer(size_t size) const { return create(clCreateBuffer, context, 0, size, nullptr); }

  Kernel kernel(const char* source, const char* name) const {
    const auto program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    return {program, name};
  }

  void finish() const {
    for (const Queue& each : queues) check(clFinish(each));
  }

  const Owned<cl_context> context = create(clCreateContextFromType, nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr);
  std::vector<Queue> queues;
};

/// Runs the current test with separate devices, and expects the log to name exactly these moves.
void expect_moves(const std::vector<std::string>& expected) {
  Environment settings = separate;
  settings["WEFT_LOG"] = "1";
  const Outcome child = rerun(settings);
  ASSERT_EQ(child.status, 0) << child;
  const std::string prefix = "weft: moved ";
  std::vector<std::string> moves;
  std::istringstream lines(child.errors);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(prefix)) moves.push_back(line.substr(prefix.size()));
  }
  EXPECT_EQ(moves, expected);
}

TEST(Movement, OnlyTheBytesThatACommandLacksMove) {
  if (!in_child()) return expect_moves({"100 bytes from cpu0 to cpu1", "300 bytes from cpu0 to cpu1"});
  const Cluster cluster;
  const Memory from = cluster.buffer(4096);
  const Memory to = cluster.buffer(4096);
  fill(cluster.queues[0], from, 0x01010101, {}, 1024);
  fill(cluster.queues[0], to, 0, {}, 100);
  cluster.finish();
  for (const size_t size : {100, 100, 400})
    check(clEnqueueCopyBuffer(cluster.queues[1], from, to, 0, 0, size, NO_EVENTS));
  EXPECT_EQ(read_bytes(new_sub_buffer(to, 0, 400), cluster.queues[1]), Bytes(400, 1));
}

TEST(Movement, BufferThatKernelsOnlyReadStaysOnEveryDevice) {
  if (!in_child()) return expect_moves({"256 bytes from cpu0 to cpu1"});
  const Cluster cluster;
  const Kernel twice =
      cluster.kernel("kernel void twice(global const int* in, global int* out) { *out = 2 * in[63]; }", "twice");
  const Memory table = cluster.buffer(256);
  fill(cluster.queues[0], table, 21, {}, 64);
  for (int turn = 0; turn < 4; ++turn) {
    const Memory out = cluster.buffer(sizeof(int));
    twice.set(0, table);
    twice.set(1, out);
    check(clEnqueueTask(cluster.queues[turn % 2], twice, NO_EVENTS));
    EXPECT_EQ(read_bytes(out, cluster.queues[turn % 2]), (Bytes{42, 0, 0, 0}));
  }
}

TEST(Movement, ReadGoesStraightToTheHostAndDiscardingMovesNothing) {
  if (!in_child()) return expect_moves({"64 bytes from cpu0 to host"});
  const Cluster cluster;
  Memory buffer = cluster.buffer(64);
  fill(cluster.queues[0], buffer, 0x02020202, {}, 16);
  cluster.finish();
  EXPECT_EQ(read_bytes(buffer, cluster.queues[2]), Bytes(64, 2));
  check(clEnqueueMigrateMemObjects(cluster.queues[1], 1, buffer.address(), CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                   NO_EVENTS));
  EXPECT_NE(
      clEnqueueMapBuffer(cluster.queues[1], buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, 64, NO_EVENTS, nullptr),
      nullptr);
}

/// Random commands on random devices, each waiting for the one before, and the same done to a plain array.
class RandomCommands {
 public:
  explicit RandomCommands(cl_command_queue_properties flags) : cluster_(flags) {}

  void step() {
    cl_command_queue on = cluster_.queues[below(cluster_.queues.size())];
    const size_t start = below(half / unit) * unit;
    const size_t size = 1 + below(half - start);
    const size_t here = below(2) * half + start;
    const size_t there = (here + half) % (2 * half);
    const auto value = static_cast<unsigned char>(below(256));
    Event next;
    switch (below(5)) {
      case 0:
        check(clEnqueueFillBuffer(on, buffer_, &value, 1, here, size, 1, last_.address(), next.address()));
        std::memset(&model_[here], value, size);
        break;
      case 1:
        check(clEnqueueCopyBuffer(on, buffer_, buffer_, there, here, size, 1, last_.address(), next.address()));
        std::memcpy(&model_[here], &model_[there], size);
        break;
      case 2: {
        const Memory part = new_sub_buffer(buffer_, here, size);
        bump_.set(0, part);
        check(clEnqueueNDRangeKernel(on, bump_, 1, nullptr, &size, nullptr, 1, last_.address(), next.address()));
        for (size_t i = 0; i < size; ++i) ++model_[here + i];
        break;
      }
      case 3: {
        void* mapped = clEnqueueMapBuffer(on, buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, here, size, 1,
                                          last_.address(), nullptr, nullptr);
        ASSERT_NE(mapped, nullptr);
        ASSERT_EQ(std::memcmp(mapped, &model_[here], size), 0);
        *static_cast<unsigned char*>(mapped) = model_[here] = value;
        check(clEnqueueUnmapMemObject(on, buffer_, mapped, 0, nullptr, next.address()));
        break;
      }
      default: {
        Bytes seen(size);
        check(clEnqueueReadBuffer(on, buffer_, CL_TRUE, here, size, seen.data(), 1, last_.address(), next.address()));
        ASSERT_EQ(std::memcmp(seen.data(), &model_[here], size), 0);
      }
    }
    last_ = std::move(next);
  }

 private:
  static constexpr size_t half = 2048, unit = 128;

  size_t below(size_t limit) { return random_() % limit; }

  std::mt19937 random_{7};
  const Cluster cluster_;
  const Kernel bump_ = cluster_.kernel("kernel void bump(global uchar* a) { ++a[get_global_id(0)]; }", "bump");
  const Memory buffer_ = cluster_.buffer(2 * half);
  Bytes model_ = Bytes(2 * half, 0);
  Event last_ = fill(cluster_.queues[0], buffer_, 0, {}, 2 * half / sizeof(int));
};

TEST(Movement, RandomCommandsAgreeWithAPlainArray) {
  if (!in_child()) {
    const Outcome child = rerun(separate);
    EXPECT_EQ(child.status, 0) << child;
  }
  for (const cl_command_queue_properties flags : {cl_command_queue_properties{0}, out_of_order}) {
    RandomCommands commands(flags);
    for (int i = 0; i < 1000; ++i) ASSERT_NO_FATAL_FAILURE(commands.step()) << "step " << i;
  }
}

TEST(AsynchronousStream, PassesTheTestsOfOrderAndTransfer) {
  const Outcome child =
      run_process({std::filesystem::read_symlink("/proc/self/exe"),
                   "--gtest_filter=*Queue.*:Failed*.*:Profiling.*:Map.*:Image.*:CommandBuffer.*:Svm.*:"
                   "NativeKernel.*:Buffer.Goes*:Callback.Gets*:-*Thousand*"},
                  {{"WEFT_SEPARATE_CPUS", "1"}, {"WEFT_DEVICE", "cpu"}});
  EXPECT_EQ(child.status, 0) << child;
}

}  // namespace
}  // namespace weft::test

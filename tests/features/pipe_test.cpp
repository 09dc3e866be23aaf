#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "support/opencl.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

const char* const source = R"(
typedef struct { int value; char check[3]; } Packet;
Packet wrap(int value) { return (Packet){value, {1, 2, value}}; }
int unwrap(Packet packet) { return packet.check[2] == (char)packet.value ? packet.value : -2; }

kernel void put(write_only pipe Packet p, global int* refused, int first) {
  const Packet packet = wrap(first + get_global_id(0));
  if (write_pipe(p, &packet) != 0) atomic_inc(refused);
}
kernel void get(read_only pipe Packet p, global int* out) {
  Packet packet;
  out[get_global_id(0)] = read_pipe(p, &packet) == 0 ? unwrap(packet) : -1;
}
kernel void put_by_group(write_only pipe Packet p) {
  const reserve_id_t id = work_group_reserve_write_pipe(p, get_local_size(0));
  const Packet packet = wrap(get_global_id(0));
  write_pipe(p, id, get_local_id(0), &packet);
  work_group_commit_write_pipe(p, id);
}
kernel void get_by_sub_group(read_only pipe Packet p, global int* out) {
  const reserve_id_t id = sub_group_reserve_read_pipe(p, get_sub_group_size());
  Packet packet;
  out[get_global_id(0)] = read_pipe(p, id, get_sub_group_local_id(), &packet) == 0 ? unwrap(packet) : -1;
  sub_group_commit_read_pipe(p, id);
}
kernel void describe(read_only pipe Packet p, global int* out) {
  out[0] = get_pipe_num_packets(p);
  out[1] = get_pipe_max_packets(p);
  out[2] = is_valid_reserve_id(reserve_read_pipe(p, out[0] + 1));
  out[3] = is_valid_reserve_id(CLK_NULL_RESERVE_ID);
})";

class Pipe : public testing::Test {
 protected:
  void SetUp() override {
    if (!device_info<cl_bool>(CL_DEVICE_PIPE_SUPPORT)) GTEST_SKIP() << "the device has no pipes";
    program_ = build(source, "-cl-std=CL3.0");
  }

  static Owned<cl_mem> make_pipe(cl_uint packets) { return create(clCreatePipe, context(), 0, 8, packets, nullptr); }
  Kernel kernel(const std::string& name) const { return {program_, name}; }

 private:
  Owned<cl_program> program_;
};

std::vector<int> sorted(std::vector<int> values) {
  std::ranges::sort(values);
  return values;
}

std::vector<int> counting(int first, size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST_F(Pipe, EveryPacketArrivesOnceAsTheRingWraps) {
  const Owned pipe = make_pipe(3000);
  const Buffer<int> refused{0};
  const Buffer<int> out(3000);
  for (const int first : {0, 5000, 10000}) {
    kernel("put").run({.global = {3000}}, pipe, refused, first);
    kernel("get").run({.global = {3000}}, pipe, out);
    EXPECT_EQ(sorted(out.read()), counting(first, 3000));
  }
  EXPECT_EQ(refused.read()[0], 0);
}

TEST_F(Pipe, RefusesWritesWhenFullAndReadsWhenEmpty) {
  const Owned pipe = make_pipe(5);
  const Buffer<int> refused{0};
  for (int i = 0; i < 7; ++i) kernel("put").run({.global = {1}}, pipe, refused, i);
  EXPECT_EQ(refused.read()[0], 2);
  const Buffer<int> facts(4);
  kernel("describe").run({.global = {1}}, pipe, facts);
  EXPECT_THAT(facts.read(), ElementsAre(5, 5, 0, 0));
  const Buffer<int> out(1);
  for (const int expected : {0, 1, 2, 3, 4, -1}) {
    kernel("get").run({.global = {1}}, pipe, out);
    EXPECT_EQ(out.read()[0], expected);
  }
}

TEST_F(Pipe, GroupReservationsKeepTheirOrder) {
  const Owned pipe = make_pipe(200);
  const Buffer<int> out(200);
  kernel("put_by_group").run({.global = {200}, .local = {50}}, pipe);
  kernel("get_by_sub_group").run({.global = {200}, .local = {2}}, pipe, out);
  const std::vector<int> values = out.read();
  EXPECT_EQ(sorted(values), counting(0, 200));
  for (size_t i = 0; i < values.size(); i += 2) EXPECT_EQ(values[i + 1], values[i] + 1);
}

}  // namespace
}  // namespace weft::test

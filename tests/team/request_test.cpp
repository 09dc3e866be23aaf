// A rank that lends its devices, spoken to as its helper would, but within this process.
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

#include "devices/remote/frame.h"
#include "devices/remote/protocol.h"
#include "support/fuzz.h"
#include "support/opencl.h"

namespace weft::remote {
namespace {

constexpr uint64_t buffer = 0x10000, buffer_bytes = 1024, program = 0x20000, last_ticket = 0x7e57'7e57'7e57;

/// A message and its body.
std::string request(const Message& message, std::string_view body = {}) {
  return std::string(reinterpret_cast<const char*>(&message), sizeof message).append(body);
}

Message message_of(const std::string& request) {
  Message message;
  std::memcpy(&message, request.data(), std::min(request.size(), sizeof message));
  return message;
}

class Session {
 public:
  Session() {
    const auto lend = reinterpret_cast<void (*)(int, uint32_t)>(
        clGetExtensionFunctionAddressForPlatform(test::platform(), lend_function_name));
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw std::runtime_error("socketpair");
    stream_ = ends[0];
    lender_ = std::jthread(lend, ends[1], 1);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { close(stream_); }

  /// The answers to the requests and to a fence behind them. That one is missing if the rank has ended the session.
  std::vector<std::string> answers_to(const std::vector<std::string>& requests) const {
    for (const std::string& each : requests) {
      send(each);
      // A rank waits for the bytes that it has been told to expect, or for word that they will not come.
      const Message message = message_of(each);
      if (message.kind == Kind::receive) send(request({.ticket = message.ticket}, "12345678"));
      if (message.kind == Kind::receive) send(request({.kind = Kind::failure, .code = -5, .ticket = message.ticket}));
    }
    send(request({.kind = Kind::fence, .ticket = last_ticket}));
    std::vector<std::string> answers;
    for (Frame frame; recv(stream_, &frame, sizeof frame, MSG_WAITALL) == sizeof frame;) {
      if (frame.size == 0) continue;
      std::string& answer = answers.emplace_back(frame.size, '\0');
      recv(stream_, answer.data(), answer.size(), MSG_WAITALL);
      if (message_of(answer).ticket == last_ticket) break;
    }
    return answers;
  }

 private:
  void send(const std::string& request) const {
    const Frame frame{.size = static_cast<uint32_t>(request.size())};
    ::send(stream_, &frame, sizeof frame, MSG_NOSIGNAL);
    ::send(stream_, request.data(), request.size(), MSG_NOSIGNAL);
  }

  int stream_ = -1;
  std::jthread lender_;
};

/// Its kernel keeps within any arguments that a rank accepts.
const std::string& binary() {
  static const std::string bytes = [] {
    const auto built = test::build(R"(kernel void mark(global uchar* out, local uchar* spare, read_only image2d_t in) {
      if (out && get_global_id(0) == 8) *out = 100 + read_imageui(in, get_image_dim(in) - 1).x;
    })");
    std::string result(test::info<size_t>(clGetProgramInfo, built.get(), CL_PROGRAM_BINARY_SIZES), '\0');
    char* address = result.data();
    test::check(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof address, static_cast<void*>(&address), nullptr));
    return result;
  }();
  return bytes;
}

LaunchBody launch_body() {
  const ImageLayout layout{
      .format = {CL_R, CL_UNSIGNED_INT8}, .pixel_bytes = 1, .width = 2, .height = 2, .row_pitch = 2};
  LaunchBody body{.range = {.global = {16, 1, 1}, .local = {4, 1, 1}}, .box = {{8, 0, 0}, {16, 1, 1}}};
  body.block.resize(256);
  body.objects = {{0, buffer + 16, {.size = 16}},
                  {2, buffer, {.type = CL_MEM_OBJECT_IMAGE2D, .size = 4, .image = layout}}};
  return body;
}

/// One of each kind. Its answers are nothing, the kernel's limits, and the buffer's first bytes.
std::vector<std::string> conversation() {
  return {request({.kind = Kind::allocate, .ticket = 1, .address = buffer, .size = buffer_bytes}),
          request({.kind = Kind::write, .address = buffer}, "\1\2\3\4"),
          request({.kind = Kind::copy}, pack(TransferBody{{buffer, 2, 4}, {buffer + 4, 2, 4}, {2, 2, 1}})),
          request({.kind = Kind::receive, .ticket = 2, .address = buffer + 8, .size = 8}),
          request({.kind = Kind::fill}, pack(TransferBody{{}, {buffer + 16}, {4, 1, 1}, {std::byte{'x'}}})),
          request({.kind = Kind::load, .address = program}, binary()),
          request({.kind = Kind::describe, .ticket = 3, .address = program}),
          request({.kind = Kind::launch, .address = program}, pack(launch_body())),
          request({.kind = Kind::send, .ticket = 4, .address = buffer, .size = 20}),
          request({.kind = Kind::unload, .address = program}),
          request({.kind = Kind::free, .address = buffer}),
          request({.kind = Kind::forget})};
}

void expect_right_answers() {
  const std::vector<std::string> answers = Session().answers_to(conversation());
  ASSERT_EQ(answers.size(), 4) << answers.back().substr(sizeof(Message));
  EXPECT_EQ(answers[2].substr(sizeof(Message)),
            "\1\2\3\4\1\2\3\4"
            "12345678"
            "hxxx");
}

TEST(Request, EachKindIsCarriedOutInOrder) { expect_right_answers(); }

TEST(Request, ThatReachesPastItsMemoryFailsAllLaterOnesInTheRanksName) {
  const std::vector<std::string> answers =
      Session().answers_to({conversation()[0], request({.kind = Kind::write, .address = buffer + 1022}, "abc")});
  ASSERT_EQ(answers.size(), 2);
  EXPECT_EQ(message_of(answers[1]).kind, Kind::failure);
  EXPECT_EQ(answers[1].substr(sizeof(Message)), "rank 1: a request reaches past the end of its memory");
}

/// Whether it asks for much, as a sound request may too.
bool is_long(const std::string& request) {
  const Message message = message_of(request);
  if (message.kind != Kind::launch || request.size() < sizeof message) return false;
  LaunchBody body;
  compiler::ArchiveReader(std::string_view(request).substr(sizeof message))(body);
  return std::ranges::max(body.box.end) > 256;
}

TEST(Fuzz, DamagedRequestsGetAnAnswerOrEndTheSession) {
  const std::vector<std::string> sound = conversation();
  for (size_t index = 0; index < sound.size(); ++index) {
    // Program binaries have a fuzzer of their own.
    const size_t size = message_of(sound[index]).kind == Kind::load ? sizeof(Message) : sound[index].size();
    test::fuzz(sound[index].substr(0, size), 40, [&](const std::string& damaged) {
      std::vector<std::string> requests = sound;
      if (is_long(requests[index].replace(0, size, damaged))) return;
      for (const std::string& answer : Session().answers_to(requests)) {
        if (message_of(answer).kind != Kind::failure) continue;
        EXPECT_THAT(answer.substr(sizeof(Message)), testing::StartsWith("rank 1: "));
      }
    });
  }
  expect_right_answers();
}

}  // namespace
}  // namespace weft::remote

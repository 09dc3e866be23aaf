#include "devices/cuda/cuda_stream.h"

#include "devices/cuda/cuda_program.h"
#include "devices/cuda/regions.h"
#include "runtime/context.h"
#include "runtime/host.h"
#include "runtime/print_buffer.h"
#include "support/clock.h"

namespace weft::cuda {
namespace {

using namespace std::chrono_literals;

/// The driver takes a write of up to this many bytes into the stream itself.
constexpr uint64_t most_inline_bytes = 64 << 10;

CudaKernel& kernel_of(const Launch& launch) { return static_cast<CudaKernel&>(*launch.kernel); }

bool is_compiled(const Launch& launch, Memory& memory) {
  if (!kernel_of(launch).has_run()) return false;
  const BoundArguments arguments(*launch.arguments, memory);
  BoundLaunch bound = arguments.launch(launch.range);
  bound.share = launch.share;
  return kernel_of(launch).has_variant_for(bound);
}

class StreamFence final : public Fence {
 public:
  /// Without a stream, it has been reached.
  StreamFence(Card& card, StreamHandle stream) {
    if (stream == nullptr) return;
    const Card::Current current(card);
    mark_.emplace(card, stream);
  }

  uint64_t wait() override {
    if (mark_) mark_->wait();
    return now();
  }

 private:
  std::optional<Mark> mark_;
};

void start_launch(StreamHandle stream, const Launch& launch, Memory& memory, uint64_t printf_buffer, bool may_time) {
  CudaKernel& kernel = kernel_of(launch);
  const BoundArguments arguments(*launch.arguments, memory);
  BoundLaunch bound = arguments.launch(launch.range);
  bound.program_globals = kernel.program().globals();
  bound.printf_buffer = printf_buffer;
  bound.share = launch.share;
  kernel.start(stream, bound, may_time);
}

}  // namespace

struct CudaStream::Graph {
  explicit Graph(Card& owner) : card(owner) {}
  ~Graph() {
    if (run != nullptr) card.quietly([&](const Card::Current& api) { api->destroy_graph_run(run); });
  }

  Card& card;
  std::mutex mutex;
  GraphRunHandle run = nullptr;
  uint64_t replays = 0;  // Before it was made.
};

CudaStream::CudaStream(Context& context, Card& card, CardMemory& memory, CardClock& clock)
    : context_(context), card_(card), memory_(memory), clock_(clock) {
  const Card::Current current(card);
  stream_ = Card::create_stream();
}

CudaStream::~CudaStream() {
  card_.quietly([&](const Card::Current& api) { api->destroy_stream(stream_); });
}

bool CudaStream::is_on_card(const Place& place) const {
  return place.object || context_.shared_allocations().find(as_pointer(place.offset)).has_value();
}

bool CudaStream::is_inline_write(const Copy& copy) const {
  return compiler::volume(copy.region) <= most_inline_bytes && !copy.to.has_gaps(copy.region) &&
         !copy.from.has_gaps(copy.region) && is_on_card(copy.to);
}

bool CudaStream::is_self_contained(const Command& command) const {
  if (const auto* launch = std::get_if<Launch>(&command)) return !launch->kernel->info().uses_printf;
  if (const auto* copy = std::get_if<Copy>(&command)) return is_on_card(copy->from) && is_on_card(copy->to);
  if (const auto* fill = std::get_if<Fill>(&command)) return is_on_card(fill->to);
  return std::holds_alternative<Marker>(command);
}

std::optional<std::chrono::nanoseconds> CudaStream::estimate(const Command& command) {
  const auto is_brief = [&](const Command& each) {
    const auto* launch = std::get_if<Launch>(&each);
    const auto* copy = std::get_if<Copy>(&each);
    return (copy != nullptr && is_inline_write(*copy)) ||
           (is_self_contained(each) && (launch == nullptr || is_compiled(*launch, memory_)));
  };
  const auto* replayed = std::get_if<Replay>(&command);
  return (replayed != nullptr ? std::ranges::all_of(replayed->recording->commands, is_brief) : is_brief(command)) ? 0ms
                                                                                                                  : 1ms;
}

void CudaStream::prepare(const Command& command) {
  const auto* launch = std::get_if<Launch>(&command);
  if (launch == nullptr || kernel_of(*launch).has_run()) return;
  kernel_of(*launch).prepare(BoundArguments(*launch->arguments, memory_).launch(launch->range));
}

void CudaStream::start(StreamHandle stream, const Command& command, bool may_time) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    start_launch(stream, *launch, memory_, 0, may_time);
  } else if (const auto* copy = std::get_if<Copy>(&command); copy != nullptr && compiler::volume(copy->region) != 0) {
    start_copy(stream, copy->to.rows_in(memory_), copy->from.rows_in(memory_), copy->region);
  } else if (const auto* fill = std::get_if<Fill>(&command); fill != nullptr && compiler::volume(fill->region) != 0) {
    start_fill(stream, fill->to.rows_in(memory_), fill->pattern(), fill->region);
  }
}

void CudaStream::run(const Command& command) {
  const Card::Current current(card_);
  const auto* copy = std::get_if<Copy>(&command);
  if (is_self_contained(command) || (copy != nullptr && is_inline_write(*copy))) {
    start(stream_, command, true);
    ++started_;
  } else if (copy != nullptr) {
    run_with_host(*copy);
  } else if (const auto* launch = std::get_if<Launch>(&command)) {
    run_printing(*launch);
  } else if (const auto* fill = std::get_if<Fill>(&command)) {
    drain();
    fill_rows(fill->to.rows_in(memory_), fill->pattern(), fill->region, thread_limit());
  } else if (const auto* replayed = std::get_if<Replay>(&command)) {
    replay(*replayed->recording);
  }
}

void CudaStream::run_with_host(const Copy& copy) {
  const Rows to = copy.to.rows_in(memory_);
  const Rows from = copy.from.rows_in(memory_);
  const uint64_t size = compiler::volume(copy.region);
  const bool is_one_run = is_contiguous(to, copy.region) && is_contiguous(from, copy.region);
  const bool reads = is_on_card(copy.from);
  if (size == 0) return;
  if (reads && is_one_run && size <= CardMemory::piece_bytes) {
    const uint64_t before = started_;
    memory_.read_behind(stream_, from.address, as_pointer(to.address), size);
    drained_ = before;
    return;
  }
  drain();
  if (!reads && !is_on_card(copy.to)) return copy_rows(to, from, copy.region, thread_limit());
  if (is_one_run && reads) return memory_.read(from.address, as_pointer(to.address), size);
  if (is_one_run) return memory_.write(to.address, as_pointer(from.address), size);
  start_copy(stream_, to, from, copy.region);
  ++started_;
}

void CudaStream::run_printing(const Launch& launch) {
  constexpr uint64_t size = sizeof(WeftPrintBuffer) + PrintBuffer::capacity;
  const PrintBuffer printed;
  const auto release = [&](std::byte* block) { memory_.free(as_address(block), size, &context_); };
  const std::unique_ptr<std::byte, decltype(release)> block(as_pointer(memory_.allocate(size, &context_)), release);
  const uint64_t address = as_address(block.get());
  memory_.write(address, printed.header(), sizeof(WeftPrintBuffer));
  start_launch(stream_, launch, memory_, address, false);
  WeftPrintBuffer header{};
  memory_.read_behind(stream_, address, &header, sizeof header);
  memory_.read(address, printed.header(), sizeof header + std::min(header.used, PrintBuffer::capacity));
}

/// A graph fixes its kernels' variants, so it is made only once they have nothing more to gain from being timed.
void CudaStream::replay(const Recording& recording) {
  std::call_once(recording.prepared, [&] { recording.device_form = std::make_shared<Graph>(card_); });
  Graph& graph = *static_cast<Graph*>(recording.device_form.get());
  const auto is_ready = [&](const Command& command) {
    const auto* launch = std::get_if<Launch>(&command);
    return is_self_contained(command) && (launch == nullptr || kernel_of(*launch).is_steady());
  };
  const std::lock_guard lock(graph.mutex);
  if (graph.run == nullptr && graph.replays++ != 0 && std::ranges::all_of(recording.commands, is_ready))
    graph.run = capture(recording);
  if (graph.run == nullptr) {
    for (const Command& command : recording.commands) run(command);
    return;
  }
  check(driver().launch_graph(graph.run, stream_), "launching a command buffer");
  ++started_;
}

GraphRunHandle CudaStream::capture(const Recording& recording) {
  constexpr int other_calls_allowed = 2;
  const Driver& api = driver();
  const std::unique_ptr<StreamObject, Status (*)(StreamHandle)> stream(Card::create_stream(), api.destroy_stream);
  check(api.begin_capture(stream.get(), other_calls_allowed), "recording a command buffer");
  for (const Command& command : recording.commands) start(stream.get(), command, false);
  GraphHandle graph = nullptr;
  check(api.end_capture(stream.get(), &graph), "recording a command buffer");
  GraphRunHandle run = nullptr;
  const Status status = api.instantiate_graph(&run, graph, 0);
  api.destroy_graph(graph);
  check(status, "recording a command buffer");
  return run;
}

void CudaStream::drain() {
  const uint64_t before = started_;
  fence()->wait();
  drained_ = before;
}

std::shared_ptr<Fence> CudaStream::fence() {
  return std::make_shared<StreamFence>(card_, started_ == drained_ ? nullptr : stream_);
}

std::shared_ptr<Fence> CudaStream::timed_fence() {
  const Card::Current current(card_);
  return clock_.fence(stream_);
}

}  // namespace weft::cuda

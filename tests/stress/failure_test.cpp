// Random commands, some of which fail, against a model that records which words are valid.
#include <random>
#include <set>
#include <span>

#include "api/failing_kernel.h"
#include "graph.h"

namespace weft::test {
namespace {

/// Each command of a batch waits for the previous one, so a failure terminates exactly the rest of the batch.
class FailureModel {
 public:
  FailureModel(const Stage& stage, cl_program program, uint32_t seed)
      : stage_(stage),
        random_(seed),
        mix_(stage.program, "mix_in"),
        assign_(program, "assign"),
        increment_(program, "increment") {
    for (Array& array : arrays_) {
      std::vector<uint32_t> zeros(word_count);
      array = {create(clCreateBuffer, stage.context, CL_MEM_COPY_HOST_PTR, word_count * word_size, zeros.data()),
               Words(word_count, 0)};
    }
    int one = 1;
    should_fail_ = create(clCreateBuffer, stage.context, CL_MEM_COPY_HOST_PTR, sizeof one, &one);
    for (cl_device_id id : stage.devices) device_queues_.push_back(create_device_queue(stage.context, id));
  }

  void run_batch() {
    has_failed_ = false;
    std::deque<Step> steps(1 + get_random(4));
    for (size_t index = 0; index < steps.size(); ++index) {
      add_command(steps[index], index == 0 ? nullptr : steps[index - 1].event.address());
    }
    std::set<cl_command_queue> failed_queues;
    for (const Step& step : steps) {
      if (step.is_failed) failed_queues.insert(step.queue);
    }
    for (const Line& line : stage_.lines) ASSERT_EQ(clFinish(line.queue) < 0, failed_queues.contains(line.queue));
    for (const Step& step : steps) {
      ASSERT_EQ(status_of(step.event) < 0, step.is_failed);
      ASSERT_TRUE(step.is_failed || std::ranges::equal(step.actual, step.expected));
    }
  }

 private:
  static constexpr size_t word_count = 32, word_size = sizeof(uint32_t);
  using Words = std::vector<std::optional<uint32_t>>;  // An invalid word has no value.

  struct Array {
    Memory buffer;
    Words words;
  };

  struct Step {
    cl_command_queue queue = nullptr;
    Event event;
    bool is_failed = false;
    std::vector<uint32_t> actual;  // Of a read.
    Words expected;
  };

  size_t get_random(size_t limit) { return random_() % limit; }

  void add_command(Step& step, const cl_event* previous) {
    const size_t line_index = get_random(stage_.lines.size()), array_index = get_random(arrays_.size());
    step.queue = stage_.lines[line_index].queue;
    Array& target = arrays_[array_index];
    Array& source = arrays_[(array_index + 1) % arrays_.size()];
    const size_t count = get_random(2) == 0 ? word_count : 1 + get_random(word_count);
    const size_t first = get_random(word_count - count + 1);
    const uint32_t salt = random_();
    const std::span outputs = std::span(target.words).subspan(first, count);
    const std::span inputs = std::span(source.words).subspan(first, count);

    const auto enqueue = [&](auto function, auto... arguments) {
      check(function(step.queue, arguments..., previous != nullptr ? 1 : 0, previous, step.event.address()));
      check(clFlush(step.queue));
    };
    const auto launch = [&](const Kernel& kernel, const size_t* offset) {
      kernel.set(0, target.buffer);
      enqueue(clEnqueueNDRangeKernel, kernel.get(), 1, offset, &count, nullptr);
    };
    const auto read_words = [&](std::span<const std::optional<uint32_t>> words) {
      has_failed_ |= std::ranges::contains(words, std::optional<uint32_t>());
    };
    std::span invalidated = std::span(target.words);  // A launch may write all of an argument.

    const size_t kind = get_random(12);
    if (kind == 0) {
      increment_.set(1, should_fail_);
      increment_.set(2, device_queues_[line_index / 2]);
      launch(increment_, nullptr);
      has_failed_ = true;
    } else if (kind < 2) {
      mix_.set(1, source.buffer);
      mix_.set(2, salt);
      launch(mix_, &first);
      read_words(inputs);
      read_words(outputs);
      for (size_t index = 0; index < count && !has_failed_; ++index)
        outputs[index] = 3 * *outputs[index] + *inputs[index] + salt;
    } else if (kind < 5) {
      assign_.set(1, salt);
      launch(assign_, &first);
      std::ranges::fill(outputs, salt);
    } else if (kind < 9) {
      enqueue(clEnqueueFillBuffer, target.buffer.get(), &salt, word_size, first * word_size, count * word_size);
      std::ranges::fill(invalidated = outputs, salt);
    } else if (kind < 10) {
      enqueue(clEnqueueCopyBuffer, source.buffer.get(), target.buffer.get(), first * word_size, first * word_size,
              count * word_size);
      read_words(inputs);
      std::ranges::copy(inputs, (invalidated = outputs).begin());
    } else {
      step.actual.resize(count);
      step.expected.assign_range(inputs);
      enqueue(clEnqueueReadBuffer, source.buffer.get(), CL_FALSE, first * word_size, count * word_size,
              step.actual.data());
      read_words(inputs);
      invalidated = {};
    }
    step.is_failed = has_failed_;
    if (has_failed_) std::ranges::fill(invalidated, std::nullopt);
  }

  const Stage& stage_;
  std::mt19937 random_;
  const Kernel mix_, assign_, increment_;
  std::array<Array, 3> arrays_;
  Memory should_fail_;
  std::vector<Queue> device_queues_;
  bool has_failed_ = false;  // In this batch.
};

void run_failure_models() {
  const Stage stage;
  const char* sources[]{failing_kernel_source,
                        "kernel void assign(global uint* data, uint value) { data[get_global_id(0)] = value; }"};
  const auto program = create(clCreateProgramWithSource, stage.context, std::size(sources), sources, nullptr);
  check(clBuildProgram(program, 0, nullptr, "-cl-std=CL2.0", nullptr, nullptr));
  for (uint32_t seed = 0; seed < 4; ++seed) {
    FailureModel model(stage, program, seed);
    for (int batch = 0; batch < 200; ++batch)
      ASSERT_NO_FATAL_FAILURE(model.run_batch()) << "seed " << seed << ", batch " << batch;
  }
}

TEST(RandomFailures, InvalidateTheWordsThatTheModelPredicts) {
  CONTINUE_IN_CHILD({"WEFT_DEVICE", "cpu"});
  run_failure_models();
}

TEST(RandomFailures, InvalidateThemAcrossDevicesWithTheirOwnMemory) {
  CONTINUE_IN_CHILD({"WEFT_DEVICE", "cpu"}, {"WEFT_SEPARATE_CPUS", "3"});
  run_failure_models();
}

}  // namespace
}  // namespace weft::test

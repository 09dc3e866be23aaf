// What makes a CPU device behave like a card: a memory of its own, and commands that end some time after they are
// started. WEFT_SEPARATE_CPUS lists such devices, so that any machine can run the code that serves cards and clusters.
#pragma once

#include <memory>

#include "runtime/device.h"

namespace weft::cpu {

class SeparateMemory final : public Memory {
 public:
  explicit SeparateMemory(std::string name) : name_(std::move(name)) {}

  std::string name() const override { return name_; }
  uint64_t allocate(uint64_t size, const void* owner) override { return host_memory().allocate(size, owner); }
  void free(uint64_t address, uint64_t size, const void* owner) noexcept override {
    host_memory().free(address, size, owner);
  }
  void forget(const void* owner) noexcept override { host_memory().forget(owner); }
  void write(uint64_t address, const void* from, uint64_t size) override { host_memory().write(address, from, size); }
  void read(uint64_t address, void* to, uint64_t size) override { host_memory().read(address, to, size); }
  bool fetch(uint64_t address, Memory& source, uint64_t source_address, uint64_t size) override;

 private:
  const std::string name_;
};

/// Passes commands to another stream on a thread of its own.
class DeferredStream final : public Stream {
 public:
  explicit DeferredStream(std::unique_ptr<Stream> inner);

  std::optional<std::chrono::nanoseconds> estimate(const Command& /*command*/) override {
    return std::chrono::nanoseconds(0);
  }
  void prepare(const Command& command) override;
  void run(const Command& command) override;
  bool asynchronous() const override { return true; }
  std::shared_ptr<Fence> fence() override;

 private:
  class Line;
  std::shared_ptr<Line> line_;
};

}  // namespace weft::cpu

#pragma once

#include <map>
#include <mutex>

#include "compiler/footprint.h"
#include "devices/team/balance.h"
#include "runtime/kernel_table.h"

namespace weft::team {

class TeamProgram;

class TeamKernel final : public DeviceKernel {
 public:
  TeamKernel(TeamProgram& program, size_t index);

  uint64_t work_group_size_limit() const override { return at_home_.work_group_size_limit(); }
  uint32_t sub_group_size() const override { return at_home_.sub_group_size(); }
  compiler::Size3 choose_local_size(const compiler::NDRange& range, const Device& device) const override;

  DeviceKernel& on(size_t member);

  /// Analyses the kernel the first time.
  const compiler::Footprint& footprint();

  /// Why it always runs at home; empty if it need not.
  std::string_view tie();

  /// What has been measured for launches of about this size. It lives as long as the kernel.
  Balance& balance(const compiler::NDRange& range);

  /// Counts the launches that wait in queues.
  void foresee_launch() { ++waiting_; }
  void begin_launch();
  unsigned waiting_launches() const { return waiting_; }

  /// Whether the launch would run whole at home and need no timing. Never blocks.
  bool is_routine(const compiler::NDRange& range);

 private:
  void analyse();
  /// Null if there is none yet.
  Balance* find_balance(const compiler::NDRange& range);

  TeamProgram& program_;
  const size_t index_;
  DeviceKernel& at_home_;
  std::once_flag analysed_;
  std::atomic<bool> is_tied_ = false;
  std::atomic<unsigned> waiting_ = 0;
  compiler::Footprint footprint_;
  std::string tie_;
  std::vector<size_t> alike_;  // The members that compute the same bits as the home does.
  std::mutex mutex_;
  using Balances = std::map<std::pair<int, uint64_t>, Balance>;
  Balances balances_;
  std::atomic<Balances::value_type*> latest_ = nullptr;
};

class TeamProgram final : public Executable {
 public:
  TeamProgram(std::span<const Member> members, std::shared_ptr<const compiler::Module> module, Context& context);

  std::span<const Member> members() const { return members_; }
  const compiler::Module& module() const { return *module_; }
  TeamKernel& kernel(size_t index) override;

  /// Loads it there the first time.
  Executable& on(size_t member);

 private:
  const std::span<const Member> members_;
  const std::shared_ptr<const compiler::Module> module_;
  Context& context_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Executable>> executables_;
  KernelTable<TeamKernel> kernels_;
};

}  // namespace weft::team

#include "devices/team/team_program.h"

#include <cmath>

#include "compiler/isolation/isolated_compile.h"
#include "runtime/host.h"

namespace weft::team {
namespace {

/// Launches within a factor of the square root of two are taken to cost the same for each work-item.
std::pair<int, uint64_t> size_class(const compiler::NDRange& range) {
  const auto items = static_cast<double>(range.work_items());
  return {std::ilogb(items * items), range.group_size()};
}

}  // namespace

TeamKernel::TeamKernel(TeamProgram& program, size_t index)
    : DeviceKernel(program.module().kernels[index]),
      program_(program),
      index_(index),
      at_home_(program.on(home).kernel(index)) {}

compiler::Size3 TeamKernel::choose_local_size(const compiler::NDRange& range, const Device& /*device*/) const {
  return at_home_.choose_local_size(range, *program_.members()[home].device);
}

DeviceKernel& TeamKernel::on(size_t member) { return member == home ? at_home_ : program_.on(member).kernel(index_); }

void TeamKernel::analyse() {
  const std::span<const Member> members = program_.members();
  const uint32_t width = sub_group_size();
  if (members.size() > 1) {
    footprint_ =
        analyse_footprint_isolated(program_.module(), info(), width, compiler::get_blocking_limits(memory_limit()));
  }
  tie_ = footprint_.tie;
  alike_ = {home};
  for (size_t member = home + 1; member < members.size() && tie_.empty(); ++member) {
    const DeviceTraits &ours = members[home].traits(), &theirs = members[member].traits();
    if (footprint_.depends_on_fma && ours.fast_fma != theirs.fast_fma) continue;
    if (footprint_.differs_on_gpu && ours.type != theirs.type) continue;
    if (footprint_.differs_on_gpu && ours.type == CL_DEVICE_TYPE_GPU && ours.name != theirs.name) continue;
    if (info().uses_sub_groups && on(member).sub_group_size() != width) continue;
    alike_.push_back(member);
  }
  if (tie_.empty() && alike_.size() == 1) tie_ = "no other member computes the same bits for it";
  is_tied_ = !tie_.empty();
}

const compiler::Footprint& TeamKernel::footprint() {
  std::call_once(analysed_, &TeamKernel::analyse, this);
  return footprint_;
}

std::string_view TeamKernel::tie() {
  footprint();
  return tie_;
}

Balance* TeamKernel::find_balance(const compiler::NDRange& range) {
  const auto key = size_class(range);
  if (auto* latest = latest_.load(); latest != nullptr && latest->first == key) return &latest->second;
  const std::lock_guard lock(mutex_);
  const auto found = balances_.find(key);
  if (found == balances_.end()) return nullptr;
  latest_ = &*found;
  return &found->second;
}

Balance& TeamKernel::balance(const compiler::NDRange& range) {
  if (Balance* found = find_balance(range)) return *found;
  footprint();
  const std::lock_guard lock(mutex_);
  return balances_.try_emplace(size_class(range), program_.members(), alike_).first->second;
}

void TeamKernel::begin_launch() {
  for (unsigned seen = waiting_; seen != 0 && !waiting_.compare_exchange_weak(seen, seen - 1);) {
  }
}

bool TeamKernel::is_routine(const compiler::NDRange& range) {
  if (is_tied_) return true;
  const Balance* found = find_balance(range);
  return found != nullptr && found->is_routine();
}

TeamProgram::TeamProgram(std::span<const Member> members, std::shared_ptr<const compiler::Module> module,
                         Context& context)
    : members_(members),
      module_(std::move(module)),
      context_(context),
      executables_(members.size()),
      kernels_(module_->kernels.size()) {
  on(home);
}

TeamKernel& TeamProgram::kernel(size_t index) {
  return kernels_.get(index, [&] { return std::make_unique<TeamKernel>(*this, index); });
}

Executable& TeamProgram::on(size_t member) {
  const std::lock_guard lock(mutex_);
  if (!executables_[member]) executables_[member] = members_[member].device->load(module_, context_);
  return *executables_[member];
}

}  // namespace weft::team

#include "runtime/arguments.h"

#include <cstring>

#include "abi/image.h"
#include "support/error.h"

namespace weft {
namespace {

using compiler::ArgInfo;
using compiler::ArgKind;

WeftImage image_at(uint64_t address, const ImageLayout& layout) {
  return {.data = address,
          .row_pitch = layout.row_pitch,
          .slice_pitch = layout.slice_pitch,
          .width = static_cast<int>(layout.width),
          .height = static_cast<int>(layout.height),
          .depth = static_cast<int>(layout.depth),
          .layers = static_cast<int>(layout.layers),
          .order = layout.format.image_channel_order,
          .type = layout.format.image_channel_data_type};
}

Extent extent_of_pointer(uint64_t address, Context& context) {
  if (address == 0) return {};
  const std::optional<SharedAllocation> allocation = context.shared_allocations().find(as_pointer(address));
  // A pointer into the middle of an allocation may be indexed backwards.
  return {address, allocation && allocation->address == address ? allocation->size : Extent::unknown};
}

}  // namespace

DeviceKernel* KernelCode::on(const Device& device) const {
  for (const Device* whole = &device; whole != nullptr; whole = whole->parent()) {
    for (const OnDevice& entry : devices) {
      if (entry.device == whole) return entry.kernel;
    }
  }
  return nullptr;
}

Arguments::Arguments(std::shared_ptr<const KernelCode> code)
    : code_(std::move(code)), info_(code_->info()), block_(info_.block_size), slots_(info_.args.size()) {}

Arguments::Arguments(const Arguments& other)
    : code_(other.code_),
      info_(other.info_),
      block_(other.block_),
      slots_(other.slots_),
      indirect_access_(other.indirect_access_) {}

uint64_t Arguments::word(size_t index) const {
  uint64_t word = 0;
  std::memcpy(&word, &block_[info_.args[index].offset], sizeof word);
  return word;
}

void Arguments::set_bytes(size_t index, const void* bytes) {
  std::memcpy(block_.data() + info_.args[index].offset, bytes, info_.args[index].size);
  slots_[index] = {.set = true};
}

void Arguments::set_word(size_t index, uint64_t word) {
  std::memcpy(&block_[info_.args[index].offset], &word, sizeof word);
  slots_[index] = {.set = true};
}

void Arguments::set_object(size_t index, MemoryObject& object) { slots_[index] = {&object, object.serial(), true}; }

uint64_t Arguments::dynamic_local_bytes() const {
  uint64_t bytes = 0;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (info_.args[i].kind == ArgKind::local) bytes = round_up(bytes, allocation_alignment) + word(i);
  }
  return bytes;
}

void Arguments::check(bool may_be_unset) const {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    require(slot.set || may_be_unset, CL_INVALID_KERNEL_ARGS, "argument ", i, " of kernel ", info_.name.c_str(),
            " is not set");
    require(slot.object == nullptr || slot.object->serial() == slot.serial, CL_INVALID_KERNEL_ARGS, "argument ", i,
            " of kernel ", info_.name.c_str(), " is a memory object that has been released");
  }
}

HeldArguments::HeldArguments(const Arguments& arguments) : arguments_(arguments) {
  for (const Arguments::Slot& slot : arguments.slots()) {
    if (slot.object != nullptr) slot.object->retain();
  }
}

HeldArguments::~HeldArguments() {
  if (!arguments_) return;
  for (const Arguments::Slot& slot : arguments_->slots()) Ref<MemoryObject>::adopt(slot.object);
}

// Only the part of the room that is used is written.
BoundArguments::BoundArguments(const Arguments& arguments, Memory& memory) {
  const std::vector<ArgInfo>& infos = arguments.info().args;
  const size_t block_size = arguments.block().size();
  std::byte* start = room_.data();
  if (const size_t needed = block_size + infos.size() * sizeof(Extent); needed > room_.size()) {
    overflow_.resize(needed + allocation_alignment);
    start = as_pointer(round_up(as_address(overflow_.data()), allocation_alignment));
  }
  block_ = {start, block_size};
  extents_ = {reinterpret_cast<Extent*>(start + block_size), infos.size()};
  std::ranges::copy(arguments.block(), start);

  for (size_t i = 0; i < infos.size(); ++i) {
    const ArgKind kind = infos[i].kind;
    const auto store = [&](const auto& value) { std::memcpy(start + infos[i].offset, &value, sizeof value); };
    extents_[i] = {};
    if (const MemoryObject* object = arguments.slots()[i].object) {
      extents_[i] = {object->address_in(memory), object->size()};
      if (kind == ArgKind::image) {
        store(image_at(extents_[i].address, object->image()));
      } else {
        store(extents_[i].address);
      }
    } else if (is_buffer(kind)) {
      extents_[i] = extent_of_pointer(arguments.word(i), *arguments.code().context);
    } else if (kind == ArgKind::local) {
      store(local_bytes_);
      local_bytes_ += round_up(arguments.word(i), allocation_alignment);
    }
  }
}

}  // namespace weft

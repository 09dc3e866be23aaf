// The conventions of an item function: the code of one work-item, which the passes work on.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>

#include <optional>
#include <utility>

#include "compiler/ir.h"

namespace weft::compiler {

/// Its parameters, which regions and their widened forms keep.
enum class Param : unsigned {
  // The position: the local id, or where tiles may span groups the global id less the offset.
  x,
  y,
  z,
  linear,  // The local linear id.
  slot,    // Indexes what each work-item keeps in scratch memory.
  group_x,
  group_y,
  group_z,
  size_x,  // This group's local size.
  size_y,
  size_z,
  active,     // How many of a masked tile's lanes hold a work-item.
  record,     // The LaunchHeader, and the argument block after it.
  local,      // The group's local memory.
  scratch,    // Private arrays, and values that live across barriers.
  state_in,   // The group's uniform values as the region begins.
  state_out,  // The same for the next region.
  count,
};

inline Param operator+(Param first, unsigned dimension) { return Param{static_cast<unsigned>(first) + dimension}; }

inline llvm::Argument* param(const llvm::Function& function, Param which) {
  return function.getArg(std::to_underlying(which));
}

/// Whether the value is one of the parameters that differ between the work-items of a group.
inline bool is_position(const llvm::Value* value) {
  const auto* argument = llvm::dyn_cast<llvm::Argument>(value);
  return argument && argument->getArgNo() <= static_cast<unsigned>(Param::slot);
}

/// An item function with no body. Positions, group ids and sizes have the type `index`.
llvm::Function* create_item_function(llvm::Module& module, llvm::Type* index, const llvm::Twine& name,
                                     llvm::Type* result = nullptr);

/// The same, with the positions of `like`.
llvm::Function* create_item_function(llvm::Function& like, const llvm::Twine& name, llvm::Type* result = nullptr);

/// Calls to the functions of builtins/primitives.h, and the markers that passes leave for the widener.
enum class Primitive : uint8_t {
  none,
  query,
  barrier,
  group_scratch,
  shuffle,
  ballot,
  sub_group_barrier,
  space_of,
  host_call,
  first_lane,  // The operand's value in the tile's first lane, or in any active one.
};

Primitive primitive_of(const llvm::Value* value);
llvm::SmallVector<llvm::CallInst*> calls_to(Primitive primitive, llvm::Function& function);
llvm::CallInst* create_barrier(llvm::IRBuilder<>& builder);
llvm::Value* create_first_lane(llvm::IRBuilder<>& builder, llvm::Value* value);

llvm::LoadInst* load_from_record(llvm::IRBuilder<>& builder, llvm::Type* type, uint64_t offset);

/// Where in the launch's record the value is loaded from, if it is such a load.
std::optional<uint64_t> record_offset(const llvm::Value* value);

/// The same for the group's state as the region found it.
std::optional<uint64_t> state_offset(const llvm::Value* value);

/// Whether the instruction gives the same result wherever in its region it runs, and may run anywhere.
bool is_movable(const llvm::Instruction& instruction);

/// Computes the value again at the builder's place, from movable instructions and the values in `copies`.
/// Returns null where that is not possible.
llvm::Value* copy_movable(llvm::Value* value, llvm::IRBuilder<>& builder,
                          llvm::DenseMap<llvm::Value*, llvm::Value*>& copies);

}  // namespace weft::compiler

// The state of one module's lowering, and the families of instructions that share it.
//
// Nothing is folded as it is built, and the result goes through LLVM's verifier. So a family checks only what would
// stop it from building an instruction at all.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>

#include <optional>

#include "compiler/frontend/spirv/reader.h"
#include "compiler/ir.h"

namespace weft::compiler::spirv {

using llvm::Type;
using llvm::Value;

enum class Sign : bool { no, yes };

/// An argument of a built-in function, with its type as the Itanium ABI spells it.
struct Typed {
  Value* value;
  std::string type;
};

class Lowering {
 public:
  Lowering(const Reader& reader, llvm::Module& module) : reader(reader), module(module), builder(module.getContext()) {}

  void define_type(Id id, Type* type) { types_[id] = type; }
  Type* type(Id id) const;

  void define(Id id, Value* value) { values_[id] = value; }
  Value* value(Id id);
  llvm::Constant* constant(Id id);
  uint64_t integer(Id id);  // Of a constant.
  Value* pointer(Id id);
  Value* vector(Id id);
  llvm::Function* function(Id id);

  /// The instruction that defines the type of a value.
  const Op& type_of(Id id) const { return reader.definition(reader.definition(id).type); }
  /// The id of the type that a value points to.
  Id pointee_of(Id id) const;
  uint64_t size_of(Type* type) const;

  /// A variable of the function that is being written.
  llvm::AllocaInst* temporary(Type* type);
  /// The value made as wide as `type`. Both are integers, or vectors of as many.
  Value* resized(Value* value, Type* type, Sign sign = Sign::no);
  Value* generic(Value* pointer);

  /// Calls a function of the library by its plain name, or an overloaded one by its mangled name.
  Value* call_plain(const std::string& name, Type* result, llvm::ArrayRef<Value*> arguments);
  Value* call(const std::string& name, Type* result, llvm::ArrayRef<Typed> arguments = {});

  const Reader& reader;
  llvm::Module& module;
  llvm::IRBuilder<llvm::NoFolder> builder;
  llvm::DenseMap<Id, Value*> built_in_variables;  // The current function's copies.
  llvm::SmallPtrSet<Value*, 4> packed_pointers;   // Those that point into a packed structure.

 private:
  llvm::DenseMap<Id, Type*> types_;
  llvm::DenseMap<Id, Value*> values_;
};

std::string mangled(Type* type, Sign sign);
Typed number(Value* value, Sign sign = Sign::no);
Typed named(Value* value, std::string_view type_name);
Typed pointer_to(Value* pointer, const std::string& pointee);
/// "_rte" and so on.
const char* rounding_suffix(uint32_t mode);
unsigned address_space_of(uint32_t storage_class);

/// "image2d_array_depth", for an OpTypeImage.
std::string image_name(const Op& type);

/// Names a function or variable and sets its linkage. Returns whether another module defines it.
bool set_linkage(Lowering& in, Id id, llvm::GlobalValue& value);
llvm::Align alignment_from(uint32_t bytes);
/// 1 where the id has no such decoration.
llvm::Align declared_alignment(Lowering& in, Id id);

/// An instruction that stands before the first function.
void lower_declaration(Lowering& in, const Op& op, const std::map<uint32_t, std::string>& specialised);

/// `ops` begins with the first function.
void lower_functions(Lowering& in, std::span<const Op> ops);
Value* call_function(Lowering& in, llvm::Function& callee, llvm::ArrayRef<Value*> arguments);

/// Adds a kernel that calls the entry point's function.
void add_kernel(Lowering& in, const Op& entry_point);

/// A variable of the current function that holds what a BuiltIn variable does.
Value* copy_built_in(Lowering& in, const Op& variable);

/// An instruction of any family below. Null where it has no result.
Value* lower_instruction(Lowering& in, const Op& op);

/// Empty where the instruction belongs to another family.
using Lowered = std::optional<Value*>;
Lowered lower_arithmetic(Lowering& in, const Op& op);
Lowered lower_conversion(Lowering& in, const Op& op);
Lowered lower_composite(Lowering& in, const Op& op);
Lowered lower_memory(Lowering& in, const Op& op);
Lowered lower_atomic(Lowering& in, const Op& op);
Lowered lower_extended(Lowering& in, const Op& op);
Lowered lower_group(Lowering& in, const Op& op);
Lowered lower_image(Lowering& in, const Op& op);
Lowered lower_pipe(Lowering& in, const Op& op);
Lowered lower_enqueue(Lowering& in, const Op& op);

/// "work_group_" or "sub_group_", for the id of a scope.
std::string group_prefix(Lowering& in, Id scope);
/// "intel_sub_group_block_read4" and so on.
std::string block_function(const char* verb, Type* data);

/// What a table of pairs holds for an opcode, or null.
template <class Entry, size_t size>
const Entry* look_up(const std::array<std::pair<spv::Op, Entry>, size>& table, spv::Op code) {
  const auto* found = std::ranges::find(table, code, &std::pair<spv::Op, Entry>::first);
  return found != table.end() ? &found->second : nullptr;
}

}  // namespace weft::compiler::spirv

#include "compiler/frontend/spirv/lowering.h"

#include "abi/query.h"
#include "compiler/frontend/portable_ir.h"

namespace weft::compiler::spirv {

using namespace llvm;

Type* Lowering::type(Id id) const {
  Type* found = types_.lookup(id);
  require(found != nullptr, invalid, "the id ", id, " is not a type");
  return found;
}

Value* Lowering::value(Id id) {
  if (Value* found = values_.lookup(id)) return found;
  const Op& op = reader.definition(id);
  require(op.code == spv::OpVariable && reader.decoration(id, spv::DecorationBuiltIn) != nullptr, invalid, "the id ",
          id, " is not a value here");
  if (!built_in_variables.contains(id)) built_in_variables[id] = copy_built_in(*this, op);
  return built_in_variables[id];
}

Constant* Lowering::constant(Id id) {
  auto* found = dyn_cast_or_null<Constant>(values_.lookup(id));
  require(found != nullptr, invalid, "the id ", id, " is not a constant");
  return found;
}

uint64_t Lowering::integer(Id id) {
  const auto* found = dyn_cast<ConstantInt>(constant(id));
  require(found != nullptr, invalid, "the id ", id, " is not an integer constant");
  return found->getZExtValue();
}

Value* Lowering::pointer(Id id) {
  Value* found = value(id);
  require(found->getType()->isPointerTy(), invalid, "the id ", id, " is not a pointer");
  return found;
}

Value* Lowering::vector(Id id) {
  Value* found = value(id);
  require(found->getType()->isVectorTy(), invalid, "the id ", id, " is not a vector");
  return found;
}

Function* Lowering::function(Id id) {
  auto* found = dyn_cast_or_null<Function>(values_.lookup(id));
  require(found != nullptr, invalid, "the id ", id, " is not a function");
  return found;
}

Id Lowering::pointee_of(Id id) const {
  require(type_of(id).code == spv::OpTypePointer, invalid, "the id ", id, " is not a pointer");
  return type_of(id)[1];
}

uint64_t Lowering::size_of(Type* type) const {
  require(type->isSized(), invalid, "a type has no size");
  return module.getDataLayout().getTypeAllocSize(type);
}

AllocaInst* Lowering::temporary(Type* type) {
  size_of(type);
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->front();
  return IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
}

Value* Lowering::resized(Value* value, Type* type, Sign sign) {
  return builder.CreateIntCast(value, type, sign == Sign::yes);
}

Value* Lowering::generic(Value* pointer) {
  return builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(WEFT_GENERIC));
}

Value* Lowering::call_plain(const std::string& name, Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Type*> parameters;
  for (const Value* argument : arguments) parameters.push_back(argument->getType());
  return call_builtin(builder, name, FunctionType::get(result, parameters, false), arguments);
}

// Substitutions only shorten a mangled name, and the library compares names without them.
Value* Lowering::call(const std::string& name, Type* result, ArrayRef<Typed> arguments) {
  std::string symbol = "_Z" + std::to_string(name.size()) + name + (arguments.empty() ? "v" : "");
  SmallVector<Value*> values;
  for (const Typed& argument : arguments) {
    symbol += argument.type;
    values.push_back(argument.value);
  }
  return call_plain(symbol, result, values);
}

std::string mangled(Type* type, Sign sign) {
  std::string name = mangle_number_type(type, sign == Sign::yes);
  require(!name.empty(), invalid, "an operand is not a number");
  return name;
}

Typed number(Value* value, Sign sign) { return {value, mangled(value->getType(), sign)}; }

Typed named(Value* value, std::string_view type_name) { return {value, concat(type_name.size(), type_name)}; }

Typed pointer_to(Value* pointer, const std::string& pointee) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  return {pointer, space == WEFT_PRIVATE ? "P" + pointee : concat("PU3AS", space, pointee)};
}

const char* rounding_suffix(uint32_t mode) {
  constexpr std::array suffixes{"_rte", "_rtz", "_rtp", "_rtn"};
  require(mode < suffixes.size(), invalid, "there is no rounding mode ", mode);
  return suffixes[mode];
}

unsigned address_space_of(uint32_t storage_class) {
  switch (storage_class) {
    case spv::StorageClassFunction:
    case spv::StorageClassInput: return WEFT_PRIVATE;
    case spv::StorageClassCrossWorkgroup: return WEFT_GLOBAL;
    case spv::StorageClassUniformConstant: return WEFT_CONSTANT;
    case spv::StorageClassWorkgroup: return WEFT_LOCAL;
    case spv::StorageClassGeneric: return WEFT_GENERIC;
    default: fail(invalid, "OpenCL has no storage class ", storage_class);
  }
}

Value* lower_instruction(Lowering& in, const Op& op) {
  for (const auto family : {lower_memory, lower_arithmetic, lower_composite, lower_conversion, lower_extended,
                            lower_atomic, lower_group, lower_image, lower_pipe, lower_enqueue}) {
    if (const Lowered result = family(in, op)) {
      require(op.type == 0 || in.type(op.type)->isVoidTy() ||
                  (*result != nullptr && (*result)->getType() == in.type(op.type)),
              invalid, "the result of Op", op.name(), " has the wrong type");
      return *result;
    }
  }
  fail(invalid, "Op", op.name(), " is not supported");
}

}  // namespace weft::compiler::spirv

// The OpenCL.std extended instructions, which are the built-in functions of OpenCL C.
#include <llvm/ADT/StringExtras.h>

#include "abi/query.h"
#include "compiler/frontend/portable_ir.h"
#include "compiler/frontend/spirv/lowering.h"

namespace weft::compiler::spirv {
namespace {

using namespace llvm;

/// Runs of consecutive instruction numbers: the first number, and the functions. A leading "u_" makes integers
/// unsigned, and a trailing "#" stands for the length of the vector.
constexpr auto function_runs = std::to_array<std::pair<uint32_t, StringLiteral>>({
    {0,
     "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc erf "
     "exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 "
     "log10 log1p logb mad maxmag minmag modf u_nan nextafter pow pown powr remainder remquo rint rootn round rsqrt "
     "sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc"},
    {67,
     "half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_powr half_recip "
     "half_rsqrt half_sin half_sqrt half_tan native_cos native_divide native_exp native_exp2 native_exp10 native_log "
     "native_log2 native_log10 native_powr native_recip native_rsqrt native_sin native_sqrt native_tan"},
    {95,
     "clamp degrees max min mix radians step smoothstep sign cross distance length normalize fast_distance "
     "fast_length fast_normalize"},
    {141,
     "abs abs_diff add_sat u_add_sat hadd u_hadd rhadd u_rhadd clamp u_clamp clz ctz mad_hi u_mad_sat mad_sat max "
     "u_max min u_min mul_hi rotate sub_sat u_sub_sat u_upsample upsample popcount mad24 u_mad24 mul24 u_mul24"},
    {171,
     "vload# vstore# vload_half vload_half# vstore_half vstore_half vstore_half# vstore_half# vloada_half# "
     "vstorea_half# vstorea_half# u_shuffle u_shuffle2 printf prefetch bitselect select"},
    {201, "u_abs u_abs_diff u_mul_hi u_mad_hi"},
});

StringRef function_of(uint32_t number) {
  for (const auto& [first, names] : function_runs) {
    uint32_t next = first;
    for (const StringRef name : split(names, ' ')) {
      if (next++ == number) return name;
    }
  }
  fail(invalid, "OpenCL.std has no instruction ", number);
}

/// A load's operands are an offset and a pointer. A store has the data before them, and may have a rounding mode after.
Value* vector_access(Lowering& in, const Op& op, StringRef function) {
  const bool store = function.starts_with("vstore");
  const size_t offset = store ? 3 : 2;
  Type* data = store ? in.value(op[2])->getType() : in.type(op.type);
  std::string name = function.rtrim('#').str();
  if (data->isVectorTy()) name += std::to_string(length_of(data));
  if (store && op.size() > 5) name += rounding_suffix(op[5]);
  const std::string element = function.contains("half") ? "Dh" : mangled(data->getScalarType(), Sign::yes);

  SmallVector<Typed> arguments;
  if (store) arguments.push_back(number(in.value(op[2]), Sign::yes));
  arguments.push_back(number(in.value(op[offset])));
  arguments.push_back(pointer_to(in.pointer(op[offset + 1]), store ? element : "K" + element));
  Type* loaded = function.contains("half") ? data->getWithNewType(in.builder.getFloatTy()) : data;
  return in.call(name, store ? in.builder.getVoidTy() : loaded, arguments);
}

Value* print(Lowering& in, const Op& op) {
  SmallVector<Value*> arguments;
  for (const Id id : op.from(2)) arguments.push_back(in.value(id));
  auto* type = FunctionType::get(in.builder.getInt32Ty(), in.builder.getPtrTy(WEFT_CONSTANT), true);
  return call_builtin(in.builder, "printf", type, arguments);
}

}  // namespace

Lowered lower_extended(Lowering& in, const Op& op) {
  if (op.code != spv::OpExtInst) return std::nullopt;
  const StringRef set = in.reader.definition(op[0]).string_at(0);
  if (set.starts_with("NonSemantic.") || set.contains("DebugInfo")) return nullptr;
  require(set == "OpenCL.std", invalid, "the instruction set ", set.str(), " is not supported");

  StringRef function = function_of(op[1]);
  if (function == "prefetch") return nullptr;
  if (function == "printf") return print(in, op);
  if (function.starts_with("vload") || function.starts_with("vstore")) return vector_access(in, op, function);
  const Sign sign{!function.consume_front("u_")};
  Type* result = in.type(op.type);
  SmallVector<Typed> arguments;
  for (const Id id : op.from(2)) {
    Value* operand = in.value(id);
    if (operand->getType()->isPointerTy()) {
      result = in.value(op[2])->getType();
      const bool integers = is_contained({"frexp", "lgamma_r", "remquo"}, function);
      arguments.push_back(
          pointer_to(operand, mangled(integers ? result->getWithNewType(in.builder.getInt32Ty()) : result, sign)));
    } else {
      arguments.push_back(number(operand, function == "upsample" && !arguments.empty() ? Sign::no : sign));
    }
  }
  return in.call(function.str(), result, arguments);
}

}  // namespace weft::compiler::spirv

#include "generated/operations.h"

namespace weft::generated {
namespace {

using Patterns = std::vector<std::string>;

void add(Patterns& patterns, std::initializer_list<const char*> more) { patterns.append_range(more); }

void add_wrapping_arithmetic(Patterns& patterns, Type type) {
  if (type.kind == Type::signed_integer && type.is_vector()) {
    add(patterns, {"as_$T(as_$U($e) + as_$U($e))", "as_$T(as_$U($e) - as_$U($e))", "as_$T(as_$U($e) * as_$U($e))"});
  } else if (type.bits < 32 && !type.is_vector()) {
    add(patterns, {"($e + $e)", "($e + $e)", "($e - $e)", "((uint)$e * $e)", "((uint)$e << ($i & 7))",
                   "(($e + $e + 1) >> 1)", "(($e * $k + $e) / $k)"});
  } else if (type.kind == Type::signed_integer) {
    add(patterns, {"($T)(($U)$e + $e)", "($T)(($U)$e + $e)", "($T)(($U)$e - $e)", "($T)(($U)$e * $e)",
                   "($T)(($U)$e << ($i & $M))", "(($T)(short)$e * (char)$e + $d)", "($e / 4 - $e / 4)", "($e / -3)"});
  } else {
    add(patterns,
        {"($e + $e)", "($e + $e)", "($e - $e)", "($e * $e)", "($e * $L + $e)", "($e << ($e & ($T)$M))", "(-$e)"});
  }
}

/// Signed overflow, also in the forms that a compiler simplifies if it assumes that there is none.
void add_signed_overflow(Patterns& patterns, Type type) {
  if (type.bits < 32 && !type.is_vector()) add(patterns, {"(($e * $e * $e) >> 28)"});  // Overflows as an int.
  if (type.kind != Type::signed_integer) return;
  add(patterns, {"($e + $e)", "($e + $e)", "($e - $e)", "($e * $e)", "(- $e)", "($e << ($e & ($T)$M))",
                 "($e * ($T)$k / ($T)$k)", "(($e * ($T)4) >> ($T)2)", "($e / ($T)-1)", "max(($T)($a + $L), $a)",
                 type.is_vector() ? "as_$T(abs($e))" : "($T)abs($e)"});
  if (type == int_type) {
    add(patterns, {"(($e * 1103515245 + 12345) & 0x7fffffff)", "mul24($e >> 8, $e >> 8)",
                   "(($a * ($a * $a * 15731 + 789221) + 1376312589) & 0x7fffffff)", "mad24($e >> 8, $e >> 8, $e)"});
  } else if (type == long_type) {
    add(patterns, {"(long)((int)$e + (int)$e)", "(long)((int)$e * (int)$e)", "(long)(-(int)$e)"});
  }
}

/// Operands for which the corresponding LLVM instruction or intrinsic is poison or undefined.
void add_out_of_range_operands(Patterns& patterns, Type type, const Blueprint& blueprint) {
  add(patterns, {"($e << $e)", "($e << ($T)($M + $k))", "($e >> ($T)($M + $k))", "clz(($T)($c ? $e : ($T)0))"});
  if (blueprint.modern) add(patterns, {"ctz(($T)($c ? $e : ($T)0))"});
  if (type.bits == 32) add(patterns, {"mul24($e, $e)", "mad24($e, $e, $e)"});
  if (type.kind == Type::signed_integer) {
    add(patterns,
        {"(($c ? ($T)1 << ($T)$M : $e) / ($c ? ($T)-1 : $e))", "(($c ? ($T)1 << ($T)$M : $e) % ($c ? ($T)-1 : $e))"});
  }
}

Patterns integer_operations(Type type, const Blueprint& blueprint) {
  Patterns patterns;
  add_wrapping_arithmetic(patterns, type);
  add_signed_overflow(patterns, type);
  add(patterns,
      {"($e ^ $e)", "($e ^ $e)", "($e & $e)", "($e | $e)", "(~$e)", "($e >> ($e & ($T)$M))", "($e >> ($T)($k & 7))",
       "($e / ($T)$k)", "($e % ($T)$k)", "($e / (($e & ($T)127) | ($T)1))", "min($e, $e)", "max($e, $e)"});
  if (type.is_vector()) {
    add(patterns, {"as_$T($e < $e)", "select($e, $e, $e > $e)", "($e == $e ? $e : $e)", "shuffle($e, as_$U($e))"});
    if (type.width == 3) patterns.pop_back();
  } else {
    add(patterns, {"($a > 0 ? $e / $a : $e)", "($a > 0 ? $e % $a : $e)", "($T)$c"});
  }
  if (!blueprint.plain_c) {
    add_out_of_range_operands(patterns, type, blueprint);
    // Division by zero gives an unspecified value, but the same one in every variant.
    add(patterns,
        {"rotate($e, $e)", "mul_hi($e, $e)", "add_sat($e, $e)", "sub_sat($e, $e)", "hadd($e, $e)", "clz($e)",
         "popcount($e)", "bitselect($e, $e, $e)", "as_$T(abs_diff($e, $e))", "($e >> $e)", "($e / $e)", "($e % $e)"});
  }
  return patterns;
}

Patterns real_operations(Type type, bool plain_c) {
  Patterns patterns{"($e + $e)",           "($e + $e)", "($e - $e)", "($e * $e)", "($e * $L + $e)", "($e * $e - $e)",
                    "($e / $e)",           "(- $e)",    "fabs($e)",  "floor($e)", "sqrt(fabs($e))", "fma($e, $e, $e)",
                    "($a < $b ? $a : $b)", "rint($e)",  "($e / $L)"};
  if (plain_c) return patterns;
  add(patterns,
      {"mad($e, $e, $e)", "fmin($e, $e)", "fmax($e, $e)", "clamp($e, $e, $e)", "rsqrt(fabs($e))", "trunc($e)"});
  if (type.width <= 4) add(patterns, {"($T)(dot($e, $e))", "($T)(length($e))"});
  if (type.width <= 2) add(patterns, {"exp(-fabs($e))", "log(fabs($e) + ($T)1)", "sin($e)"});
  return patterns;
}

}  // namespace

std::vector<std::string> list_min_max_operations() {
  return {"fmin($z, $z)",      "fmax($z, $z)",       "min($z, $z)",    "max($z, $z)",
          "clamp($z, $z, $z)", "maxmag($z, $z)",     "minmag($z, $z)", "fmin(fmax($z, $z), $z)",
          "fdim($z, $z)",      "($a < $b ? $a : $b)"};
}

std::vector<std::string> operations(Type type, const Blueprint& blueprint) {
  Patterns patterns =
      type.kind == Type::real ? real_operations(type, blueprint.plain_c) : integer_operations(type, blueprint);
  add(patterns, {"($c ? $e : $e)", "($c ? $e : $e)"});
  return patterns;
}

}  // namespace weft::generated

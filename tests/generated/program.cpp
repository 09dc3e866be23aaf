#include "generated/writer.h"

namespace weft::generated {
namespace {

using Extent = Blueprint::Extent;

/// Definitions that a program contains if it uses the name before the first parenthesis or bracket.
constexpr std::string_view library[] = {
    "int whole_half(half v) { return fabs(v) < (half)6e4f ? (int)v : 0; }\n",
    "uint bits_half(half v) { return v == v ? as_ushort(v) : 1; }\n",
    "int whole_float(float v) { return fabs(v) < 1e9f ? (int)v : 0; }\n",
    "long whole_double(double v) { return fabs(v) < 1e18 ? (long)v : 0; }\n",
    "uint bits_float(float v) { return v == v ? as_uint(v) : 1; }\n",
    "ulong bits_double(double v) { return v == v ? as_ulong(v) : 1; }\n",
    "constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};\n",
    "uint pass_on(local uint* ring, int lid, int size, uint value) {\nring[lid] = value;\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\nvalue += ring[(lid + 1) % size];\nbarrier(CLK_LOCAL_MEM_FENCE);\nreturn "
    "value;\n}\n",
    "void stir(private Cell* cell, Cell other) {\nif (other.key & 1) return;\ncell->key += other.bytes[other.key % "
    "4];\n"
    "cell->low = other.high;\n}\n",
};

std::string_view get_defined_name(std::string_view definition) {
  const std::string_view declaration = definition.substr(0, definition.find_first_of("(["));
  return declaration.substr(declaration.rfind(' ') + 1);
}

/// A statement that makes all of a value show in `digest`.
std::string absorb(Type type, const std::string& text) {
  std::string statement = "digest = digest * 31";
  for (int i = 0; i < type.width; ++i) {
    const std::string element = type.is_vector() ? concat(text, ".s", std::hex, i) : text;
    statement += type.kind == Type::real ? concat(" + bits_", type.element().name(), '(', element, ')')
                                         : concat(" + (ulong)", element);
    if (i > 0) statement += concat(" * ", 2 * i + 1);
  }
  return statement + ";\n";
}

}  // namespace

std::string write_program(const Blueprint& blueprint, uint64_t seed) { return Writer(blueprint, seed).program(); }

Writer::Writer(const Blueprint& blueprint, uint64_t seed)
    : blueprint_(blueprint),
      random_(seed, 1),
      id_type_(random_.pick({"int", "int", "int", "uint", "size_t", "long"})),
      lock_form_(random_.below(1000)),
      lock_index_(random_.pick({"0", "0", "id % 2", "id / 16"})),
      uses_c11_atomics_(blueprint.modern && random_.percent(75)) {
  choose_statement_kinds();
}

std::string Writer::program() {
  std::string text =
      blueprint_.plain_c
          ? "#pragma OPENCL FP_CONTRACT OFF\n#ifndef GROUP_VARIABLE\n#define GROUP_VARIABLE local\n#endif\n"
          : "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
  text += "typedef struct { uint key; short low, high; uchar bytes[4]; } Cell;\n";
  std::string functions;
  for (int count = random_.pick({0, 0, 0, 1, 1, 2}); count > 0; --count) functions += removable(helper());
  functions += kernel();
  for (const std::string_view definition : library) {
    if (functions.contains(get_defined_name(definition))) text += removable(std::string(definition));
  }
  return text + functions;
}

std::string Writer::helper() {
  const Helper helper{name("helper"), some_type(), "$e, $i, $e"};
  scope_ = {.places = {{uint_type, "primes[$#8]", Place::uniform},
                       {uint_type, "(uint)get_global_id(0)", Place::varying},
                       {uint_type, "v0"},
                       {helper.result, "a"},
                       {helper.result, "b"}},
            .jumps = {{"return a;"}},
            .repeats = 40,
            .depth = 2};
  statements_left_ = random_.between(1, 6);
  std::string text = random_.percent(25) ? "__attribute__((noinline)) " : "";
  text += expand("$T " + helper.name + "($T a, uint v0, $T b) {\n", helper.result);
  while (statements_left_ > 0) text += statement();
  expression_depth_ = 2;
  text += expand("return $e;\n}\n", helper.result);
  helpers_.push_back(helper);
  return text;
}

std::string Writer::coordinates() {
  const bool from_range = blueprint_.extent <= Extent::offset && random_.percent(50);
  std::string text =
      from_range ? "const int w = get_global_size(0), h = get_global_size(1), total = w * h * get_global_size(2);\n"
                 : "const int w = width, h = height, total = points;\n";
  for (int d = 0; d < 3; ++d) {
    std::string value = d < blueprint_.dimensions ? concat("get_global_id(", d, ')') : "0";
    if (d < blueprint_.dimensions && blueprint_.extent == Extent::offset) {
      const char* cast = random_.percent(35) ? "(int)" : "";  // The subtraction then overflows for offsets near 2^31.
      value = concat(cast, value, " - ", cast, "get_global_offset(", d, ')');
    }
    if (d < blueprint_.dimensions && blueprint_.extent == Extent::exact && !blueprint_.modern && random_.percent(20)) {
      value = concat("get_group_id(", d, ") * get_local_size(", d, ") + get_local_id(", d, ')');
    }
    text += concat("const ", id_type_, ' ', "xyz"[d], " = ", value, ";\n");
  }
  const char* const linear[] = {"x", "y * w + x", "(z * h + y) * w + x"};
  text += concat("const ", id_type_, " id = ", linear[blueprint_.dimensions - 1], ";\n");
  if (blueprint_.extent == Extent::rounded) text += "if (x >= w || y >= h || id >= total) return;\n";

  for (const char* value : {"n", "k", "w", "h", "bias"}) scope_.places.push_back({int_type, value, Place::uniform});
  for (const char* value : {"(int)id", "(int)id", "(int)x", "(int)y", "((int)id + bias)", "(int)get_global_id(0)"})
    scope_.places.push_back({int_type, value, Place::varying});
  scope_.places.push_back({uint_type, "m", Place::uniform});
  scope_.places.push_back({float_type, "f", Place::uniform});
  scope_.places.push_back({ulong_type, "(ulong)get_global_id(0)", Place::varying});
  scope_.bounds_tests = {"id < n",
                         "id < n",
                         "id >= n",
                         "id + $j < n",
                         "x > 0",
                         "x + $k < w",
                         "y + 1 < h",
                         "x == 0 || y == 0",
                         "x >= $k && x + $k < w",
                         "(int)x + $d >= 0",
                         "(uint)((int)x + $j - 4) < (uint)w",
                         "x < y",
                         "x == $j",
                         "id % 2 == 0",
                         "id == n - 1",
                         "$j < k",
                         "x <= $j",
                         "(int)y - $j >= 0 && x != w - 1",
                         "(char)(id + 100) < 0",
                         "(uint)id - $k < (uint)n",
                         "3 * id < n",
                         "(int)id + bias > (int)id",
                         "(int)x + $j + bias < 0",
                         "(int)id + 0x7ffffff0 < n",
                         "(int)id * 0x1000000 >= 0",
                         "(int)get_global_id(0) + $k > (int)get_global_id(0)",
                         "total - id > k"};
  return text;
}

void Writer::add_inputs() {
  const auto add = [&](Type type, const std::string& text, Place::Access access) {
    scope_.places.push_back({type, text, access});
  };
  add(uint_type, "table[$#64]", Place::uniform);
  if (random_.percent(40)) {
    // `edge` has n elements, and a page that faults follows them.
    for (const char* read :
         {"(id < n ? edge[id] : 1u)", "(id >= 3 && id - 3 < n ? edge[id - 3] : 2u)", "($a < (uint)n ? edge[$a] : 3u)",
          "(2 * id + 1 < n ? edge[2 * id + 1] : 4u)", "(id < n ? edge[n - 1 - id] : 5u)",
          "(id == m ? edge[m % n] : id > total ? edge[n] : 6u)"}) {
      if (random_.percent(50)) add(uint_type, read, Place::varying);
    }
  }
  for (int i = 0; i < 2; ++i) {
    const Type type = blueprint_.inputs[i];
    // Under `uniform_only_` the index is uniform, and so is the value.
    for (int copy = 0; copy < 4; ++copy) add(type, concat("in", i, "[$x]"), Place::uniform);
    if (type.is_vector() || blueprint_.plain_c || random_.percent(60)) continue;
    const int width = random_.pick({2, 3, 4, 4, 8});
    add(type.with_width(width), concat("vload", width, "(id, in", i, ')'), Place::varying);
    add(type.with_width(width), concat("vload", width, "(0, in", i, " + ($x))"), Place::uniform);
  }
}

void Writer::add_outputs() {
  for (int i = 0; i < 2; ++i) {
    const auto [type, slots] = blueprint_.outputs[i];
    const std::string owner =
        random_.pick({"id", "id", "id", "id", "id", "(total - 1 - id)", "((z * w + x) * h + y)", "(id ^ 5)",
                      "((id + k) % total)", "picks[id]", "(id + 3)", "((int)id + bias + bias + unbias)"});
    const bool interleaved = random_.percent(50);
    const std::string index = slots == 1    ? owner
                              : interleaved ? concat(owner, " * ", slots, " + $#", slots)
                                            : concat("$#", slots, " * (total + ", output_padding, ") + ", owner);
    const std::string buffer = concat("out", i);
    scope_.places.insert(scope_.places.end(), 2, {type, concat(buffer, '[', index, ']'), Place::owned});
    if (i == 0) scope_.places.push_back({type, concat("twin[", index, ']'), Place::owned});
    if (interleaved && slots > 1 && !type.is_vector() && !blueprint_.plain_c) {
      idioms_.push_back(concat("vstore", slots, "(convert_", type.with_width(slots).name(), "(vload", slots,
                               "(id % 8, table) + $e), ", owner, ", ", buffer, ");\n"));
    }
  }
  if (random_.percent(25)) {
    scope_.places.push_back({uint_type, "cells[id].key", Place::owned});
    scope_.places.push_back({short_type, "cells[id].high", Place::owned});
    scope_.places.push_back({uchar_type, "cells[id].bytes[$#4]", Place::owned});
  }
  idioms_.emplace_back(
      "{\nCell cell = cells[id];\nif ($c) stir(&cell, cell);\ncell.bytes[$#4] = $e;\ncells[id] = cell;\n}\n");
  idioms_.emplace_back("if (id < n) v0 += edge[id];\n");
}

std::string Writer::tiles() {
  std::string text =
      blueprint_.dimensions == 1
          ? "const int lid = get_local_id(0), size = get_local_size(0);\n"
          : "const int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + "
            "get_local_id(0);\nconst int size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n";
  for (const char* value : {"lid", "(int)get_local_id(0)", "(int)get_local_id(1)"}) {
    scope_.places.push_back({int_type, value, Place::varying});
  }
  for (const char* value : {"size", "(int)get_group_id(0)", "(int)get_group_id(1)", "(int)get_num_groups(0)"}) {
    scope_.places.push_back({int_type, value, Place::uniform});
  }
  for (const char* test : {"lid == 0", "lid < $k", "lid < $j", "lid < size / 2", "get_local_id(1) == 0", "lid >= k"}) {
    scope_.bounds_tests.emplace_back(test);
  }
  for (int count = random_.between(1, 2); count > 0; --count) {
    const bool is_global = count == 2 && random_.percent(30);
    const Tile tile{is_global ? uint_type : some_type(), name("tile") + "_", is_global};
    const std::string storage =
        is_global
            ? concat("global uint* ", tile.name, " = board + ((get_group_id(2) * get_num_groups(1) + get_group_id(1))",
                     " * get_num_groups(0) + get_group_id(0)) * ", max_group_size, ";\n")
            : concat(blueprint_.plain_c ? "GROUP_VARIABLE $T " : "local $T ", tile.name, '[', max_group_size, "];\n");
    text += removable(expand(storage + tile.name + "[lid] = $e;\n", tile.type));
    scope_.tiles.push_back(tile);
    scope_.places.push_back({tile.type, tile.name + "[lid]", is_global ? Place::owned : Place::owned_local});
  }
  return text;
}

/// Declares something private, and adds to `digest` the statements that sum it up at the end.
std::string Writer::declaration(std::string& digest) {
  const Type type = some_type();
  const std::string variable = name("v");
  const auto add = [&](Type part, const std::string& suffix, bool has_address = true) {
    scope_.places.push_back({part, variable + suffix, Place::variable, has_address});
  };
  const auto absorb_all = [&](Type part, const std::string& array, int count) {
    digest += removable(concat("for (int i = 0; i < ", count, "; i++) ", absorb(part, variable + array + "[i]")));
  };
  const Restore restore(uniform_only_);
  uniform_only_ = random_.percent(25);
  expression_depth_ = 1;
  const Holes holes{{'N', [&] { return variable; }}};
  const int kind = random_.below(100);
  std::string text;
  if (kind < 70) {
    text = expand(random_.percent(85) ? "$T $N = $e;\n" : "$T $N;\n", type, holes);
    if (type.is_vector() && random_.percent(30)) add(type.element(), random_.pick({"[$i]", "[$i % 20]"}), false);
    add(type, "");
    add(type, "");
    if (type.is_vector()) add(type.element(), concat(".s", std::hex, random_.below(type.width)), false);
    if (type.width >= 4) add(type.with_width(type.width / 2), random_.pick({".lo", ".hi", ".even", ".odd"}), false);
    digest += removable(absorb(type, variable));
  } else if (kind < 85) {
    const int count = random_.pick({2, 3, 4, 5, 8, 16, 33});
    const std::string loop = concat(";\nfor (int i = 0; i < ", count, "; i++) $N[i] = i % 3 ? ($T)(i) : $e;\n");
    const std::string list = " = {$e, $e};\n";
    const auto initialiser = random_.pick<std::string>({list, list, loop, loop, ";\n", ";\n$N[$#2] = $e;\n"});
    text = expand(concat("$T $N[", count, ']', initialiser), type, holes);
    add(type, concat("[$#", count, ']'));
    add(type, concat("[$#", count, ']'));
    if (type.kind != Type::real && type.width != 3) {
      scope_.places.push_back({uchar_type, concat("((private uchar*)", variable, ")[$#", count * type.size(), ']')});
    }
    absorb_all(type, "", count);
  } else if (kind < 92) {
    text =
        expand("union { uint words[6]; ulong longs[3]; ushort halves[12]; uchar bytes[24]; } $N = {{$e, $e, 3, $e}};\n",
               uint_type, holes);
    add(uint_type, ".words[$#6]", false);  // Only access through the union may change the type.
    add(ulong_type, ".longs[$#3]", false);
    add(ushort_type, ".halves[$#12]", false);
    add(uchar_type, ".bytes[$#24]");
    absorb_all(ulong_type, ".longs", 3);
  } else {
    text = expand("struct { uchar tag; $T items[3]; long wide; } $N[2] = {{1, {$e}, 2}, {3, {$L, $e}, 4}};\n", type,
                  holes);
    add(uchar_type, "[$#2].tag");
    add(type, "[$#2].items[$#3]");
    add(long_type, "[$#2].wide");
    idioms_.push_back(concat("{\nint to = $#2;\n", variable, "[to] = ", variable, "[1 - to];\n}\n"));
    absorb_all(type, "[0].items", 3);
    digest += removable(absorb(long_type, variable + "[1].wide") + absorb(uchar_type, variable + "[1].tag"));
  }
  return removable(text);
}

std::string Writer::kernel() {
  scope_ = {.in_kernel = true, .convergent = true};
  const std::string out0 = blueprint_.outputs[0].type.name();
  std::string text = concat(
      "kernel void run(global const ", blueprint_.inputs[0].name(), "* in0, global const ", blueprint_.inputs[1].name(),
      "* in1, constant uint* table, global const int* picks,\n    global const uint* edge, global ", out0,
      "* out0, global ", out0, "* twin, global ", blueprint_.outputs[1].type.name(), "* out1, global ",
      blueprint_.sweep.name(),
      "* sweep,\n    global Cell* cells, global uint* board, global uint* counters, global ulong* result,\n"
      "    global uint* flags, global uint* guarded, local uint* scratch,\n"
      "    int width, int height, int points, int n, int k, int limit, uint m, float f, int bias, int unbias) {\n");
  text += coordinates();
  text += removable("edge += -n & 31;\n");
  add_inputs();
  expression_depth_ = 1;
  text += expand("uint v0 = $e, same = $u;\n");
  scope_.places.push_back({uint_type, "same", Place::uniform_variable});
  scope_.places.push_back({uint_type, "v0"});
  if (blueprint_.cooperative) text += tiles();
  std::string digest;
  for (int count = random_.between(0, 5); count > 0; --count) text += declaration(digest);
  add_outputs();
  if (random_.percent(12)) text += removable(write_last_arrival_reduction());

  // While the group is together it returns as one. After the last barrier each work-item may.
  const int statements = random_.pick({2, 4, 6, 8, 12, 16, 24, 36});
  const int together = blueprint_.cooperative ? statements : random_.pick({0, 0, statements / 2});
  scope_.jumps = {{"return;", true}};
  for (statements_left_ = together; statements_left_ > 0;) text += statement();
  scope_.convergent = false;
  scope_.jumps = {{"return;"}};
  for (statements_left_ = std::max(statements - together, 1); statements_left_ > 0;) text += statement();

  for (const Tile& tile : scope_.tiles) digest += removable(absorb(tile.type, tile.name + "[lid]"));
  return text + removable("ulong digest = v0 + same;\n" + digest + "result[id] = digest;\n") + "}\n";
}

}  // namespace weft::generated

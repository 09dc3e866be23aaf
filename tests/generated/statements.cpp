#include "generated/writer.h"

namespace weft::generated {
namespace {

constexpr int max_depth = 5;

const char* address_space(const Place& place) {
  return place.access == Place::owned ? "global " : place.access == Place::owned_local ? "local " : "private ";
}

}  // namespace

/// Each kernel does without some kinds, so that a kind which makes the compiler fall back cannot hide the others.
void Writer::choose_statement_kinds() {
  struct Choice {
    StatementKind kind;
    int percent;
  };
  const Choice choices[] = {
      {{&Writer::assignment, 10}, 100},  {{&Writer::store, 6}, 100},      {{&Writer::uniform_assignment, 2}, 50},
      {{&Writer::temporary, 3}, 60},     {{&Writer::pointer, 3}, 30},     {{&Writer::atomic, 3}, 25},
      {{&Writer::idiom, 4}, 60},         {{&Writer::branch, 8}, 85},      {{&Writer::selection, 3}, 30},
      {{&Writer::loop, 8}, 85},          {{&Writer::sweep, 3}, 25},       {{&Writer::jump, 8}, 60},
      {{&Writer::tangle, 4}, 18},        {{&Writer::barrier, 4}, 60},     {{&Writer::exchange, 12}, 90},
      {{&Writer::collective, 4}, 20},    {{&Writer::uneven_loop, 4}, 25}, {{&Writer::write_increment, 2}, 40},
      {{&Writer::write_min_max, 4}, 20}, {{&Writer::write_lock, 8}, 12},
  };
  for (const Choice& choice : choices) {
    if (random_.percent(choice.percent)) {
      statement_kinds_.insert(statement_kinds_.end(), choice.kind.weight, choice.kind);
    }
  }
}

std::string Writer::marked_statement(const std::string& text) const {
  return piece(concat("statement", scope_.barrier_context), "", text);
}

std::string Writer::block() {
  const Restore depth(scope_.depth);
  ++scope_.depth;
  std::string text = statement();
  for (int more = random_.below(4); more > 0 && statements_left_ > 0; --more) text += statement();
  return marked_statement(text);
}

std::string Writer::statement() {
  const bool simple = --statements_left_ <= 0 || scope_.depth >= max_depth;
  std::string text;
  while (text.empty()) {
    const Restore scope(scope_);
    expression_depth_ = random_.pick({1, 1, 2, 2, 3});
    text = (this->*(simple ? random_.pick({&Writer::assignment, &Writer::store})
                           : random_.pick(statement_kinds_).write))();
  }
  return marked_statement(text);
}

std::string Writer::assignment() {
  const Place place = random_.pick(places([](const Place& p) { return p.access == Place::variable; }));
  const Restore restore(uniform_only_);
  const std::string target = expand(place.text, place.type);
  uniform_only_ = random_.percent(12);  // A uniform value under a divergent branch makes a varying variable.
  const char* sign = place.type.kind == Type::real ? random_.pick({" = ", " += ", " += ", " -= "})
                                                   : random_.pick({" = ", " = ", " ^= ", " += ", " += ", " -= "});
  return target + sign + expression(place.type) + ";\n";
}

std::string Writer::store() {
  const auto found = places([](const Place& place) { return place.access >= Place::owned; });
  if (found.empty()) return "";
  const Place place = random_.pick(found);
  return expand(place.text + random_.pick({" = $e;\n", " += $e;\n"}), place.type);
}

std::string Writer::uniform_assignment() {
  if (!scope_.convergent) return "";
  return expand(random_.pick({"same = $u;\n", "same += $u;\n", "same = same * 5 + $k;\n"}));
}

std::string Writer::temporary() {
  const Place place{some_type(), name("t")};
  // GCC zeroes a variable each time that its declaration is reached, which Weft need not do.
  const bool is_initialised = (blueprint_.plain_c && scope_.repeats > 1) || random_.percent(75);
  const std::string text = expand("{\n$T " + place.text + (is_initialised ? " = $e;\n" : ";\n"), place.type);
  scope_.places.insert(scope_.places.end(), 3, place);
  return text + block() + "}\n";
}

std::string Writer::pointer() {
  const auto addressable = [](const Place& place) { return place.is_writable() && place.has_address; };
  const Place first = random_.pick(places(addressable));
  const bool generic = blueprint_.modern && !blueprint_.plain_c && random_.percent(40);
  const auto others = places([&](const Place& place) {
    return addressable(place) && place.type == first.type && (generic || place.access == first.access);
  });
  const std::string variable = name("p");
  const std::string type = concat(generic ? "" : address_space(first), "$T*");
  const auto address = [&] { return concat(generic ? "($T*)&" : "&", random_.pick(others).text); };
  std::string pattern = concat("{\n", type, ' ', variable, " = $c ? ", address(), " : ");
  pattern += address() + ";\n";
  std::string text = expand(pattern, first.type);

  scope_.places.insert(scope_.places.end(), 4, {first.type, "(*" + variable + ")", first.access, !generic});
  text += block();
  if (random_.percent(50)) text += removable(expand(concat("if ($c) ", variable, " = ", address(), ";\n"), first.type));
  text += removable(expand(concat('*', variable, " = $e;\n"), first.type)) + "}\n";
  return generic ? concat("#ifdef __opencl_c_generic_address_space\n", text, "#endif\n") : text;
}

/// Each counter gets one commutative operation, so the order does not show.
std::string Writer::atomic() {
  if (!scope_.in_kernel) return "";
  return expand(random_.pick({
      "atomic_inc(&counters[0]);\n",
      "atomic_add(&counters[$#8], $e);\n",
      "atomic_sub(&counters[$#8], $u);\n",
      "atomic_dec(&counters[id % 8]);\n",
      "atomic_xor(&counters[8 + $#2], $e);\n",
      "atomic_max(&counters[10], $e);\n",
      "atomic_min((global int*)&counters[11], (int)$e);\n",
      "atomic_or(&counters[12], 1u << ($e & 31));\n",
      "atomic_and(&counters[13], ~(1u << ($e & 31)));\n",
      "atomic_add(&counters[14], atomic_inc(&counters[15]));\n",  // Every ticket is drawn once.
      "for (uint step = $e, old = 0, seen; (seen = atomic_cmpxchg(&counters[1], old, old + step)) != old;) old = "
      "seen;\n",
      "{\nuint step = $e, old = atomic_add(&cells[id].key, step);\nv0 ^= old;\n}\n",
  }));
}

std::string Writer::write_increment() {
  const auto found = places([](const Place& place) { return place.is_writable() && place.type.kind != Type::real; });
  const Place place = random_.pick(found);
  return expand(place.text + random_.pick({"++;\n", "--;\n", " *= $e;\n"}), place.type);
}

/// Adds the bits of the result to v0 at once, since arithmetic on it would lose the sign of a zero.
std::string Writer::write_min_max() {
  if (blueprint_.plain_c) return "";
  Type type = random_.pick({half_type, float_type, float_type, double_type});
  std::string call = random_.pick(list_min_max_operations());
  const bool is_collective = blueprint_.modern && may_synchronise() && scope_.repeats < 40 && random_.percent(50);
  if (is_collective) {
    call = random_.pick({"work_group_", "sub_group_"});
    call += random_.pick({"reduce_", "reduce_", "scan_inclusive_", "scan_exclusive_"});
    call += random_.pick({"min($z)", "max($z)"});
  } else {
    type.width = random_.pick({1, 1, 1, 2, 4});
  }
  expression_depth_ = 1;
  std::string text = expand(concat("{\n$T extremum = ", call, ";\n"), type);
  for (int index = 0; index < type.width; ++index) {
    text += concat("v0 = v0 * 31 + (uint)(bits_", type.element().name(), "(extremum",
                   type.is_vector() ? concat(".s", index) : "", type.bits == 64 ? ") >> 32);\n" : "));\n");
  }
  return text + "}\n";
}

std::string Writer::idiom() { return scope_.in_kernel ? expand(random_.pick(idioms_)) : ""; }

}  // namespace weft::generated

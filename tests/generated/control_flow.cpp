#include "generated/writer.h"

namespace weft::generated {
namespace {

constexpr int max_repeats = 600;

struct LoopPattern {
  int trips;  // At most.
  bool uniform;
  bool needs_kernel;
  const char* text;  // $N is the counter, $s the body, and $q a condition that suits the loop.
};

constexpr LoopPattern loops[] = {
    {9, true, false, "for (int $N = 0; $N < $k; $N++) {\n$s}\n"},
    {4, true, false, "for (int $N = 0; $N < 4; $N++) {\n$s}\n"},
    {9, true, true, "for (int $N = 0; $N < k; $N++) {\n$s}\n"},
    {10, true, true, "for (int $N = k; $N >= 0; $N--) {\n$s}\n"},
    {70, true, true, "for (int $N = 0; $N < min(w, 70); $N++) {\n$s}\n"},
    {63, true, true, "for (int $N = 0; $N < 7 * k; $N++) {\n$s}\n"},
    {40, true, false, "for (int $N = 0; $N < 40; $N++) {\n$s}\n"},
    {6, true, false, "for (int $N = 32; $N > 0; $N >>= 1) {\n$s}\n"},
    {7, true, false, "for (int $N = 1; $N <= (int)($u % 70); $N *= 2) {\n$s}\n"},
    {6, true, false, "for (int $N = 0; $N < 6 && $q; $N++) {\n$s}\n"},
    {6, true, false, "{\nint $N = 0;\ndo {\n$s} while (++$N < 6 && $q);\nv0 += $N;\n}\n"},
    {7, true, false, "{\nint $N = 0;\nwhile ($N++ < 7 && $q) {\n$s}\nv0 = v0 * 3 + $N;\n}\n"},
    {9, true, false, "{\nint $N;\nfor ($N = 0; $N < $k; $N++) {\n$s}\nv0 ^= $N;\n}\n"},
    {8, true, false, "for (int $N = 0;; $N++) {\nif ($N > 7) break;\n$s}\n"},
    {7, false, false, "for (int $N = 0, end$n = $i % 8; $N < end$n; $N++) {\n$s}\n"},
    {33, false, false, "{\nint $N = $i % 16;\nfor (int end$n = $i % 34; $N < end$n; $N++) {\n$s}\nv0 += $N;\n}\n"},
    {7, false, false, "for (int $N = $i % 8; $N > 0; $N--) {\n$s}\n"},
    {12, false, true, "for (int $N = 0; $N <= (int)(x % 12); $N++) {\n$s}\n"},
    {9, false, true, "for (int $N = id % 8; $N < 70; $N += 8) {\n$s}\n"},
    // Bounds and induction variables that overflow.
    {9, true, false, "for (int $N = 0, at$n = 0x7fffffff - $u % 9; at$n > 0; $N++, at$n++) {\n$s}\n"},
    {7, true, false, "for (int $N = 0, at$n = 1 << 24; at$n > 0; $N++, at$n *= 2) {\n$s}\n"},
    {9, true, true, "for (int $N = 0; bias + $N < bias + k && $N < 9; $N++) {\n$s}\n"},
    {9, false, true, "for (int $N = 0, at$n = (int)id + bias, end$n = at$n + k; at$n < end$n; $N++, at$n++) {\n$s}\n"},
    {9, false, true,
     "for (int $N = 0, at$n = (int)id + bias, end$n = at$n + k; at$n != end$n; $N++, at$n++) {\n"
     "v0 += (long)at$n >> 20;\n$s}\n"},
};

}  // namespace

/// Decides whether the work-group stays together in the statement that begins.
bool Writer::stay_convergent() { return scope_.convergent = scope_.convergent && random_.percent(55); }

std::string Writer::scope_condition() {
  expression_depth_ = random_.between(0, 2);
  if (!scope_.convergent) return condition();
  // Some conditions are the same in every work-item though the compiler cannot see that.
  if (blueprint_.cooperative && random_.percent(20)) {
    return expand(random_.pick({"(lid < size && $C)", "(lid >= size || $C)", "((lid + k * size) / size > 3)"}));
  }
  return uniform_condition();
}

void Writer::enter_breakable() {
  std::erase_if(scope_.jumps, [](const Jump& jump) { return jump.text == "break;"; });
  scope_.jumps.insert(scope_.jumps.end(), 2, {"break;", scope_.convergent});
  if (blueprint_.cooperative) scope_.barrier_context = ++names_;
}

void Writer::enter_loop(const std::string& counter, int trips) {
  enter_breakable();
  std::erase_if(scope_.jumps, [](const Jump& jump) { return jump.text == "continue;"; });
  scope_.jumps.insert(scope_.jumps.end(), 2, {"continue;", scope_.convergent});
  scope_.repeats *= trips;
  if (counter.empty()) return;
  scope_.counters.push_back(counter);
  scope_.places.push_back({int_type, counter, scope_.convergent ? Place::uniform : Place::varying});
}

std::string Writer::branch() {
  stay_convergent();
  return expand(random_.pick({"if ($q) {\n$s}\n", "if ($q) {\n$s}\n", "if ($q) {\n$s} else {\n$s}\n",
                              "if ($q) {\n$s} else if ($q) {\n$s} else {\n$s}\n"}),
                uint_type, {{'q', [&] { return scope_condition(); }}, {'s', [&] { return block(); }}});
}

std::string Writer::selection() {
  const bool uniform = stay_convergent() || random_.percent(20);
  std::string text = expand(uniform ? "switch ($u % 7) {\n" : "switch ($i % 7) {\n");
  enter_breakable();
  const int default_at = random_.below(6);
  for (int i = 0, value = random_.below(2); value < 7; ++i, value += random_.between(1, 3)) {
    const std::string label = i == default_at ? "default:;\n" : concat("case ", value, ":;\n");
    text += removable(label + block() + (random_.percent(70) ? "break;\n" : ""));
  }
  return text + "}\n";
}

std::string Writer::loop() {
  const LoopPattern& pattern = loops[random_.below(std::size(loops))];
  if (scope_.repeats * pattern.trips > max_repeats || (pattern.needs_kernel && !scope_.in_kernel)) return "";
  scope_.convergent = pattern.uniform && stay_convergent();
  const std::string counter = name("i");
  std::string exit_label;
  const auto body = [&] {
    const Restore scope(scope_);
    enter_loop(counter, pattern.trips);
    if (random_.percent(25)) {
      exit_label = name("after");
      scope_.jumps.push_back({"goto " + exit_label + ";", scope_.convergent});
    }
    return block();
  };
  const std::string text = expand(
      pattern.text, uint_type, {{'N', [&] { return counter; }}, {'q', [&] { return scope_condition(); }}, {'s', body}});
  return exit_label.empty() ? text : text + exit_label + ":;\n";
}

/// A loop over this work-item's share of a buffer, or over a stretch of an input.
std::string Writer::sweep() {
  if (!scope_.in_kernel || scope_.repeats * 9 > max_repeats) return "";
  scope_.convergent = false;
  const std::string at = name("g");
  const bool by_pointer = random_.percent(30);
  const char* header = by_pointer ? "for (global const $T *$N = in0 + id, *end$n = $N + k * w; $N < end$n; $N += w) {\n"
                       : blueprint_.outputs[0].slots % 2 == 1
                           ? "for ($I $N = id; $N < limit; $N += total) {\n"
                           : "for ($I $N = id * 4; $N < min((int)id * 4 + 4, limit); $N++) {\n";
  const std::string text = expand(header, blueprint_.inputs[0], {{'N', [&] { return at; }}});
  enter_loop("", 9);
  scope_.places.insert(scope_.places.end(), 4,
                       {blueprint_.inputs[0], by_pointer ? "(*" + at + ")" : "in0[" + at + "]", Place::varying});
  if (!by_pointer) scope_.places.insert(scope_.places.end(), 6, {blueprint_.sweep, "sweep[" + at + "]", Place::owned});
  return text + block() + "}\n";
}

std::string Writer::jump() {
  if (scope_.jumps.empty()) return "";
  const Jump jump = random_.pick(scope_.jumps);
  if (jump.passes_barriers && !scope_.convergent) {
    // A way out that nobody takes is allowed anywhere.
    return blueprint_.cooperative && random_.percent(30) ? concat("if (lid >= size + k) {\n", jump.text, "\n}\n") : "";
  }
  // Work-items that leave must not miss a barrier of the statements that they leave, which are the convergent ones.
  if (scope_.convergent && !jump.passes_barriers) return "";
  const std::string test = scope_condition();
  return concat("if (", test, ") {\n", random_.percent(40) ? statement() : "", expand(jump.text), "\n}\n");
}

/// Labels that gotos reach from before, behind and within, which makes loops with several entries. Fuel ends them.
std::string Writer::tangle() {
  const int fuel = random_.between(1, 4), count = random_.between(2, 4);
  if (scope_.repeats * (fuel + 1) * 4 > max_repeats) return "";
  stay_convergent();
  const std::string tank = name("fuel"), stem = name("label") + "_";
  const auto go = [&] { return concat("if (", tank, "-- > 0) goto ", stem, random_.below(count), ';'); };
  const auto maybe_go = [&] {
    const std::string test = scope_condition();
    return removable(concat("if (", test, ") ", go(), '\n'));
  };
  scope_.repeats *= fuel + 1;
  std::string text = concat("{\nint ", tank, " = ", fuel, ", turn", tank, " = 0;\n") + maybe_go();
  for (int i = 0; i < count; ++i) {
    const Restore scope(scope_);
    const bool into_loop = random_.percent(20);
    if (into_loop) {
      text += concat("for (; turn", tank, " < 3; turn", tank, "++) {\n");
      enter_loop("", 4);
      text += block();
    }
    scope_.jumps.insert(scope_.jumps.end(), 2, {go(), scope_.convergent});
    text += concat(stem, i, ":;\n") + block();
    if (into_loop) text += "}\n";
    if (random_.percent(60)) text += maybe_go();
  }
  return text + "}\n";
}

}  // namespace weft::generated

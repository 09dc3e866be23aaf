// Spin locks, and reductions that rely on release and acquire. The order of the work-items never shows in the results.

#include <span>

#include "generated/writer.h"

namespace weft::generated {
namespace {

constexpr int max_lock_repeats = 10;

/// A protocol on the two words at `lock`, which start as 0. $s is the critical section, $F a fence, and $R, $A and $E
/// are the order and scope arguments for relaxed, acquire and release operations.
struct LockForm {
  const char* text;
  bool is_fair = false;  // Then one descheduled thread blocks all others, so few work-items may share the lock.
};

constexpr LockForm opencl_1_2_locks[] = {
    {"while (atomic_xchg(lock, 1)) {}\n$F$s$Fatomic_xchg(lock, 0);\n"},
    {"while (atomic_cmpxchg(lock, 0, 1) != 0) {}\n$F$s$Fatomic_xchg(lock, 0);\n"},
    {"for (bool done = false; !done;) {\nif (atomic_cmpxchg(lock, 0, 1) == 0) {\n$F$s$Fatomic_xchg(lock, 0);\n"
     "done = true;\n}\n}\n"},
    {"do {\nwhile (*lock != 0) {}\n} while (atomic_xchg(lock, 1));\n$F$s$Fatomic_xchg(lock, 0);\n"},
    {"for (;;) {\nuint version = atomic_or(lock, 0);\nif (version & 1) continue;\n"
     "if (atomic_cmpxchg(lock, version, version | 1) == version) break;\n}\n$F$s$Fatomic_inc(lock);\n"},
    {"uint turn = atomic_inc(lock);\nwhile (atomic_add(lock + 1, 0) != turn) {}\n$F$s$Fatomic_inc(lock + 1);\n", true},
};

constexpr LockForm c11_locks[] = {
    {"while (atomic_exchange_explicit(lock, 1, $A)) {}\n$satomic_store_explicit(lock, 0, $E);\n"},
    {"for (uint expected = 0; !atomic_compare_exchange_weak_explicit(lock, &expected, 1, memory_order_acquire, $R);) "
     "expected = 0;\n$satomic_store_explicit(lock, 0, $E);\n"},
    {"while (atomic_exchange_explicit(lock, 1, $R)) {}\natomic_work_item_fence($f, $A);\n$s"
     "atomic_work_item_fence($f, $E);\natomic_store_explicit(lock, 0, $R);\n"},
    {"while (atomic_load_explicit(lock, $R) != 0 || atomic_exchange_explicit(lock, 1, $A)) {}\n$s"
     "atomic_store_explicit(lock, 0, $E);\n"},
    {"for (;;) {\nuint version = atomic_load_explicit(lock, $R);\nif (version & 1) continue;\n"
     "if (atomic_compare_exchange_weak_explicit(lock, &version, version | 1, memory_order_acquire, $R)) break;\n}\n$s"
     "atomic_fetch_add_explicit(lock, 1, $E);\n"},
    {"uint turn = atomic_fetch_add_explicit(lock, 1, $R);\nwhile (atomic_load_explicit(lock + 1, $A) != turn) {}\n$s"
     "atomic_store_explicit(lock + 1, turn + 1, $E);\n",
     true},
};

}  // namespace

/// Adds the holes of `LockForm`, and $f for the fence's flags, $W for a pointer to an atomic word, and $D for a pointer
/// to data that atomics order.
std::string Writer::expand_synchronisation(const std::string& pattern, bool is_local, Holes holes) {
  const auto add_hole = [&](char letter, const std::string& text) { holes[letter] = [text] { return text; }; };
  const char* scope = is_local ? "memory_scope_work_group" : "memory_scope_device";
  const char* fence_flags = is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
  const char* space = is_local ? "local " : "global ";
  add_hole('R', concat("memory_order_relaxed, ", scope));
  add_hole('A', concat("memory_order_acquire, ", scope));
  add_hole('E', concat("memory_order_release, ", scope));
  add_hole('f', fence_flags);
  add_hole('F', concat("mem_fence(", fence_flags, ");\n"));
  add_hole('W', concat("volatile ", space, uses_c11_atomics_ ? "atomic_uint*" : "uint*"));
  add_hole('D', concat(uses_c11_atomics_ ? "" : "volatile ", space, "uint*"));
  return expand(pattern, uint_type, holes);
}

/// Takes a ticket from data[0], and adds to data[1] to data[7].
std::string Writer::write_critical_section() {
  const Restore scope(scope_);
  scope_.convergent = false;
  scope_.holds_lock = true;
  seal();
  std::string text = "ticket = data[0]++;\n";
  if (random_.percent(50)) text += removable(expand("data[1 + $#7] += $e;\n"));
  if (random_.percent(25)) text += block();
  if (scope_.repeats > 1 || random_.percent(40)) return text;

  const std::string counter = name("i");
  const char* bound = random_.pick({"7", "k", "7 * k", "min(w, 70)"});
  scope_.counters.push_back(counter);
  scope_.repeats *= max_counter;
  const std::string strided_load = concat("in0[", counter, " * total + id]");
  const std::string value =
      random_.percent(60) ? convert(strided_load, blueprint_.inputs[0], uint_type) : expression(uint_type);
  return text + removable(concat("for (int ", counter, " = 0; ", counter, " < ", bound, "; ", counter, "++) data[1 + ",
                                 counter, " % 7] += ", value, ";\n"));
}

std::string Writer::write_lock() {
  if (!scope_.in_kernel || scope_.holds_lock || scope_.repeats > max_lock_repeats) return "";
  const std::span forms = uses_c11_atomics_ ? std::span(c11_locks) : std::span(opencl_1_2_locks);
  const LockForm& form = forms[lock_form_ % forms.size()];
  const bool is_local = may_synchronise() && random_.percent(25);
  const std::string index = form.is_fair ? "id / 16" : lock_index_;

  std::string pattern = "{\n";
  if (is_local) {
    pattern +=
        "if (lid == 0) for (int i = 0; i < 10; i++) scratch[i] = 0;\nbarrier($f);\n"
        "$W lock = ($W)scratch + 8;\n$D data = scratch;\n";
  } else {
    pattern += concat("$W lock = ($W)flags + ", reduction_word_count, " + 2 * (", index, ");\n");
    pattern += concat("$D data = guarded + 8 * (", index, ");\n");
  }
  pattern += concat("uint ticket;\n", form.text);
  if (is_local) {
    pattern += "barrier($f);\nv0 += scratch[lid % 8];\nbarrier($f);\n";
  } else if (may_synchronise() && random_.percent(70)) {
    pattern += "barrier($f);\n";
  }
  // Every ticket is taken once, so the sum of their squares is deterministic.
  pattern += "atomic_add(&counters[14], ticket * ticket);\n}\n";
  return expand_synchronisation(pattern, is_local, {{'s', [&] { return write_critical_section(); }}});
}

/// Every work-item stores a value and adds to eight bins with relaxed atomics. Then it, or its work-group, counts its
/// arrival with release and acquire, and the last to arrive sums everything. All work-items must execute this once.
std::string Writer::write_last_arrival_reduction() {
  const bool by_group = blueprint_.cooperative && random_.percent(70);
  std::string pattern = "{\n$W words = ($W)flags;\n$D partials = guarded + total + 16;\nuint state = $e;\n";
  pattern += concat("partials[id] = state;\nfor (int i = 0; i < ", random_.pick({"1", "k", "32"}), "; i++) {\n");
  pattern += "state = state * 1664525u + 1013904223u;\n";
  pattern += concat(uses_c11_atomics_ ? "atomic_fetch_add_explicit" : "atomic_add", "(words + ",
                    random_.pick({"(state >> 29), 1", "(state >> 29), state", "3, state"}),
                    uses_c11_atomics_ ? ", $R);\n}\n" : ");\n}\n$F");
  if (by_group) pattern += "barrier($f);\n";
  const char* arrival = uses_c11_atomics_
                            ? "atomic_fetch_add_explicit(words + 8, 1, memory_order_acq_rel, memory_scope_device)"
                            : "atomic_inc(words + 8)";
  const char* arrival_count = by_group ? "get_num_groups(0) * get_num_groups(1) * get_num_groups(2)"
                              : blueprint_.extent == Blueprint::Extent::inside
                                  ? "get_global_size(0) * get_global_size(1) * get_global_size(2)"
                                  : "total";
  pattern += concat("if (", by_group ? "lid == 0 && " : "", arrival, " == ", arrival_count, " - 1) {\n");
  if (!uses_c11_atomics_) pattern += "$F";
  pattern += concat("uint sum = 0;\nfor (int i = 0; i < 8; i++) sum = sum * 31 + ",
                    uses_c11_atomics_ ? "atomic_load_explicit(words + i, $R)" : "atomic_or(words + i, 0)", ";\n");
  pattern += "for (int i = 0; i < total; i++) sum += partials[i];\nflags[9] = sum;\n}\n}\n";
  return expand_synchronisation(pattern, /*is_local=*/false, {});
}

}  // namespace weft::generated

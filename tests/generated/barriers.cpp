#include "generated/writer.h"

namespace weft::generated {
namespace {

constexpr int max_barrier_repeats = 80;

/// Ways to share the tile $t. $B is a barrier, $o a compound assignment, and $s statements that may read
/// any element. Each leaves the work-items free to use their own elements again.
constexpr const char* exchanges[] = {
    "$t[lid] = $e;\n$B$s$B",
    "$t[lid] = $e;\n$B$s$B",
    "$B$s$B",
    "{\n$T sent = $e;\n$B$t[size - 1 - lid] = sent;\n$B}\n",
    "$Bfor (int s = 128; s > 0; s >>= 1) {\nif (lid < s && lid + s < size) $t[lid] $o $t[lid + s];\n$B}\n$s$B",
    "for (int s = size / 2; s > 0; s /= 2) {\n$Bif (lid < s) $t[lid] $o $t[lid + s];\n}\n$B",
    "for (int gap = 1; gap < size; gap *= 2) {\n$Bint slot = 2 * gap * lid;\n"
    "if (slot + gap < size) $t[slot] $o $t[slot + gap];\n}\n$B",
    "for (int gap = 1; gap < size; gap *= 2) {\n$Bif (lid % (2 * gap) == 0 && lid + gap < size) "
    "$t[lid] $o $t[lid + gap];\n}\n$B",
    "for (int gap = 1; gap < size; gap <<= 1) {\n$B$T before = lid >= gap ? $t[lid - gap] : ($T)0;\n$B"
    "$t[lid] $o before;\n}\n",
    "for (int bit = 8; bit > 0; bit >>= 1) {\n$Bint other = lid ^ bit;\nif (other > lid && other < size && "
    "((lid & 16) == 0) == ($i % 4 != 0)) {\n$T kept = $t[lid];\n$t[lid] = $t[other];\n$t[other] = kept;\n}\n}\n$B",
    "$Bif (lid == 0) {\nfor (int s = 1; s < size; s++) $t[s] $o $t[s - 1];\n}\n$B",
    "$Bif (lid < 3) {\nfor (int s = lid; s < size; s += 3) $t[s] = $e;\n}\n$B$s$B",
};

constexpr const char* neighbours[] = {"[0]",
                                      "[size - 1 - lid]",
                                      "[(lid + 1) % size]",
                                      "[lid > 0 ? lid - 1 : lid]",
                                      "[min(lid + $k, size - 1)]",
                                      "[lid / 2]",
                                      "[$i % size]",
                                      "[$j % size]",
                                      "[(lid ^ 1) < size ? lid ^ 1 : 0]",
                                      "[get_local_id(0) * get_local_size(1) + get_local_id(1)]",
                                      "[get_local_id(1) * get_local_size(0) + $j % get_local_size(0)]"};

}  // namespace

/// Keeps what follows from jumping, or being moved by the reducer, out of a pair of barriers.
void Writer::seal() {
  scope_.jumps.clear();
  scope_.barrier_context = ++names_;
}

std::string Writer::barrier() {
  if (!may_synchronise()) return "";
  return random_.pick({
      "barrier(CLK_LOCAL_MEM_FENCE);\n",
      "barrier(CLK_GLOBAL_MEM_FENCE);\n",
      "v0 = pass_on(scratch, lid, size, v0);\n",
  });
}

std::string Writer::exchange() {
  if (!may_synchronise() || scope_.tiles.empty() || scope_.repeats > max_barrier_repeats) return "";
  const int chosen = random_.below(scope_.tiles.size());
  const Tile tile = scope_.tiles[chosen];
  scope_.tiles.erase(scope_.tiles.begin() + chosen);
  std::erase_if(scope_.places, [&](const Place& place) {
    return place.text.starts_with(tile.name) || place.text.starts_with("(*p");  // A pointer may lead into the tile.
  });
  seal();
  const auto readers = [&] {
    const Restore scope(scope_);
    for (int i = 0; i < 8; ++i) {
      scope_.places.push_back(
          {tile.type, tile.name + neighbours[random_.below(std::size(neighbours))], Place::varying});
    }
    scope_.places.push_back({tile.type, tile.name + "[size - 1]", Place::uniform});
    const std::string first = convert(expand(scope_.places.end()[-2].text), tile.type, uint_type);
    return removable("v0 += " + first + ";\n") + block();
  };
  const char* fence = tile.is_global ? "barrier(CLK_GLOBAL_MEM_FENCE);\n" : "barrier(CLK_LOCAL_MEM_FENCE);\n";
  return expand(exchanges[random_.below(std::size(exchanges))], tile.type,
                {{'t', [&] { return tile.name; }},
                 {'B', [&] { return fence; }},
                 {'o', [&] { return tile.type.kind == Type::real ? "+=" : random_.pick({"+=", "+=", "^="}); }},
                 {'s', readers}});
}

std::string Writer::collective() {
  if (!may_synchronise() || scope_.repeats > max_barrier_repeats) return "";
  std::vector<std::string> patterns{
      // A value that one work-item computed becomes uniform.
      "{\nuint sent = $e;\nif (lid == size / 2) scratch[0] = sent;\n$Bsame = scratch[0];\n$B}\n",
      "scratch[lid] = 0;\n$Batomic_add(&scratch[$i % size], $e);\nif ($c) atomic_inc(&scratch[0]);\n$B"
      "v0 += scratch[lid];\n$B",
      "scratch[lid] = $e;\n$Batomic_max(&scratch[$i % min(size, 4)], $e);\n$Bv0 ^= scratch[lid / 2];\n$B",
      "scratch[lid] = 0;\n$Bif ($c) atomic_add(&scratch[size - 1], size > 1 ? atomic_inc(&scratch[0]) : 1);\n$B"
      "v0 += scratch[size - 1];\n$B",
  };
  if (blueprint_.modern && !blueprint_.plain_c) {
    const auto add = [&](const char* feature, std::initializer_list<const char*> statements) {
      for (const char* text : statements)
        patterns.push_back(concat("#ifdef __opencl_c_", feature, '\n', text, "\n#endif\n"));
    };
    add("work_group_collective_functions",
        {"same = work_group_reduce_add($e);", "v0 += work_group_scan_inclusive_max($e);",
         "same ^= work_group_broadcast($e, 0);", "same += work_group_any($c) != 0;"});
    add("subgroups", {"v0 += sub_group_reduce_add($e);", "v0 ^= sub_group_scan_exclusive_add($e);",
                      "v0 += sub_group_broadcast($e, 0u) + get_sub_group_local_id();",
                      "if (get_sub_group_id() % 2 == 0) v0 += sub_group_reduce_min($e);"});
  }
  return expand(random_.pick(patterns), uint_type, {{'B', [] { return "barrier(CLK_LOCAL_MEM_FENCE);\n"; }}});
}

/// Work-items make different numbers of turns, and only the turns that all of them make hold barriers.
std::string Writer::uneven_loop() {
  if (!may_synchronise() || scope_.repeats * 8 > max_barrier_repeats) return "";
  seal();
  scope_.repeats *= 8;
  const auto apart = [&] {
    const Restore scope(scope_);
    scope_.convergent = false;
    seal();
    return block();
  };
  return expand(
      "for (int turn$n = 0, shared$n = $u % 4, end$n = shared$n + $i % 5; turn$n < end$n; turn$n++) {\n"
      "if (turn$n < shared$n) {\nbarrier(CLK_LOCAL_MEM_FENCE);\n$s}\n$S}\n",
      uint_type, {{'s', [&] { return block(); }}, {'S', apart}});
}

}  // namespace weft::generated

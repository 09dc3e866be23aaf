#pragma once

#include "compiler/footprint.h"

namespace weft::compiler {

// The structured bindings stop compiling when a member is added.

template <class Archive>
void transfer(Archive& archive, Term& term) {
  auto& [op, bits, is_signed, a, b, c, number] = term;
  archive(op, bits, is_signed, a, b, c, number);
}

template <class Archive>
void transfer(Archive& archive, Footprint::Access& access) {
  auto& [argument, writes, offset, size] = access;
  archive(argument, writes, offset, size);
}

template <class Archive>
void transfer(Archive& archive, Footprint& footprint) {
  auto& [terms, accesses, tie, uses_global_atomics, sees_groups, depends_on_fma, differs_on_gpu] = footprint;
  archive(terms, accesses, tie, uses_global_atomics, sees_groups, depends_on_fma, differs_on_gpu);
}

}  // namespace weft::compiler

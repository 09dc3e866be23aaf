// A kernel with the checks of `weft check` compiled in. They are ordinary portable IR, so they are widened with it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "abi/query.h"
#include "compiler/module.h"
#include "support/journal.h"

namespace weft::compiler {

/// An argument or a variable that the kernel reaches through pointers.
struct CheckedObject {
  std::string name;
  WeftSpace space = WEFT_GLOBAL;
  std::optional<size_t> argument;  // For a pointer or an image.
  uint64_t size = 0;               // Of a variable.
  uint32_t granule = 64;           // A power of two that divides the address and the size of every access.
  bool is_written = false;
};

/// The number of the object that a null pointer points into.
inline constexpr uint32_t null_object = 0;

/// A place in the kernel where something is checked.
struct CheckSite {
  enum Kind : uint8_t { access, image, barrier };

  Kind kind = access;
  bool reads = false, writes = false;
  bool is_atomic = false;
  bool has_value = false;         // A store of one value, which `touch` gets a hash of.
  bool may_be_unwritten = false;  // What it reads need not have a value: padding, or components to be written back.
  uint32_t size = 0;              // 0 where the hook's `detail` gives it.
  uint32_t alignment = 1;
  uint32_t first_used = 0, used = 0;  // The bytes of a vector that matter; `used` is 0 for all.
  SourcePlace place;
};

/// `where` is the site's number, with the object's in the upper half. `who` is the work-group's linear id, and in
/// the lowest `local_id_bits` the local linear id. `epochs` counts the barriers passed that order local memory, and
/// in the upper half those that order global memory.
using CheckHook = uint32_t (*)(void* context, uint64_t where, int64_t offset, uint64_t who, uint64_t epochs,
                               uint64_t detail);
inline constexpr unsigned local_id_bits = 16;

/// Follows the kernel's own argument block.
struct CheckHeader {
  /// A check has failed. For an image, `offset` holds x and y and `detail` z.
  CheckHook fault;
  /// Comes before a valid access to watched memory.
  CheckHook touch;
  /// Whether an access may go ahead, through a pointer of unknown origin. `offset` is the address.
  CheckHook admit;
  /// The work-item may have synchronised with another group through an atomic.
  CheckHook acquire;
  void* context;
  uint64_t serial;  // Differs between launches.
};

/// Follows the header, once for each argument that `has_limits`.
struct ArgumentLimits {
  uint64_t address;
  uint64_t below;               // How far into its allocation the argument points.
  uint64_t readable, writable;  // From the allocation's start.
  uint64_t is_watched;
};

inline bool has_limits(const ArgInfo& argument) { return is_buffer(argument.kind) || argument.kind == ArgKind::local; }

struct CheckedKernel {
  std::shared_ptr<const Module> module;  // Has this one kernel.
  std::vector<CheckedObject> objects;
  std::vector<CheckSite> sites;
  bool has_sub_group_barriers = false;
  bool sees_all_local_writes = true;
};

/// With `watch`, accesses to shared memory call `touch`. Call it on a compiler thread.
CheckedKernel add_checks(const Module& module, const KernelInfo& kernel, bool watch);

}  // namespace weft::compiler

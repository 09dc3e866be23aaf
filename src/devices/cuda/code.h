#pragma once

#include <memory>

#include "devices/cuda/card.h"

namespace weft::cuda {

/// A variant as machine code on a card.
struct LoadedVariant : compiler::GpuVariant {
  FunctionHandle function = nullptr;
  std::shared_ptr<ModuleObject> module;
};

/// Compiles a variant or takes it from the cache, and loads it. Call it on a compiler thread. Throws weft::Error.
LoadedVariant load_variant(Card& card, const compiler::Module& module, const compiler::KernelInfo& kernel,
                           const compiler::VariantRequest& request);

}  // namespace weft::cuda

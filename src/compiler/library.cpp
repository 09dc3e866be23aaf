#include "compiler/library.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "compiler/library/archive.h"
#include "compiler/library/overloads.h"

extern "C" const char weft_builtins_archive[];

namespace weft::compiler {
namespace {

using namespace llvm;

/// The bitcode of the shard that defines exactly this signature; empty if none does.
StringRef find_shard(StringRef signature) {
  const auto* header = reinterpret_cast<const ArchiveHeader*>(weft_builtins_archive);
  const std::span index(reinterpret_cast<const ArchiveEntry*>(header + 1), header->entry_count);
  const uint64_t hash = signature_hash(signature);
  const auto entry = std::ranges::lower_bound(index, hash, {}, &ArchiveEntry::hash);
  if (entry == index.end() || entry->hash != hash) return {};
  return {reinterpret_cast<const char*>(index.data() + index.size()) + entry->offset, entry->size};
}

/// "frexp(float, int AS1*)" becomes "frexp(float, int AS4*)".
std::string with_generic_pointers(StringRef signature) {
  std::string result;
  for (const char c : signature) {
    if (c == '*') {
      if (StringRef(result).drop_back().ends_with(" AS")) result.resize(result.size() - strlen(" AS1"));
      result += " AS4";
    }
    result += c;
  }
  return result;
}

/// "convert_int4(float vector[4])" becomes "convert_int(float)".
std::string without_vectors(std::string signature) {
  for (size_t at = 0; (at = signature.find(" vector[", at)) != std::string::npos;)
    signature.erase(at, std::min(signature.find(']', at), signature.size()) + 1 - at);
  if (signature.starts_with("convert_")) std::erase_if(signature, isDigit);
  return signature;
}

/// The library's function that has this signature, or from which it can be derived.
std::optional<std::string> find_model(const std::string& signature) {
  if (!find_shard(signature).empty()) return signature;
  const std::string generic = with_generic_pointers(signature);
  if (!find_shard(generic).empty()) return generic;
  const std::string scalar = without_vectors(generic);
  if (scalar == generic || !StringRef(scalar).contains('(')) return std::nullopt;
  // Comparisons and `select` treat an element of a vector unlike a scalar.
  for (const std::string& model : {"__element_" + scalar, scalar}) {
    if (!find_shard(model).empty()) return model;
  }
  return std::nullopt;
}

/// Gives the built-ins that the program calls the library's names for them.
void name_by_signature(llvm::Module& module, bool relaxed_math) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.isDeclaration() || function.isIntrinsic()) continue;
    std::string signature = signature_of(function.getName());
    if (relaxed_math && find_model("__relaxed_" + signature)) signature.insert(0, "__relaxed_");
    if (signature == function.getName() || !find_model(signature)) continue;
    if (Function* same = module.getFunction(signature)) {
      function.replaceAllUsesWith(same);
      function.eraseFromParent();
    } else {
      function.setName(signature);
    }
  }
}

class BuiltinLinker {
 public:
  explicit BuiltinLinker(llvm::Module& module) : module_(module) {}

  void run() {
    while (link_declared()) {
    }
    for (const auto& [overload, model] : derived_)
      derive_overload(*module_.getFunction(overload), *module_.getFunction(model));
    for (const auto& name : supplied_.keys()) finish(*module_.getNamedValue(name));
  }

 private:
  /// Links what is declared so far, which may declare more. Returns whether there was anything to link.
  bool link_declared() {
    SmallSetVector<StringRef, 8> shards;
    for (const std::string& name : new_declarations()) {
      const std::optional<std::string> model = find_model(name);
      if (!model) continue;
      supplied_.insert(name);
      supplied_.insert(*model);
      if (*model != name) derived_.emplace_back(name, *model);
      // The linker replaces the declaration, whatever its type.
      if (!module_.getNamedValue(*model)) module_.getOrInsertFunction(*model, Type::getVoidTy(module_.getContext()));
      if (module_.getNamedValue(*model)->isDeclaration()) shards.insert(find_shard(*model));
    }
    for (const StringRef shard : shards) link(shard);
    return !shards.empty();
  }

  std::vector<std::string> new_declarations() const {
    std::vector<std::string> names;
    for (const GlobalObject& object : module_.global_objects()) {
      if (object.isDeclaration() && !object.getName().starts_with("llvm.") && !supplied_.contains(object.getName()))
        names.push_back(object.getName().str());
    }
    return names;
  }

  void link(StringRef bitcode) {
    auto shard = cantFail(getLazyBitcodeModule({bitcode, "builtins"}, module_.getContext()));
    shard->setTargetTriple(module_.getTargetTriple());
    shard->setDataLayout(module_.getDataLayout());
    if (!linker_) linker_.emplace(module_);
    linker_->linkInModule(std::move(shard), Linker::LinkOnlyNeeded, [&](llvm::Module&, const StringSet<>& linked) {
      for (const auto& name : linked.keys()) supplied_.insert(name);
    });
  }

  /// A call with another convention than its callee's is undefined, and SPIR-V programs do not have Clang's.
  static void finish(GlobalValue& value) {
    value.setLinkage(GlobalValue::InternalLinkage);
    auto* function = dyn_cast<Function>(&value);
    if (!function) return;
    for (User* user : function->users()) {
      if (auto* call = dyn_cast<CallBase>(user)) call->setCallingConv(function->getCallingConv());
    }
  }

  llvm::Module& module_;
  std::optional<Linker> linker_;
  StringSet<> supplied_;
  std::vector<std::pair<std::string, std::string>> derived_;  // Each overload, and its model.
};

}  // namespace

bool is_builtin(std::string_view name) {
  return name.starts_with("llvm.") || name == "__weft_query" || name == "printf" || find_model(signature_of(name));
}

void link_builtins(llvm::Module& module, bool relaxed_math) {
  name_by_signature(module, relaxed_math);
  BuiltinLinker(module).run();
}

}  // namespace weft::compiler

// A build tool: `weft_pack_builtins ARCHIVE MODULE...` packs the compiled built-ins into the format of archive.h.
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>
#include <vector>

#include "compiler/frontend/opaque_types.h"
#include "compiler/ir.h"
#include "compiler/library/archive.h"

namespace weft::compiler {
namespace {

using namespace llvm;

/// Reading a shard costs time for each of its declarations, and each shard costs 2 KB of fixed tables.
constexpr size_t definitions_per_shard = 12;

/// Names everything by its signature. What is private to a file gets the file's name in front, and becomes
/// visible so that shards can share it.
void prepare(Module& module, StringRef file) {
  for (NamedMDNode& metadata : make_early_inc_range(module.named_metadata())) module.eraseNamedMetadata(&metadata);
  module.setSourceFileName("");
  for (GlobalObject& object : module.global_objects()) {
    const std::string signature = signature_of(object.getName());
    object.setName(object.hasLocalLinkage() ? file.str() + "." + signature : signature);
    object.setLinkage(GlobalValue::ExternalLinkage);
  }
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    function.addFnAttr(weft::compiler::builtin_attribute);
    for (Instruction& instruction : instructions(function)) instruction.setMetadata(LLVMContext::MD_fpmath, nullptr);
  }
}

SmallVector<char, 0> make_shard(const Module& module, ArrayRef<const GlobalValue*> definitions) {
  ValueToValueMapTy map;
  const auto shard =
      CloneModule(module, map, [&](const GlobalValue* value) { return is_contained(definitions, value); });
  for (GlobalObject& object : make_early_inc_range(shard->global_objects())) {
    if (object.isDeclaration() && object.use_empty()) object.eraseFromParent();
  }
  SmallVector<char, 0> bytes;
  BitcodeWriter writer(bytes);
  writer.writeModule(*shard);
  writer.writeStrtab();
  return bytes;
}

class Archive {
 public:
  Error add(const Module& module) {
    std::vector<const GlobalValue*> definitions;
    for (const GlobalObject& object : module.global_objects()) {
      if (!object.isDeclaration()) definitions.push_back(&object);
    }
    for (size_t first = 0; first < definitions.size(); first += definitions_per_shard) {
      const auto members = ArrayRef(definitions).drop_front(first).take_front(definitions_per_shard);
      const auto shard = make_shard(module, members);
      for (const GlobalValue* member : members) {
        const ArchiveEntry entry{signature_hash(member->getName()), static_cast<uint32_t>(shards_.size()),
                                 static_cast<uint32_t>(shard.size())};
        if (!index_.emplace(entry.hash, entry).second)
          return createStringError(member->getName() + " is defined twice");
      }
      shards_.append(shard.begin(), shard.end());
    }
    return Error::success();
  }

  void write(raw_ostream& out) const {
    const ArchiveHeader header{index_.size()};
    out.write(reinterpret_cast<const char*>(&header), sizeof header);
    for (const auto& [hash, entry] : index_) out.write(reinterpret_cast<const char*>(&entry), sizeof entry);
    out << shards_;
  }

 private:
  std::map<uint64_t, ArchiveEntry> index_;
  std::string shards_;
};

void pack(StringRef output, ArrayRef<char*> inputs) {
  const ExitOnError check("weft_pack_builtins: ");
  Archive archive;
  for (const char* path : inputs) {
    LLVMContext context;
    const auto bytes = check(errorOrToExpected(MemoryBuffer::getFile(path)));
    const auto module = lower_opaque_types(check(parseBitcodeFile(*bytes, context)));
    prepare(*module, sys::path::stem(path));
    check(archive.add(*module));
  }
  check(writeToOutput(output, [&](raw_ostream& out) {
    archive.write(out);
    return Error::success();
  }));
}

}  // namespace
}  // namespace weft::compiler

int main(int argc, char** argv) {
  if (argc < 3) {
    llvm::errs() << "usage: weft_pack_builtins ARCHIVE MODULE...\n";
    return 2;
  }
  weft::compiler::pack(argv[1], {argv + 2, argv + argc});
}

#include "compiler/target/load_object.h"

#include <CL/cl.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

#include "compiler/target/announce_code.h"
#include "support/error.h"
#include "support/file.h"

// The compiler's run-time library. Only their addresses are taken here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __extendhfsf2(), __truncsfhf2(), __truncdfhf2(), __udivti3(), __umodti3(), __divti3(), __modti3();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace weft::compiler {

using namespace llvm;

namespace {

template <class Function>
uint64_t address_of(Function* function) {
  return reinterpret_cast<uint64_t>(function);
}

/// What the code generator may call where the processor has no instruction.
uint64_t runtime_function(StringRef name) {
#define WEFT_FUNCTION(name) {#name, address_of(&::name)}
#define WEFT_REAL_FUNCTION(name, ...) {#name, address_of<double(__VA_ARGS__)>(&::name)}, WEFT_FUNCTION(name##f)
  static const StringMap<uint64_t> functions{WEFT_FUNCTION(memcpy),
                                             WEFT_FUNCTION(memmove),
                                             WEFT_FUNCTION(memset),
#ifdef __x86_64__
                                             WEFT_FUNCTION(__extendhfsf2),
                                             WEFT_FUNCTION(__truncsfhf2),
                                             WEFT_FUNCTION(__truncdfhf2),
#endif
                                             WEFT_FUNCTION(__udivti3),
                                             WEFT_FUNCTION(__umodti3),
                                             WEFT_FUNCTION(__divti3),
                                             WEFT_FUNCTION(__modti3),
                                             WEFT_REAL_FUNCTION(fma, double, double, double),
                                             WEFT_REAL_FUNCTION(fmod, double, double),
                                             WEFT_REAL_FUNCTION(fmin, double, double),
                                             WEFT_REAL_FUNCTION(fmax, double, double),
                                             WEFT_REAL_FUNCTION(ldexp, double, int),
                                             WEFT_REAL_FUNCTION(floor, double),
                                             WEFT_REAL_FUNCTION(ceil, double),
                                             WEFT_REAL_FUNCTION(trunc, double),
                                             WEFT_REAL_FUNCTION(rint, double),
                                             WEFT_REAL_FUNCTION(nearbyint, double),
                                             WEFT_REAL_FUNCTION(round, double),
                                             WEFT_REAL_FUNCTION(roundeven, double)};
  return functions.lookup(name);
}

/// Under PR_SET_MDWE, or a seccomp or SELinux policy to the same effect, memory that has been writable cannot become
/// executable. A new mapping of a file can be, so a copy of the code in a memfd replaces the pages.
class CodeMapper final : public SectionMemoryManager::MemoryMapper {
 public:
  sys::MemoryBlock allocateMappedMemory(SectionMemoryManager::AllocationPurpose /*purpose*/, size_t size,
                                        const sys::MemoryBlock* near_block, unsigned flags,
                                        std::error_code& error) override {
    return sys::Memory::allocateMappedMemory(size, near_block, flags, error);
  }

  std::error_code protectMappedMemory(const sys::MemoryBlock& block, unsigned flags) override {
    const std::error_code error = sys::Memory::protectMappedMemory(block, flags);
    if (!error || (flags & sys::Memory::MF_EXEC) == 0) return error;
    const auto address = reinterpret_cast<uint64_t>(block.base());
    const uint64_t begin = alignDown(address, getpagesize());
    const uint64_t size = alignTo(address + block.allocatedSize(), getpagesize()) - begin;
    auto* pages = reinterpret_cast<char*>(begin);
    const File file(memfd_create("weft-kernel", MFD_CLOEXEC));
    if (!file.write_all({pages, size}) ||
        mmap(pages, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file.descriptor(), 0) == MAP_FAILED) {
      return error;
    }
    sys::Memory::InvalidateInstructionCache(pages, size);
    return {};
  }

  std::error_code releaseMappedMemory(sys::MemoryBlock& block) override {
    return sys::Memory::releaseMappedMemory(block);
  }
};

CodeMapper code_mapper;

class ObjectMemory : public SectionMemoryManager {
 public:
  ObjectMemory() : SectionMemoryManager(&code_mapper, true) {}

  /// The linker does not count its table of the functions that the code calls. That would be mapped apart, and perhaps
  /// beyond the reach of 32-bit offsets.
  void reserveAllocationSpace(uintptr_t code, Align code_alignment, uintptr_t constants, Align constant_alignment,
                              uintptr_t data, Align data_alignment) override {
    constexpr uintptr_t table_bytes = 2048;
    SectionMemoryManager::reserveAllocationSpace(code, code_alignment, constants, constant_alignment,
                                                 data + table_bytes, data_alignment);
  }

  JITSymbol findSymbol(const std::string& name) override {
    const uint64_t address = runtime_function(name);
    return address != 0 ? JITSymbol(address, JITSymbolFlags::Exported) : JITSymbol(nullptr);
  }

  // Nothing unwinds through a kernel.
  void registerEHFrames(uint8_t*, uint64_t, size_t) override {}
  void deregisterEHFrames() override {}

  std::shared_ptr<const void> announcement;
};

}  // namespace

std::shared_ptr<const void> load_object(std::string_view object, const char* symbol, std::string_view name) {
  const std::unique_ptr<MemoryBuffer> aligned = MemoryBuffer::getMemBufferCopy(object);
  auto file = object::ObjectFile::createObjectFile(*aligned);
  if (!file) fail(CL_OUT_OF_RESOURCES, "a kernel's code cannot be read: ", toString(file.takeError()));
  const auto memory = std::make_shared<ObjectMemory>();
  RuntimeDyld linker(*memory, *memory);
  const auto loaded = linker.loadObject(**file);
  if (!linker.hasError()) linker.resolveRelocations();
  std::string problem = linker.hasError() ? linker.getErrorString().str() : "";
  require(problem.empty() && !memory->finalizeMemory(&problem), CL_OUT_OF_RESOURCES,
          "a kernel's code cannot be loaded: ", problem);
  memory->announcement = announce_code(**file, *loaded, name);
  return {memory, linker.getSymbolLocalAddress(symbol)};
}

}  // namespace weft::compiler

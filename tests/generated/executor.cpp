#include "generated/executor.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "support/process.h"
#include "support/text.h"

namespace weft::generated {
namespace {

/// A copy of some bytes, `misalignment` bytes before a multiple of 128 and as close before a faulting page as that
/// allows.
class Fenced {
 public:
  Fenced(const std::string& bytes, size_t misalignment) {
    const size_t page = getpagesize(), aligned = (bytes.size() + 127) / 128 * 128 + misalignment;
    size_ = (aligned + page - 1) / page * page + 2 * page;
    base_ = static_cast<char*>(mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (mprotect(base_ + page, size_ - 2 * page, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    data_ = base_ + size_ - page - aligned;
    std::memcpy(data_, bytes.data(), bytes.size());
  }
  Fenced(const Fenced&) = delete;
  ~Fenced() { munmap(base_, size_); }

  char* data() const { return data_; }

 private:
  char* base_;
  char* data_;
  size_t size_;
};

std::vector<std::unique_ptr<Fenced>> fence(const Memory& memory, const Launch& launch) {
  std::vector<std::unique_ptr<Fenced>> copies;
  for (const Array& array : memory) {
    const size_t misalignment = copies.size() == edge_argument ? 0 : launch.misalignment * array.type.size();
    copies.push_back(std::make_unique<Fenced>(array.bytes, misalignment));
  }
  return copies;
}

size_t array_for(size_t argument, const Launch& launch) {
  return argument == twin_argument && launch.twin_is_out0 ? out0_argument : argument;
}

void run_on_device(const test::Kernel& kernel, const Launch& launch, Memory& memory) {
  const auto copies = fence(memory, launch);
  std::vector<test::Owned<cl_mem>> buffers;
  cl_uint index = 0;
  for (; index < memory.size(); ++index) {
    buffers.push_back(test::create(clCreateBuffer, test::context(), CL_MEM_USE_HOST_PTR, memory[index].bytes.size(),
                                   copies[index]->data()));
    kernel.set(index, buffers[array_for(index, launch)]);
  }
  kernel.set(index++, test::Local{max_group_size * sizeof(cl_uint)});
  for (const uint32_t scalar : std::bit_cast<std::array<uint32_t, 10>>(launch.scalars)) kernel.set(index++, scalar);
  kernel.run(launch.range);
  for (size_t i = 0; i < memory.size(); ++i) {
    std::string& bytes = memory[i].bytes;
    test::check(
        clEnqueueReadBuffer(test::queue(), buffers[i], CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr));
  }
}

using HostEntry = void (*)(const size_t* global, const size_t* local, const size_t* offset, void** buffers,
                           const Launch::Scalars* scalars);

void run_on_host(HostEntry entry, const Launch& launch, Memory& memory) {
  const auto copies = fence(memory, launch);
  std::vector<void*> buffers(memory.size());
  for (size_t i = 0; i < memory.size(); ++i) buffers[i] = copies[array_for(i, launch)]->data();
  test::Range range = launch.range;
  range.global.resize(3, 1);
  range.local.resize(3, 1);
  range.offset.resize(3, 0);
  entry(range.global.data(), range.local.data(), range.offset.data(), buffers.data(), &launch.scalars);
  for (size_t i = 0; i < memory.size(); ++i) memory[i].bytes.assign(copies[i]->data(), memory[i].bytes.size());
}

}  // namespace

Executor build_for_device(const std::string& source, const std::string& options) {
  const auto kernel = std::make_shared<test::Kernel>(source, options);
  return [kernel](const Launch& launch, Memory& memory) { run_on_device(*kernel, launch, memory); };
}

Executor build_for_host(const std::string& source) {
  const test::ScratchFolder folder;
  test::write_file(folder.path() / "kernel.cl", source);
  const std::string library = folder.path() / "kernel.so";
  const test::Outcome compiler = test::run_process(
      {"gcc", "-w", "-shared", "-fPIC", "-fsigned-char", "-fwrapv", "-ftrivial-auto-var-init=zero", "-ffp-contract=off",
       "-frounding-math",  // Or GCC turns 0.0 - (double)unsigned into a negation, which gives -0.0.
       "-fsanitize=undefined,float-cast-overflow", "-fno-sanitize=signed-integer-overflow,shift-base",
       "-fsanitize-undefined-trap-on-error", "-I", folder.path(), test::build_folder() / "lib/host_runtime.c", "-o",
       library, "-lm"});
  if (compiler.status != 0) throw std::runtime_error(concat("gcc: ", compiler));
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  const auto entry = reinterpret_cast<HostEntry>(dlsym(handle, "launch"));
  return [entry](const Launch& launch, Memory& memory) { run_on_host(entry, launch, memory); };
}

}  // namespace weft::generated

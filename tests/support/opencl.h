#pragma once

// The device under test, and the little that most tests do with it:
//
//   TEST(Add, SumsTwoBuffers) {
//     test::Kernel add("kernel void add(global int* a, int b) { a[get_global_id(0)] += b; }");
//     test::Buffer<int> data{1, 2, 3};
//     add.run({.global = {3}}, data, 10);
//     EXPECT_EQ(data.read(), (std::vector{11, 12, 13}));
//   }
//
// Every test runs once on each device. A call that fails throws, which fails the test.

#include <CL/cl.h>

#include <initializer_list>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::test {

/// Throws unless `code` is CL_SUCCESS.
void check(cl_int code, std::source_location where = std::source_location::current());

cl_platform_id platform();
cl_device_id device();
cl_context context();
cl_command_queue queue();  // In order.

/// The answer to a clGet*Info query, as in `info<cl_uint>(clGetDeviceInfo, device(), CL_DEVICE_ADDRESS_BITS)`.
/// T may be a std::string or a std::vector.
template <class T, class Query, class... Subjects>
T info(Query query, Subjects... subjects) {
  T value{};
  if constexpr (std::is_trivially_copyable_v<T>) {
    check(query(subjects..., sizeof(T), &value, nullptr));
  } else {
    size_t size = 0;
    check(query(subjects..., 0, nullptr, &size));
    value.resize(size / sizeof(typename T::value_type));
    if (size != 0) check(query(subjects..., size, value.data(), nullptr));
    if constexpr (std::is_same_v<T, std::string>) value.resize(size == 0 ? 0 : size - 1);
  }
  return value;
}

template <class T>
T device_info(cl_device_info name) {
  return info<T>(clGetDeviceInfo, device(), name);
}

bool has_extension(const std::string& name);
bool has_sub_group_size(size_t size);

void release(cl_command_queue handle);
void release(cl_context handle);
void release(cl_event handle);
void release(cl_kernel handle);
void release(cl_mem handle);
void release(cl_program handle);
void release(cl_sampler handle);

/// One reference to an OpenCL object. It converts to the plain handle.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle handle) : handle_(handle) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ != nullptr) release(handle_);
  }

  operator Handle() const { return handle_; }
  Handle get() const { return handle_; }
  /// For calls that return an event through a pointer, or take a list of them.
  Handle* address() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

/// Calls a clCreate* function with all its arguments but the last, and checks the error code.
template <class Create, class... Arguments>
auto create(Create function, Arguments&&... arguments) {
  cl_int code = CL_SUCCESS;
  Owned object(function(std::forward<Arguments>(arguments)..., &code));
  check(code);
  return object;
}

Owned<cl_mem> create_buffer(const void* bytes, size_t size);

template <class T>
class Buffer : public Owned<cl_mem> {
 public:
  explicit Buffer(const std::vector<T>& values)
      : Owned(create_buffer(values.data(), values.size() * sizeof(T))), count_(values.size()) {}
  explicit Buffer(size_t count, const T& value = T{}) : Buffer(std::vector<T>(count, value)) {}
  Buffer(std::initializer_list<T> values) : Buffer(std::vector<T>(values)) {}

  size_t size() const { return count_; }

  std::vector<T> read() const {
    std::vector<T> values(count_);
    check(clEnqueueReadBuffer(queue(), get(), CL_TRUE, 0, count_ * sizeof(T), values.data(), 0, nullptr, nullptr));
    return values;
  }

  void write(const std::vector<T>& values) const {
    const size_t size = values.size() * sizeof(T);
    check(clEnqueueWriteBuffer(queue(), get(), CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr));
  }

 private:
  size_t count_;
};

struct BuildResult {
  Owned<cl_program> program;
  cl_int code = CL_SUCCESS;
  std::string log;
};

/// Builds a program that may well be wrong.
BuildResult try_build(const std::string& source, const std::string& options = "");

/// Builds a program, and throws its log if that fails.
Owned<cl_program> build(const std::string& source, const std::string& options = "");

/// `global` sets the number of dimensions. The other two may stay empty.
struct Range {
  std::vector<size_t> global;
  std::vector<size_t> local;
  std::vector<size_t> offset;
};

/// A kernel argument: that many bytes of local memory.
struct Local {
  size_t size;
};

class Kernel : public Owned<cl_kernel> {
 public:
  Kernel(cl_program program, const std::string& name);
  /// The only kernel in `source`.
  explicit Kernel(const std::string& source, const std::string& options = "");

  /// `value` is a Buffer, another Owned handle, a Local, or anything passed by value.
  template <class T>
  void set(cl_uint index, const T& value) const {
    if constexpr (std::is_same_v<T, Local>) {
      check(clSetKernelArg(get(), index, value.size, nullptr));
    } else if constexpr (requires { value.get(); }) {
      set(index, value.get());
    } else {
      check(clSetKernelArg(get(), index, sizeof(T), static_cast<const void*>(&value)));
    }
  }

  /// Enqueues with the arguments that are set, and returns the error code.
  cl_int enqueue(const Range& range, cl_event* event = nullptr) const;

  /// Sets the first arguments, launches and waits.
  template <class... Arguments>
  void run(const Range& range, const Arguments&... arguments) const {
    [[maybe_unused]] cl_uint index = 0;
    (set(index++, arguments), ...);
    launch_and_wait(range);
  }

 private:
  void launch_and_wait(const Range& range) const;
};

}  // namespace weft::test

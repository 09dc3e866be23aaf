// Partitioning a device.
#include <bit>

#include "api/call.h"
#include "runtime/device.h"

namespace weft::api {
namespace {

using Partition = cl_device_partition_property;

std::vector<Ref<Device>> partition_equally(Device& device, Partition units) {
  const uint32_t all = device.traits().compute_units;
  require(units > 0, CL_INVALID_VALUE, "a sub-device needs at least one compute unit");
  require(units <= all, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has only ", all, " compute units");
  require(units < all, CL_DEVICE_PARTITION_FAILED, "the only sub-device would be the whole device");
  return device.partition_by_counts(std::vector<uint32_t>(all / units, units));
}

std::vector<Ref<Device>> partition_by_counts(Device& device, std::span<const Partition> list) {
  require(!list.empty(), CL_INVALID_VALUE, "the list of counts is empty");
  Partition left = device.traits().compute_units;
  for (const Partition count : list) {
    require(count > 0 && count <= left, CL_INVALID_DEVICE_PARTITION_COUNT,
            "the counts must be positive, and add up to no more than the device's compute units");
    left -= count;
  }
  return device.partition_by_counts(std::vector<uint32_t>(list.begin(), list.end()));
}

/// Replaces "next partitionable" with the domain that was used.
std::vector<Ref<Device>> partition_by_domain(Device& device, Partition& domain) {
  const cl_device_affinity_domain known = device.traits().affinity_domains;
  require(std::has_single_bit<uint64_t>(domain) && (known & domain) != 0, CL_INVALID_VALUE,
          "the device does not support this affinity domain");
  for (Partition each = CL_DEVICE_AFFINITY_DOMAIN_NUMA; each <= CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE; each *= 2) {
    if ((known & each) == 0 || (domain != each && domain != CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)) continue;
    std::vector<Ref<Device>> parts = device.partition_by_domain(each);
    if (parts.size() < 2) continue;
    domain = each;
    return parts;
  }
  fail(CL_DEVICE_PARTITION_FAILED, "all of the device's compute units share this affinity domain");
}

/// Stores the properties as the sub-devices will report them.
std::vector<Ref<Device>> partition(Device& device, const Partition* asked, std::vector<Partition>& used) {
  require_not_null(asked, "properties");
  require(asked[0] != 0 && device.traits().partitions, CL_INVALID_VALUE, "the device cannot be partitioned that way");
  if (asked[0] == CL_DEVICE_PARTITION_BY_COUNTS) {
    size_t count = 0;
    while (asked[1 + count] != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END) ++count;
    used.assign(asked, asked + count + 2);
    used.push_back(0);
    return partition_by_counts(device, {asked + 1, count});
  }
  used = {asked[0], asked[1], 0};
  if (asked[0] == CL_DEVICE_PARTITION_EQUALLY) return partition_equally(device, asked[1]);
  require(asked[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_INVALID_VALUE, "properties names no way to partition");
  return partition_by_domain(device, used[1]);
}

}  // namespace
}  // namespace weft::api

using namespace weft;
using namespace weft::api;

cl_int clCreateSubDevices(cl_device_id handle, const cl_device_partition_property* properties, cl_uint capacity,
                          cl_device_id* out, cl_uint* count) {
  return api_call(handle, [&](Device& device) {
    std::vector<Partition> used;
    const std::vector<Ref<Device>> parts = partition(device, properties, used);
    require(out == nullptr || capacity >= parts.size(), CL_INVALID_VALUE, "num_devices is less than the ", parts.size(),
            " sub-devices");
    for (size_t i = 0; out != nullptr && i < parts.size(); ++i) {
      parts[i]->set_origin({device, used});
      out[i] = publish(parts[i]);
    }
    give(count, parts.size());
  });
}

cl_int clRetainDevice(cl_device_id handle) {
  return api_call(handle, [](Device& device) {
    if (device.parent() != nullptr) device.retain_for_application();
  });
}

cl_int clReleaseDevice(cl_device_id handle) {
  return api_call(handle, [](Device& device) {
    if (device.parent() != nullptr) release(device);
  });
}

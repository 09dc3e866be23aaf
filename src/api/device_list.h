#pragma once

#include <vector>

#include "runtime/device.h"

namespace weft::api {

/// The root devices of a type. Throws CL_DEVICE_NOT_FOUND if there is none.
std::vector<Ref<Device>> devices_of_type(cl_device_type type);

}  // namespace weft::api

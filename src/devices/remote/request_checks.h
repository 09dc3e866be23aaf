// What a rank makes sure of before it carries out a request. Each of these throws weft::Error.
#pragma once

#include "devices/remote/protocol.h"

namespace weft::remote {

/// The region lies within the place's object.
void check_region(const Place& place, const compiler::Size3& region);

/// The view suits the argument, and holds all of its image.
void check_view(const MemoryDescription& view, const compiler::ArgInfo& argument);

/// The launch is within the device's limits, has whole work-groups, and points to nothing but memory objects.
void check_launch(const Launch& launch, const DeviceTraits& device);

}  // namespace weft::remote

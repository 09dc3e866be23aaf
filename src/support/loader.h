#pragma once

#include <cstdlib>
#include <filesystem>

namespace weft {

/// Makes the ICD loader of this process and its children load one driver and no other.
///
/// Debian's loader takes a library in OCL_ICD_VENDORS. Khronos's finds no folder there, and takes OCL_ICD_FILENAMES.
inline void load_only(const std::filesystem::path& library) {
  setenv("OCL_ICD_VENDORS", library.c_str(), 1);
  setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
}

}  // namespace weft

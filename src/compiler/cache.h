#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/digest.h"

namespace weft::compiler {

/// The bytes stored under `key` by this build of Weft, unless they are missing or damaged.
std::optional<std::string> cache_load(const Digest& key);

/// Stores the bytes if it can. A failure costs time later and nothing else.
void cache_store(const Digest& key, std::string_view bytes);

/// Saves a program's text for a debugger, and returns the folder that the file is in; empty if it cannot.
std::string cache_store_source(const std::string& name, std::string_view text);

struct CacheUsage {
  std::string folder;  // Empty where there is no cache.
  uint64_t entries = 0, bytes = 0, limit = 0;
};

CacheUsage cache_usage();

/// Removes every entry, and nothing else that the folder holds.
void cache_clear();

}  // namespace weft::compiler

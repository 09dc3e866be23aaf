#include "tools/observers.h"

#include "support/journal.h"

namespace weft {

void add_tool_observers(std::vector<Observer*>& list) {
  if (profiling()) list.push_back(tools::make_profiler());
  if (checking()) list.push_back(tools::make_host_checker());
}

}  // namespace weft

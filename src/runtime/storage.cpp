#include "runtime/storage.h"

#include <algorithm>

#include "runtime/observer.h"
#include "support/clock.h"

namespace weft {

Storage::Storage(uint64_t size, void* lent, const void* owner, bool tracked)
    : size_(size), owner_(owner), lent_(lent != nullptr) {
  if (!tracked) {
    only_address_ = lent_ ? as_address(lent) : host_memory().allocate(size, owner);
    return;
  }
  replicas_.push_back({&host_memory(), as_address(lent)});
  if (lent_) replicas_[0].current.add({0, size});
}

Storage::~Storage() {
  if (only_address_ != 0 && !lent_) host_memory().free(only_address_, size_, owner_);
  for (size_t i = lent_ ? 1 : 0; i < replicas_.size(); ++i) {
    if (replicas_[i].address != 0) replicas_[i].memory->free(replicas_[i].address, size_, owner_);
  }
}

size_t Storage::replica_in(Memory& memory) {
  const size_t index = std::ranges::find(replicas_, &memory, &Replica::memory) - replicas_.begin();
  if (index == replicas_.size()) replicas_.push_back({&memory});
  if (replicas_[index].address == 0) replicas_[index].address = memory.allocate(size_, owner_);
  return index;
}

uint64_t Storage::tracked_address_in(Memory& memory) {
  const std::lock_guard lock(mutex_);
  return replicas_[replica_in(memory)].address;
}

uint64_t Storage::missing(const Memory& memory, ByteRange range) {
  const std::lock_guard lock(mutex_);
  const auto here = std::ranges::find(replicas_, &memory, &Replica::memory);
  RangeSet elsewhere;
  for (const ByteRange gap : here == replicas_.end() ? std::vector{range} : here->current.gaps(range)) {
    for (const Replica& replica : replicas_) {
      for (const ByteRange part : replica.current.within(gap)) elsewhere.add(part);
    }
  }
  uint64_t bytes = 0;
  for (const ByteRange part : elsewhere.within(range)) bytes += part.size();
  return bytes;
}

std::vector<ByteRange> Storage::held(const Memory& memory, ByteRange range) {
  const std::lock_guard lock(mutex_);
  const auto here = std::ranges::find(replicas_, &memory, &Replica::memory);
  return here == replicas_.end() ? std::vector<ByteRange>() : here->current.within(range);
}

void Storage::acquire(Memory& memory, ByteRange range, Use use) {
  if (only_address_ != 0) return;
  const std::lock_guard lock(mutex_);
  Replica& target = replicas_[replica_in(memory)];
  for (Replica& other : replicas_) {
    if (&other == &target || use == Use::overwrite) continue;
    for (const ByteRange gap : target.current.gaps(range)) {
      for (const ByteRange part : other.current.within(gap)) move(target, other, part);
    }
  }
  if (use == Use::read) return;
  for (Replica& other : replicas_) {
    if (&other != &target) other.current.remove(range);
  }
  target.current.add(range);
}

void Storage::move(Replica& target, Replica& source, ByteRange range) {
  Replica& host = replicas_[0];
  const uint64_t to = target.address + range.begin;
  const uint64_t from = source.address + range.begin;
  const uint64_t start = now();
  if (&source == &host) {
    target.memory->write(to, as_pointer(from), range.size());
  } else if (&target == &host) {
    source.memory->read(from, as_pointer(to), range.size());
  } else if (!target.memory->fetch(to, *source.memory, from, range.size())) {
    replica_in(host_memory());
    move(host, source, range);
    return move(target, host, range);
  }
  target.current.add(range);
  for (Observer* observer : observers()) observer->moved(*source.memory, *target.memory, range.size(), {start, now()});
}

}  // namespace weft

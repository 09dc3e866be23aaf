#include "runtime/workers.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/waiting.h"
#include "support/thread.h"

namespace weft::workers {
namespace {

/// The seat that this thread asks for. Threads of the application ask for 0.
thread_local unsigned usual_seat = 0;

/// Where a shared job is offered. Joining and leaving take one addition each, with no lock and no retry, so their
/// cost grows only in line with the number of workers.
class alignas(64) Table {
 public:
  bool try_reserve() { return !reserved_.load(std::memory_order_relaxed) && !reserved_.exchange(true); }
  unsigned vacancies() const { return vacancies_in(state_.load()); }

  /// Returns the caller's own seat.
  unsigned open(void (*run)(void*, unsigned), void* context, unsigned guests, unsigned seats) {
    run_ = run;
    context_ = context;
    seats_ = seats;
    for (unsigned word = 0; word * 64 < seats; ++word) taken_[word].store(0, std::memory_order_relaxed);
    const unsigned seat = take_seat();
    // A worker that came too late for the last job may still be counted as present.
    int32_t seen = state_.load(std::memory_order_relaxed);
    while (!state_.compare_exchange_weak(seen, (seen & present_mask) + full - static_cast<int32_t>(guests) * arrival)) {
    }
    return seat;
  }

  bool try_join() {
    if (vacancies() == 0) return false;
    if (vacancies_in(state_.fetch_add(arrival + 1)) != 0) return true;
    leave();
    return false;
  }

  void work_and_leave() {
    run_(context_, take_seat());
    admit_no_more();
    leave();
  }

  void close() {
    admit_no_more();
    if (!spin_until([&] { return (state_.load() & present_mask) == 0; })) {
      for (int32_t seen = 0; ((seen = state_.fetch_or(host_sleeps)) & present_mask) != 0;) {
        sleep_on(state_, seen | host_sleeps);
      }
    }
    reserved_.store(false, std::memory_order_release);
  }

 private:
  // The state counts the guests that are present, and above that the arrivals, which start so as to end at `full`.
  static constexpr int32_t present_mask = 0xfff, arrival = 0x1000, full = 0x1000 * arrival, host_sleeps = 1 << 30;

  static unsigned vacancies_in(int32_t state) { return state >= full ? 0 : (full - (state & ~present_mask)) / arrival; }

  void admit_no_more() {
    if (vacancies() != 0) state_.fetch_or(full);
  }

  void leave() {
    if ((state_.fetch_sub(1) & (host_sleeps | present_mask)) == (host_sleeps | 1)) wake_sleepers(state_);
  }

  unsigned take_seat() {
    for (unsigned seat = usual_seat % seats_;; seat = (seat + 1) % seats_) {
      const uint64_t bit = uint64_t{1} << (seat % 64);
      if ((taken_[seat / 64].fetch_or(bit, std::memory_order_relaxed) & bit) == 0) return seat;
    }
  }

  std::atomic<int32_t> state_{full};
  alignas(64) std::atomic<bool> reserved_{false};
  unsigned seats_ = 1;
  void (*run_)(void*, unsigned) = nullptr;
  void* context_ = nullptr;
  std::array<std::atomic<uint64_t>, CPU_SETSIZE / 64> taken_{};
};

/// Posted work, oldest first.
class Backlog {
 public:
  unsigned size() const { return size_.load(); }

  void push(Work& work) {
    const std::lock_guard lock(mutex_);
    work.next_posted = nullptr;
    *std::exchange(end_, &work.next_posted) = &work;
    ++size_;
  }

  /// Anyone's work if `owner` is null.
  Work* take(const void* owner) {
    if (size() == 0) return nullptr;
    const std::lock_guard lock(mutex_);
    Work** link = &first_;
    for (int looked = 0; *link != nullptr && looked < 16; ++looked, link = &(*link)->next_posted) {
      if (owner != nullptr && (*link)->owner != owner) continue;
      Work* work = std::exchange(*link, (*link)->next_posted);
      if (*link == nullptr) end_ = link;
      --size_;
      return work;
    }
    return nullptr;
  }

 private:
  std::atomic<unsigned> size_{0};
  BriefMutex mutex_;
  Work* first_ = nullptr;
  Work** end_ = &first_;
};

/// A worker is busy, searching (which includes being woken) or asleep. Whoever adds work wakes as many workers as
/// the searchers do not cover, and so does each searcher that finds work, so that wake-ups spread as a tree.
class Pool {
 public:
  Pool() { sleepers_.reserve(size_); }

  void post(Work& work) {
    backlog_.push(work);
    recruit(backlog_.size());
    // With no thread to be had, the work is still done.
    while (started_.load() == 0) {
      Work* stranded = backlog_.take(nullptr);
      if (stranded == nullptr) break;
      stranded->run();
    }
  }

  Work* reclaim(const void* owner) { return backlog_.take(owner); }
  bool processor_is_free() const { return size_ > 1 && resting_.load(std::memory_order_relaxed) > 0; }

  void share(void (*run)(void*, unsigned), void* context, unsigned threads, unsigned seats) {
    for (unsigned i = 0; i < tables_.size(); ++i) {
      Table& table = tables_[i];
      if (!table.try_reserve()) continue;
      for (unsigned seen = tables_used_.load(); seen <= i && !tables_used_.compare_exchange_weak(seen, i + 1);) {
      }
      const unsigned seat = table.open(run, context, threads - 1, seats);
      recruit(threads - 1);
      run(context, seat);
      table.close();
      return;
    }
    run(context, 0);
  }

 private:
  /// A thread that enqueues and then waits should get to its own work before a worker takes it away.
  static constexpr uint64_t grace_nanoseconds = 3000;
  static constexpr unsigned wake_fan_out = 3;

  unsigned demand() const {
    unsigned total = backlog_.size();
    for (unsigned i = 0, used = tables_used_.load(); i < used; ++i) total += tables_[i].vacancies();
    return total;
  }

  void recruit(unsigned wanted) {
    for (unsigned woken = 0; woken < wake_fan_out && searching_.load() < wanted && resting_.load() > 0; ++woken) {
      std::unique_lock lock(mutex_);
      if (resting_.load() == 0) return;
      ++searching_;
      --resting_;
      if (sleepers_.empty()) {
        start_worker();
        continue;
      }
      std::atomic<int32_t>& asleep = *sleepers_.back();
      sleepers_.pop_back();
      lock.unlock();
      asleep.store(0);
      wake_sleepers(asleep);
    }
  }

  void start_worker() {
    if (start_thread(stack_bytes, [](void* pool) -> void* { static_cast<Pool*>(pool)->serve(); }, this)) {
      ++started_;
    } else {
      --searching_;
      ++resting_;
    }
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "weft worker");
    run_only_on(allowed_processors());
    usual_seat = ++seats_given_;
    std::atomic<int32_t> asleep{0};
    for (;;) {
      if (join_a_table() || take_posted_work()) continue;
      // One processor is left to the application.
      if (searching_.load() < size_ && spin_until([&] { return demand() > 0; })) {
        spin_until([&] { return backlog_.size() == 0 || demand() > 1; }, grace_nanoseconds);
      } else {
        rest(asleep);
      }
    }
  }

  template <class Body>
  void be_busy(Body body) {
    --searching_;
    recruit(demand());
    body();
    ++searching_;
  }

  bool join_a_table() {
    for (unsigned i = 0, used = tables_used_.load(); i < used; ++i) {
      if (!tables_[i].try_join()) continue;
      be_busy([&] { tables_[i].work_and_leave(); });
      return true;
    }
    return false;
  }

  bool take_posted_work() {
    Work* work = backlog_.take(nullptr);
    if (work != nullptr) be_busy([&] { work->run(); });
    return work != nullptr;
  }

  void rest(std::atomic<int32_t>& asleep) {
    {
      const std::lock_guard lock(mutex_);
      asleep.store(1);
      sleepers_.push_back(&asleep);
      ++resting_;
      --searching_;
    }
    recruit(demand());  // Work that came just now counted on this thread.
    while (asleep.load() == 1) sleep_on(asleep, 1);
  }

  const unsigned size_ = thread_limit();
  std::array<Table, 16> tables_;
  alignas(64) std::atomic<unsigned> tables_used_{0};
  std::atomic<unsigned> started_{0};
  std::atomic<unsigned> seats_given_{0};
  alignas(64) Backlog backlog_;
  alignas(64) std::atomic<unsigned> searching_{0};
  std::atomic<unsigned> resting_{size_};  // Asleep, or not started yet.
  BriefMutex mutex_;
  std::vector<std::atomic<int32_t>*> sleepers_;
};

/// As many threads as there have been jobs at once.
class SpareThreads {
 public:
  void run(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    if (idle_ > jobs_.size() ||
        start_thread(stack_bytes, [](void* self) -> void* { static_cast<SpareThreads*>(self)->serve(); }, this)) {
      jobs_.push_back(std::move(job));
      posted_.notify_one();
      return;
    }
    lock.unlock();
    job();
  }

 private:
  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "weft waiter");
    run_only_on(allowed_processors());
    for (;;) next_job()();
  }

  std::function<void()> next_job() {
    std::unique_lock lock(mutex_);
    ++idle_;
    posted_.wait(lock, [&] { return !jobs_.empty(); });
    --idle_;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> jobs_;
  size_t idle_ = 0;
};

/// Never destroyed, since its threads outlive `exit`'s destructors. A forked child abandons its parent's.
struct Threads {
  Pool pool;
  SpareThreads spare;
  unsigned generation = 0;
};

std::atomic<Threads*> current_threads{nullptr};

Threads& threads() {
  [[maybe_unused]] static const bool started = (current_threads = new Threads) != nullptr;
  return *current_threads.load(std::memory_order_relaxed);
}

/// Registers at load time, since a fork that is already in progress would not run a handler that is registered later.
[[gnu::constructor]] void register_threads_fork_handler() {
  pthread_atfork(nullptr, nullptr, [] {
    if (const Threads* parent = current_threads) current_threads = new Threads{.generation = parent->generation + 1};
  });
}

}  // namespace

void post(Work& work) { threads().pool.post(work); }
Work* reclaim(const void* owner) { return threads().pool.reclaim(owner); }
bool processor_is_free() { return threads().pool.processor_is_free(); }
void run_aside(std::function<void()> job) { threads().spare.run(std::move(job)); }
unsigned generation() { return threads().generation; }

void share(void (*run)(void* context, unsigned seat), void* context, unsigned thread_count, unsigned seats) {
  thread_count = std::min(thread_count, seats);
  if (thread_count <= 1) return run(context, 0);
  threads().pool.share(run, context, thread_count, seats);
}

void for_each_piece(size_t count, unsigned thread_count, const std::function<void(size_t)>& piece) {
  std::atomic<size_t> next{0};
  auto claim = [&] {
    for (size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;) piece(index);
  };
  share([](void* body, unsigned) { (*static_cast<decltype(claim)*>(body))(); }, &claim,
        std::min<size_t>(thread_count, count), thread_limit());
}

}  // namespace weft::workers

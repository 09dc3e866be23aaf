// Which variants of a kernel exist, which one runs a launch, and what to compile next.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>

#include "compiler/module.h"
#include "compiler/variant.h"
#include "runtime/variants/launch_record.h"
#include "runtime/variants/timing.h"
#include "runtime/variants/trial.h"

namespace weft {

using SharedVariant = std::shared_ptr<const compiler::Variant>;

/// What a kind of device brings to the search.
struct VariantTarget {
  std::string name;  // Plans are remembered under it.
  Nanoseconds shortest_tuned_launch;
  /// Gives the device's own kind of variant. Called on a compiler thread.
  std::function<SharedVariant(const compiler::Module&, const compiler::KernelInfo&, const compiler::VariantRequest&)>
      compile;
  bool runs_on_host = false;  // Its launches compete with the compiler for cores.
};

/// The launches that one set of facts covers, and the search for their quickest plan.
struct Track {
  compiler::VariantRequest request;  // What `best` was compiled from.
  SharedVariant best;
  Nanoseconds item_time{};                       // On one thread. 0 until timed.
  Nanoseconds launch_time = Nanoseconds::max();  // Of the last launch that was timed.
  Nanoseconds credit{};                          // Run time that no compile has been charged to yet.
  unsigned compile_generation = 0;               // The fork generation in which a compile for it is running, or 0.
  unsigned failure_count = 0;                    // Of those compiles.
  unsigned runs = 0;                             // Since the last specialisation.

  /// For a variant with loops of unknown length: the sizes and by-value arguments of the last whole launch, and the
  /// time of one of its work-items.
  std::optional<compiler::Facts> timed_parameters;
  Nanoseconds timed_parameters_item_time{};

  std::optional<compiler::Facts> steady;  // What has held in every launch since the last specialisation.

  bool is_settled = false;
  std::deque<compiler::Plan> untried;
  std::vector<compiler::Plan> tried;
  SharedVariant challenger;
  compiler::VariantRequest challenger_request;
  Trial trial;
  unsigned losses = 0;  // Of challengers, since the last one that won.
};

/// A launch's first variant knows little, so that it suits later launches too. As run time accumulates, variants
/// that know what has stayed the same are compiled in the background, and plans are timed against one another.
class VariantSet : public std::enable_shared_from_this<VariantSet> {
 public:
  struct Choice {
    std::shared_ptr<Track> track;
    SharedVariant variant;
    Nanoseconds item_time;
    bool is_timed;     // Otherwise the time is a guess.
    bool is_learning;  // A report of its time may lead to a better variant.
    bool is_on_trial;
    bool is_untried;  // A challenger that has not been timed yet.
  };

  struct Estimate {
    Nanoseconds item_time;
    bool is_reliable;  // Otherwise the launch may run its loops for any longer than the timed launches did.
  };

  VariantSet(std::shared_ptr<const compiler::Module> module, const compiler::KernelInfo& kernel, VariantTarget target)
      : module_(std::move(module)), kernel_(kernel), target_(std::move(target)) {}

  const compiler::KernelInfo& kernel() const { return kernel_; }

  /// The time of one work-item, if a variant that any thread may run fits the launch and has been timed.
  std::optional<Estimate> estimate_time(const LaunchRecord& launch);
  /// Whether `choose` would return without compiling.
  bool has_variant_for(const LaunchRecord& launch);
  /// Compiles, in the background, a variant for any launch of ordinary sizes and disjoint buffers, if no launch has
  /// come after a short while. Programs that set up all their kernels first so get them compiled side by side.
  /// A launch never waits for this compile, which may cost far more than one that knows the launch.
  void anticipate(unsigned threads);
  /// Starts to compile a variant in the background if none fits.
  void prepare(const LaunchRecord& launch, unsigned threads);
  /// Compiles a variant if none fits.
  Choice choose(const LaunchRecord& launch, unsigned threads);
  void report(const Choice& choice, const LaunchRecord& launch, uint64_t items, const Timing& timing);
  /// Ends the trial of a challenger that is far too slow.
  void dismiss(const Choice& choice);

 private:
  using Clock = std::chrono::steady_clock;
  /// Wakes the launches that wait for a first build when it is destroyed.
  struct PendingBuild {
    ~PendingBuild() { completion.set_value(); }
    std::promise<void> completion;
  };

  std::shared_ptr<Track> find(const LaunchRecord& launch) const;
  compiler::VariantRequest first_request(const LaunchRecord& launch, unsigned threads);
  /// On a compiler thread. Tries a hot variant in place of the request's if an earlier process has tuned one, or if the
  /// launch repays it at once.
  std::shared_ptr<Track> build_first_track(compiler::VariantRequest request) const;
  /// On a compiler thread. Null if the request's eager facts are preferred.
  std::shared_ptr<Track> build_track(compiler::VariantRequest request, Track state = {}) const;
  /// The request for a hot variant with `facts`, and the state of its search, if an earlier process has stored them.
  std::optional<Track> load_tuning_state(const compiler::Facts& facts, const compiler::VariantRequest& request) const;
  /// These three need the lock.
  void add(const std::shared_ptr<Track>& track);
  bool is_building() const;
  void begin_first_build(PendingBuild& build);
  /// Compiles a variant for the launch unless one appears meanwhile. Releases the lock while it waits.
  std::shared_ptr<Track> build_for(const LaunchRecord& launch, unsigned threads, std::unique_lock<std::mutex>& lock);

  bool is_final(const Track& track) const;
  void judge(Track& track, const Choice& choice, uint64_t items, const Timing& timing);
  void end_trial(Track& track, bool has_won);
  void record_parameters(Track& track, const LaunchRecord& launch, const Timing& timing) const;
  /// Picks the track's next variant, and compiles it in the background. Releases the lock.
  void start_next_compile(const std::shared_ptr<Track>& track, const LaunchRecord& launch,
                          std::unique_lock<std::mutex>& lock);
  compiler::Digest plan_key(const compiler::Facts& facts, unsigned threads) const;

  std::shared_ptr<const compiler::Module> module_;
  const compiler::KernelInfo& kernel_;
  const VariantTarget target_;

  std::mutex mutex_;                            // For all below, and for the tracks.
  std::vector<std::shared_ptr<Track>> tracks_;  // The newest last.
  std::optional<compiler::Facts> common_;       // What has held for every launch that found no variant.
  std::atomic<unsigned> misses_ = 0;            // Also read without the lock.
  unsigned specialisations_ = 0;
  bool is_anticipating_ = false;
  // The build that launches wait for. A forked child ignores its parent's.
  std::shared_future<void> first_build_;
  unsigned first_build_generation_ = 0;
};

}  // namespace weft

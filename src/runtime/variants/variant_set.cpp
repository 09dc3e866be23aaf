#include "runtime/variants/variant_set.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <ranges>
#include <thread>
#include <utility>

#include "compiler/archive.h"
#include "compiler/cache.h"
#include "compiler/threads.h"
#include "runtime/host.h"
#include "support/error.h"
#include "support/log.h"

namespace weft {

using namespace std::chrono_literals;
using compiler::Facts;
using compiler::Plan;
using compiler::VariantRequest;

namespace {

/// After this many launches have found no variant, new ones assume only what held for all of those.
constexpr unsigned most_exact_misses = 12;
constexpr unsigned most_specialisations = 8;
constexpr size_t most_plans = 14;
/// After this many of its compiles have failed, a track keeps the variant that it has.
constexpr unsigned max_compile_failures = 3;
constexpr uint64_t most_borrowed_stack = uint64_t{32} << 10;
constexpr Nanoseconds instruction_time = 0.05ns, hot_compile_time = 50us;  // For each instruction.
constexpr std::chrono::milliseconds anticipation_delay = 3ms, brief_launch = 1ms;

/// Timings taken beside a compile say little.
std::atomic<unsigned> background_compiles = 0;

/// A forked child has none of its parent's compiles, and recognises them by their older generation.
unsigned fork_generation = 1;
[[maybe_unused]] const int fork_handler_registration = pthread_atfork(nullptr, nullptr, [] {
  ++fork_generation;
  background_compiles = 0;
});

bool is_compiling(const Track& track) { return track.compile_generation == fork_generation; }

void list_untried(Track& track) {
  track.untried.assign_range(track.best->alternatives);
  for (const Plan& plan : track.tried) std::erase(track.untried, plan);
}

}  // namespace

std::shared_ptr<Track> VariantSet::find(const LaunchRecord& launch) const {
  for (const std::shared_ptr<Track>& track : std::views::reverse(tracks_)) {
    if (launch.satisfies(track->best->facts)) return track;
  }
  // A variant that was planned for fewer work-items is still right, and a brief launch does not wait for a better one.
  compiler::Traits fewer = launch.traits();
  fewer.most_items = 0;
  for (const std::shared_ptr<Track>& track : std::views::reverse(tracks_)) {
    const Nanoseconds time = track->item_time * launch.header().work_items() / track->request.threads;
    if (time != 0ns && time < brief_launch && track->best->facts.hold_for(launch.words(), fewer)) return track;
  }
  return nullptr;
}

bool VariantSet::has_variant_for(const LaunchRecord& launch) {
  const std::scoped_lock lock(mutex_);
  return find(launch) != nullptr;
}

std::optional<VariantSet::Estimate> VariantSet::estimate_time(const LaunchRecord& launch) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Track> track = find(launch);
  if (!track || track->item_time == 0ns) return {};
  const compiler::VariantLayout& layout = track->best->layout;
  if (layout.waits || layout.stack_bytes > most_borrowed_stack) return {};
  // The timed launches may have skipped code that this one runs.
  if (!layout.open_ended) return Estimate{std::max(track->item_time, instruction_time * layout.item_cost), true};
  if (track->timed_parameters && launch.satisfies(*track->timed_parameters)) {
    return Estimate{track->timed_parameters_item_time, true};
  }
  return Estimate{track->item_time, false};
}

void VariantSet::record_parameters(Track& track, const LaunchRecord& launch, const Timing& timing) const {
  const compiler::VariantLayout& layout = track.best->layout;
  if (!layout.open_ended) return;
  if (layout.has_data_dependent_loop || timing.slab_of != 0 || timing.share != 0) return track.timed_parameters.reset();
  track.timed_parameters_item_time = timing.busy / static_cast<double>(launch.header().work_items());
  if (track.timed_parameters && launch.satisfies(*track.timed_parameters)) return;
  Facts& parameters =
      track.timed_parameters ? *track.timed_parameters : track.timed_parameters.emplace(kernel_.block_size);
  parameters.learn(launch.words(), 0, offsetof(compiler::LaunchHeader, program_globals));
  for (const compiler::ArgInfo& argument : kernel_.args) {
    if (compiler::is_buffer(argument.kind)) continue;
    parameters.learn(launch.words(), sizeof(compiler::LaunchHeader) + argument.offset, argument.size);
  }
}

compiler::Digest VariantSet::plan_key(const Facts& facts, unsigned threads) const {
  compiler::ArchiveWriter key;
  key(facts, threads);
  return compiler::digest_of({"plan", target_.name, compiler::as_text(module_->digest), kernel_.name, key.bytes()});
}

VariantRequest VariantSet::first_request(const LaunchRecord& launch, unsigned threads) {
  VariantRequest request{
      .facts = launch.basic_facts(), .sample = {launch.words().begin(), launch.words().end()}, .threads = threads};
  if (common_)
    common_->intersect(launch.words(), launch.traits());
  else
    common_ = launch.all_facts();
  Facts eager = *common_;
  if (++misses_ > most_exact_misses) {
    request.facts.intersect(eager);
  } else {
    eager.traits = launch.traits();
    launch.learn_basics(eager);
  }
  if (module_->options.specialise) {
    request.facts = misses_ > most_exact_misses ? eager : launch.all_facts();
    request.hot = true;
  } else {
    request.eager_facts = std::move(eager);
  }
  return request;
}

std::optional<Track> VariantSet::load_tuning_state(const Facts& facts, const VariantRequest& request) const {
  const std::optional<std::string> entry = compiler::cache_load(plan_key(facts, request.threads));
  if (!entry) return {};
  Track state;
  bool has_plan = false;
  Plan plan;
  compiler::ArchiveReader reader(*entry);
  reader(state.is_settled, has_plan, plan, state.tried, state.losses);
  state.request = {facts,
                   has_plan ? std::optional(plan) : std::nullopt,
                   true,
                   {},
                   request.sample,
                   request.threads,
                   request.isolation};
  return state;
}

std::shared_ptr<Track> VariantSet::build_track(VariantRequest request, Track state) const {
  state.best = target_.compile(*module_, kernel_, request);
  if (state.best->prefers_eager_facts) return nullptr;
  request.hot = state.best->hot;
  request.eager_facts.reset();
  request.isolation.reset();
  state.request = std::move(request);
  if (state.tried.empty()) state.tried = {state.best->plan};
  list_untried(state);
  return std::make_shared<Track>(std::move(state));
}

std::shared_ptr<Track> VariantSet::build_first_track(VariantRequest request) const {
  const Facts hot_facts = request.eager_facts.value_or(request.facts);
  std::optional<Track> hot = load_tuning_state(hot_facts, request);
  if (!hot) {
    if (std::shared_ptr<Track> track = build_track(request)) return track;
    hot.emplace().request = {hot_facts, {}, true, {}, request.sample, request.threads, request.isolation};
  }
  if (!hot->request.isolation) hot->request.isolation = compiler::get_blocking_limits(memory_limit());
  try {
    return build_track(hot->request, *hot);
  } catch (const Error& error) {
    log(kernel_.name, " starts without its hot variant: ", error.what());
  }
  request.eager_facts.reset();
  return build_track(std::move(request));
}

void VariantSet::add(const std::shared_ptr<Track>& track) {
  // Those that know more than it does are still asked first.
  const auto place = std::ranges::find_if(tracks_, [&](const std::shared_ptr<Track>& other) {
    const Facts &ours = track->best->facts, &theirs = other->best->facts;
    return other->best->hot && (!track->best->hot || (theirs.knows_all_of(ours) && !ours.knows_all_of(theirs)));
  });
  tracks_.insert(place, track);
}

bool VariantSet::is_building() const {
  return first_build_generation_ == fork_generation && first_build_.wait_for(0s) != std::future_status::ready;
}

void VariantSet::begin_first_build(PendingBuild& build) {
  first_build_ = build.completion.get_future();
  first_build_generation_ = fork_generation;
}

void VariantSet::anticipate(unsigned threads) {
  {
    const std::scoped_lock lock(mutex_);
    if (misses_ != 0 || module_->options.specialise || std::exchange(is_anticipating_, true)) return;
  }
  const LaunchRecord usual({.range = {.global = {1 << 16, 1, 1}, .local = {64, 1, 1}}}, kernel_);
  VariantRequest request{
      .facts = Facts(kernel_.block_size), .sample = {usual.words().begin(), usual.words().end()}, .threads = threads};
  request.facts.traits = {.small_range = true, .small_buffers = true, .small_integers = true, .overlapping = 0};
  const auto is_obsolete = [weak = weak_from_this()] {
    const std::shared_ptr<VariantSet> self = weak.lock();
    return !self || self->misses_ != 0;
  };
  request.isolation = compiler::get_blocking_limits(memory_limit());
  request.isolation->is_cancelled = is_obsolete;
  const auto built = std::make_shared<std::shared_ptr<Track>>();
  compiler::run_in_background(
      [weak = weak_from_this(), request, built, is_obsolete, start = Clock::now() + anticipation_delay] {
        std::this_thread::sleep_until(start);
        const std::shared_ptr<VariantSet> self = weak.lock();
        if (self && !is_obsolete()) *built = self->build_first_track(request);
      },
      [weak = weak_from_this(), built](bool /*succeeded*/) {
        const std::shared_ptr<VariantSet> self = weak.lock();
        if (!self || !*built) return;
        const std::scoped_lock lock(self->mutex_);
        if (self->misses_ == 0) self->add(*built);
      });
}

void VariantSet::prepare(const LaunchRecord& launch, unsigned threads) {
  std::unique_lock lock(mutex_);
  if (!tracks_.empty() || misses_ != 0) return;
  VariantRequest request = first_request(launch, threads);
  lock.unlock();
  request.isolation = compiler::get_blocking_limits(memory_limit());
  struct Build {
    std::shared_ptr<VariantSet> variants;
    PendingBuild pending;
    std::shared_ptr<Track> track;
  };
  const auto build = std::make_shared<Build>(shared_from_this());
  compiler::run_in_background(
      [this, build, request] {
        {
          const std::scoped_lock begin_lock(mutex_);
          if (is_building() || !tracks_.empty()) return;
          begin_first_build(build->pending);
        }
        build->track = build_first_track(request);
      },
      [this, build](bool /*succeeded*/) {
        const std::scoped_lock end_lock(mutex_);
        if (build->track) add(build->track);
      });
}

std::shared_ptr<Track> VariantSet::build_for(const LaunchRecord& launch, unsigned threads,
                                             std::unique_lock<std::mutex>& lock) {
  while (is_building()) {
    const std::shared_future<void> build = first_build_;
    lock.unlock();
    build.wait();
    lock.lock();
  }
  if (std::shared_ptr<Track> track = find(launch)) return track;
  const VariantRequest request = first_request(launch, threads);
  PendingBuild build;
  begin_first_build(build);
  lock.unlock();
  std::shared_ptr<Track> track;
  compiler::run_on_compiler_thread([&] { track = build_first_track(request); });
  lock.lock();
  add(track);
  return find(launch);
}

VariantSet::Choice VariantSet::choose(const LaunchRecord& launch, unsigned threads) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Track> track = find(launch);
  if (!track) {
    const Clock::time_point start = Clock::now();
    track = build_for(launch, threads, lock);
    time_lost_to_compiles += (Clock::now() - start) / 1ns;
  }
  const bool challenges = track->challenger && launch.satisfies(track->challenger->facts) && background_compiles == 0 &&
                          track->trial.next_is_challenger();
  const Nanoseconds guess = std::max<Nanoseconds>(instruction_time * track->best->layout.item_cost, 0.1ns);
  return {track,
          challenges ? track->challenger : track->best,
          track->item_time != 0ns ? track->item_time : guess,
          track->item_time != 0ns,
          !is_final(*track),
          track->challenger != nullptr,
          challenges && !track->trial.has_timed_challenger()};
}

bool VariantSet::is_final(const Track& track) const {
  const bool is_tuned = track.is_settled || track.untried.empty() || track.launch_time < target_.shortest_tuned_launch;
  return track.best->plan.plain || track.failure_count >= max_compile_failures ||
         (track.best->hot && is_tuned && !is_compiling(track));
}

void VariantSet::judge(Track& track, const Choice& choice, uint64_t items, const Timing& timing) {
  const bool was_challenger = choice.variant == track.challenger;
  if (background_compiles != 0 || (!was_challenger && choice.variant != track.best)) return;
  const std::optional<bool> has_won = track.trial.add(was_challenger, timing, static_cast<double>(items));
  if (has_won) end_trial(track, *has_won);
}

void VariantSet::dismiss(const Choice& choice) {
  const std::scoped_lock lock(mutex_);
  if (choice.variant == choice.track->challenger) end_trial(*choice.track, false);
}

void VariantSet::end_trial(Track& track, bool has_won) {
  log(kernel_.name, ": ", track.challenger->plan.to_text(), has_won ? " beats " : " loses to ",
      track.best->plan.to_text());
  if (has_won) {
    track.best = track.challenger;
    track.request = track.challenger_request;
    list_untried(track);
  }
  track.losses = has_won ? 0 : track.losses + 1;
  track.challenger = nullptr;
  track.trial = {};
  track.is_settled = track.untried.empty() || track.tried.size() >= most_plans;
  compiler::ArchiveWriter entry;
  entry(track.is_settled, track.request.plan.has_value(), track.best->plan, track.tried, track.losses);
  compiler::run_in_background([key = plan_key(track.request.facts, track.request.threads),
                               bytes = entry.bytes()] { compiler::cache_store(key, bytes); },
                              nullptr);
}

/// Compiles take a share of the run time that shrinks as the likelier plans are used up.
void VariantSet::start_next_compile(const std::shared_ptr<Track>& track, const LaunchRecord& launch,
                                    std::unique_lock<std::mutex>& lock) {
  const Nanoseconds compile_time = std::chrono::microseconds(track->best->layout.compile_micros);
  VariantRequest request = track->request;
  request.sample.assign_range(launch.words());
  const bool has_learnt = specialisations_ < most_specialisations && !request.facts.knows_all_of(*track->steady);
  const bool is_specialisation = has_learnt || !track->best->hot;
  if (is_specialisation) {
    if (has_learnt) request.facts = *track->steady;
    request.facts.traits = track->steady->traits;
    request.hot = true;
    request.plan = track->tried.size() > 1 ? std::optional(track->best->plan) : std::nullopt;
    ++specialisations_;
    track->steady.reset();
    track->runs = 0;
    track->credit = 0ns;
  } else {
    request.plan = track->untried.front();
    track->untried.pop_front();
    track->tried.push_back(*request.plan);
    track->credit = -compile_time * track->losses * track->losses / 4;
  }
  request.isolation = compiler::get_background_limits(memory_limit());
  const auto built = std::make_shared<std::shared_ptr<Track>>();
  std::function<void()> job = [this, request, built, is_specialisation] {
    const std::optional<Track> state = is_specialisation ? load_tuning_state(request.facts, request) : std::nullopt;
    *built = state ? build_track(state->request, *state) : build_track(request);
  };
  std::function<void(bool)> done = [self = shared_from_this(), track, built, is_specialisation](bool succeeded) {
    const std::scoped_lock done_lock(self->mutex_);
    track->compile_generation = 0;
    --background_compiles;
    if (!succeeded) {
      ++track->failure_count;
    } else if (is_specialisation) {
      self->add(*built);
    } else {
      track->challenger = (*built)->best;
      track->challenger_request = (*built)->request;
    }
  };
  track->compile_generation = fork_generation;
  ++background_compiles;
  lock.unlock();
  compiler::run_in_background(std::move(job), std::move(done));
}

void VariantSet::report(const Choice& choice, const LaunchRecord& launch, uint64_t items, const Timing& timing) {
  std::unique_lock lock(mutex_);
  Track& track = *choice.track;
  if (choice.variant == track.best) {
    // A single slow launch may have been interrupted; a quick one cannot have been helped.
    const Nanoseconds measured = timing.busy / static_cast<double>(items);
    track.item_time =
        track.item_time == 0ns || measured < track.item_time ? measured : (track.item_time + measured) / 2;
    record_parameters(track, launch, timing);
  }
  track.launch_time = timing.elapsed;
  if (track.challenger) return judge(track, choice, items, timing);
  if (is_compiling(track) || is_final(track)) return;

  if (track.steady)
    track.steady->intersect(launch.words(), launch.traits());
  else
    track.steady = launch.all_facts();
  // A compile on any member slows a whole team, so its members share one device's time for the less likely plans.
  const compiler::Size3& global = launch.header().global;
  const double part = timing.share != 0 && track.tried.size() >= most_plans / 2
                          ? static_cast<double>(timing.share) / static_cast<double>(global[0] * global[1] * global[2])
                          : 1;
  track.credit += timing.elapsed * timing.launches * part;
  track.runs += timing.launches;
  const compiler::VariantLayout& layout = track.best->layout;
  const Nanoseconds compile_time =
      std::max<Nanoseconds>(std::chrono::microseconds(layout.compile_micros), hot_compile_time * layout.size);
  // A compile slows the launches beside it, unless there are cores to spare. The first hot variant is worth that.
  const bool is_crowded = track.best->hot && target_.runs_on_host && track.request.threads < 8;
  if (track.credit < compile_time * (is_crowded ? 2 : 0.5) || background_compiles > track.request.threads / 8) return;
  // One run shows neither what stays the same nor that there will be another. A newer track may have taken over.
  if (track.runs < 2 || find(launch) != choice.track) return;
  start_next_compile(choice.track, launch, lock);
}

}  // namespace weft

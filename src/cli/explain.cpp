#include "cli/kernel_file.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "support/journal_json.h"

namespace weft::compiler {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remark, kind, place, object, message, advice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayUse, name, memory, reads, writes, cycles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dependence, name, through_memory, assumed, distance, latency, cycles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopReport, place, status, hints, unroll_factor, requested_interval, accesses,
                                   dependences, least_interval, limit, verdict)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelReport, name, launch, plan, plan_meaning, remarks, loops)

}  // namespace weft::compiler

namespace weft::cli {
namespace {

using compiler::KernelReport;
using compiler::LoopReport;

constexpr const char* indent = "         ";

class Explain {
 public:
  explicit Explain(CLI::App& subcommand) : file_(subcommand), report_(subcommand) {
    subcommand.add_option("--model", changes_, "Change an entry of the FPGA's table of latencies and ports")
        ->type_name("NAME=NUMBER")
        ->allow_extra_args(false)
        ->delimiter(',');
  }

  void run() {
    const compiler::FpgaModel& model = file_.request.model = changed_model();
    file_.request.job = tools::Request::explain;
    std::vector<KernelReport> kernels = file_.submit().kernels;
    for (KernelReport& kernel : kernels) {
      for (auto& remark : kernel.remarks) remark.place.file = file_.with_file_name(remark.place.file);
      for (auto& loop : kernel.loops) loop.place.file = file_.with_file_name(loop.place.file);
    }
    if (report_.is_json()) {
      report_.print_json({{"kernels", kernels}, {"fpga_model", model}, {"loops_are_estimates", true}});
      return;
    }
    for (const KernelReport& kernel : kernels) show(kernel);
    if (std::ranges::any_of(kernels, [](const KernelReport& kernel) { return !kernel.loops.empty(); })) show(model);
  }

 private:
  compiler::FpgaModel changed_model() const {
    compiler::FpgaModel model = compiler::default_fpga_model();
    for (const std::string& change : changes_) {
      const size_t equals = std::min(change.find('='), change.size() - 1);
      const auto entry = model.find(change.substr(0, equals));
      if (entry == model.end() || !CLI::detail::lexical_cast(change.substr(equals + 1), entry->second)) {
        stop("--model takes NAME=NUMBER, not '", change, "'; the names are ",
             CLI::detail::join(model, [](const auto& each) { return each.first; }, ", "));
      }
    }
    return model;
  }

  void show(const KernelReport& kernel) {
    report_.print_text(report_.paint(Colour::bold, "kernel " + kernel.name), ", on this CPU with ", kernel.launch,
                       "\n  plan ", kernel.plan, ": ", kernel.plan_meaning, "\n\n");
    const SourcePlace* shown = nullptr;
    for (const compiler::Remark& remark : kernel.remarks) {
      const SourcePlace& place = remark.place;
      if (shown == nullptr || shown->file != place.file) report_.print_text("  ", place.file, '\n');
      if (shown == nullptr || shown->line != place.line || shown->file != place.file) report_.quote(place);
      shown = &place;
      report_.print_text(indent, report_.paint(remark.advice.empty() ? Colour::green : Colour::yellow, remark.kind),
                         ": ", remark.message, '\n');
      if (!remark.advice.empty()) report_.print_text(indent, "  ", remark.advice, '\n');
    }
    if (!kernel.loops.empty()) {
      report_.print_text('\n', report_.paint(Colour::bold, "  Loops on an FPGA (an estimate)"), '\n');
    }
    for (const LoopReport& loop : kernel.loops) show(loop);
    report_.print_text('\n');
  }

  void show(const LoopReport& loop) {
    report_.quote(loop.place);
    if (!loop.hints.empty()) report_.print_text(indent, "hints: ", CLI::detail::join(loop.hints, "; "), '\n');
    for (const compiler::ArrayUse& use : loop.accesses) {
      report_.print_text(indent, use.name, " (", use.memory, "): ", count_text(use.reads, "read"), " and ",
                         count_text(use.writes, "write"), " an iteration, ", count_text(use.cycles, "cycle"), '\n');
    }
    for (const compiler::Dependence& carried : loop.dependences) {
      report_.print_text(indent, carried.assumed ? "assumed " : "", "loop-carried dependence on ", carried.name,
                         carried.through_memory ? " (memory)" : "", ": latency ", carried.latency, ", distance ",
                         carried.distance, '\n');
    }
    const std::string heading = loop.least_interval != 0 ? concat("II >= ", loop.least_interval) : loop.status;
    report_.print_text(indent, report_.paint(loop.least_interval > 1 ? Colour::yellow : Colour::green, heading), ": ",
                       loop.verdict, '\n');
  }

  void show(const compiler::FpgaModel& model) {
    report_.print_text(
        "II is a lower bound on the cycles between iterations, under this table, which --model changes.\n"
        "A vendor's tool may need more. Latencies are in cycles and the width is in bytes.");
    size_t count = 0;
    for (const auto& [name, value] : model) report_.print_text(count++ % 6 == 0 ? "\n  " : "  ", name, '=', value);
    report_.print_text('\n');
  }

  KernelFile file_;
  Report report_;
  std::vector<std::string> changes_;
};

}  // namespace

void add_explain(CLI::App& app) {
  CLI::App* explain = app.add_subcommand("explain", "Show how a file's kernels run, line by line, and what slows them");
  explain->footer(
      "Examples:\n  weft explain blur.cl\n  weft explain matmul.cl --kernel tiled --local 16,16 --arg n=1024\n"
      "  weft explain fpga.cl --model float-add=7,chip-ports=1");
  explain->callback([job = std::make_shared<Explain>(*explain)] { job->run(); });
}

}  // namespace weft::cli

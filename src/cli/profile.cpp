#include <map>

#include "cli/child.h"
#include "cli/driver.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "support/journal_json.h"

namespace weft::cli {

struct Row {
  std::string kind, name, device;
  uint64_t count = 0, total_ns = 0, least_ns = UINT64_MAX, most_ns = 0, bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Row, kind, name, device, count, total_ns, least_ns, most_ns, bytes)

namespace {

using nlohmann::json;

/// A kernel's first launch waits for its code. That is the compiler's time, so the launch begins after it.
void remove_waits(std::vector<Span>& spans) {
  std::map<uint64_t, uint64_t> last_wait_end;  // By thread. A span is recorded when it ends.
  for (Span& span : spans) {
    uint64_t& end = last_wait_end[span.thread];
    if (span.kind == "wait") end = span.end;
    if (span.kind == "kernel" && end > span.start && end <= span.end) span.start = end;
  }
  std::erase_if(spans, [](const Span& span) { return span.kind == "wait"; });
}

std::vector<Row> sum_up(const std::vector<Span>& spans) {
  std::map<std::array<std::string, 3>, Row> sums;
  for (const Span& span : spans) {
    Row& row =
        sums.try_emplace({span.kind, span.name, span.device}, Row{span.kind, span.name, span.device}).first->second;
    const uint64_t time = span.end - span.start;
    ++row.count;
    row.total_ns += time;
    row.least_ns = std::min(row.least_ns, time);
    row.most_ns = std::max(row.most_ns, time);
    row.bytes += span.bytes;
  }
  std::vector<Row> rows;
  for (const auto& [key, row] : sums) rows.push_back(row);
  const auto rank = [](const Row& row) {
    return std::tuple(row.kind != "kernel", row.kind != "transfer", ~row.total_ns);
  };
  std::ranges::sort(rows, {}, rank);
  return rows;
}

/// In the Trace Event Format. Spans that overlap go on separate tracks, as the format requires.
std::string timeline_of(std::vector<Span> spans) {
  struct Track {
    uint64_t process, end;
    std::string name;
  };
  std::ranges::sort(spans, {}, &Span::start);
  std::vector<Track> tracks;
  std::string text = "{\"traceEvents\": [";
  const auto add = [&](const json& event) { text += (text.back() == '[' ? "\n" : ",\n") + json_text(event); };
  for (const Span& span : spans) {
    const std::string name = span.kind == "kernel" || span.kind == "transfer" ? span.device : "compiler";
    const auto is_free = [&](const Track& t) {
      return t.process == span.process && t.name == name && t.end <= span.start;
    };
    const size_t track = std::ranges::find_if(tracks, is_free) - tracks.begin();
    if (track == tracks.size()) {
      tracks.push_back({span.process, 0, name});
      add({{"ph", "M"},
           {"name", "thread_name"},
           {"pid", span.process},
           {"tid", track + 1},
           {"args", {{"name", name}}}});
    }
    tracks[track].end = span.end;
    add({{"ph", "X"},
         {"name", span.name},
         {"cat", span.kind},
         {"pid", span.process},
         {"tid", track + 1},
         {"ts", static_cast<double>(span.start - spans[0].start) / 1e3},
         {"dur", static_cast<double>(span.end - span.start) / 1e3},
         {"args", {{"device", span.device}, {"detail", span.detail}, {"bytes", span.bytes}}}});
  }
  return text + "\n]}\n";
}

void print_table(Report& report, const std::vector<Row>& rows) {
  const auto time = [](uint64_t ns) { return concat(std::fixed, std::setprecision(3), static_cast<double>(ns) / 1e6); };
  std::vector<std::vector<std::string>> cells{
      {"what", "name", "device", "count", "total/ms", "mean/ms", "least/ms", "most/ms", "bytes"}};
  for (const Row& row : rows) {
    cells.push_back({row.kind, row.name, row.device, concat(row.count), time(row.total_ns),
                     time(row.total_ns / row.count), time(row.least_ns), time(row.most_ns),
                     row.bytes != 0 ? bytes_text(row.bytes) : ""});
  }
  report.table(cells, 3);
}

void profile(const std::vector<std::string>& command, Report& report, const std::string& timeline) {
  report.open_output();  // These two fail before the command runs, if they are to fail.
  write_file(timeline, timeline_of({}));
  std::vector<Span> spans;
  WatchedCommand watched("WEFT_PROFILE_FILE");
  watched.run(command, report.takes_output(), [&](const std::string& line) { spans.push_back(json::parse(line)); });
  remove_waits(spans);
  write_file(timeline, timeline_of(spans));
  if (report.is_json()) {
    report.print_json({{"rows", sum_up(spans)}, {"timeline", timeline}});
  } else if (spans.empty()) {
    report.print_text("weft profile: the command gave OpenCL no work\n");
  } else {
    print_table(report, sum_up(spans));
    report.print_text("The timeline is in ", timeline, "; Perfetto opens it.\n");
  }
  watched.pass_on_failure();
}

}  // namespace

void add_profile(CLI::App& app) {
  CLI::App* command = app.add_subcommand("profile", "Run COMMAND... and show where the time went");
  command->prefix_command()->footer(
      "Examples:\n  weft profile ./app\n  weft profile --device gpu --timeline gpu.json ./app");
  const CLI::Option* device = add_device_option(*command);
  const CLI::Option* timeline = command->add_option("--timeline", "Write the timeline here")
                                    ->type_name("FILE")
                                    ->default_str("weft-timeline.json");
  command->callback([&app, device, timeline, report = std::make_shared<Report>(*command, true)] {
    const std::vector<std::string> words = command_of(app);
    select_driver(*device);
    profile(words, *report, timeline->as<std::string>());
  });
}

}  // namespace weft::cli

// No control character in a user's text reaches the output of a tool.
#include <regex>

#include "tools/tool.h"

namespace weft::test {
namespace {

// ESC, BEL, DEL, the C1 control CSI as UTF-8 and as a raw byte, RIGHT-TO-LEFT OVERRIDE and LEFT-TO-RIGHT ISOLATE.
const std::string control_text = "<\x1b\a\x7f\xc2\x9b\x9b\xe2\x80\xae\xe2\x81\xa6>";
const std::string escaped_control_text = R"(<\u{1b}\u{7}\u{7f}\u{9b}\x{9b}\u{202e}\u{2066}>)";

const std::string source_with_controls =
    "#line 1 \"file\\033[2J\\n.cl\"\n"
    "kernel void fill(global int* a) { for (int i = 0; i < a[0] + 1; ++i) a[get_global_id(0) + 9] = 1; }\n";

const std::string comment_with_controls =
    "kernel void fill(global int* a) { a[get_global_id(0) + 9] = 1; /* " + control_text + " \r */ }\n";

void expect_printable_ascii(const std::string& text) {
  const auto is_printable = [](char byte) { return byte == '\n' || byte == '\t' || (byte >= ' ' && byte <= '~'); };
  EXPECT_TRUE(std::ranges::all_of(text, is_printable)) << testing::PrintToString(text);
}

TEST(Escaping, ExplainEscapesSourceLinesAndFileNames) {
  const ScratchFile file("a\n" + control_text + ".cl", comment_with_controls);
  const Outcome outcome = run_weft({"explain", file.path});
  EXPECT_THAT(outcome.output, HasSubstr("/* " + escaped_control_text + " \\r */"));
  EXPECT_THAT(outcome.output, HasSubstr("a\\n" + escaped_control_text + ".cl"));
  expect_printable_ascii(outcome.output + outcome.errors);
}

TEST(Escaping, PrintableTextIsUnchanged) {
  const std::string comment = "/* \"größe\"\t'変数' \\n */";
  const ScratchFile file("a.cl", "kernel void k(global int* a) { a[get_global_id(0)] = 1; " + comment + " }");
  EXPECT_THAT(run_weft({"explain", file.path}).output, HasSubstr(comment));
}

TEST(Escaping, JsonIsAsciiAndDecodesToTheOriginalText) {
  const ScratchFile file("a.cl", comment_with_controls);
  const std::string output = run_weft({"explain", "--json", file.path}).output;
  expect_printable_ascii(output);
  EXPECT_THAT(json::parse(output)["kernels"][0]["remarks"][0]["place"].value("text", ""),
              HasSubstr("\x1b\a\x7f\xc2\x9b"));
}

TEST(Escaping, CheckEscapesSourceLinesAndFileNames) {
  if (in_child()) {
    for (const std::string& source : {comment_with_controls, source_with_controls}) {
      Kernel(source, "-w").run({.global = {1}}, Buffer<int>(4));
    }
    return;
  }
  const std::string report = rerun_under({"check"}).errors;
  EXPECT_THAT(report, HasSubstr("/* <\\u{1b}\\u{7}\\u{7f}\\u{9b}"));
  EXPECT_THAT(report, HasSubstr("file\\u{1b}[2J\\n.cl:1:"));
  // The driver's records are JSON, in which a byte that is not UTF-8 becomes U+FFFD.
  expect_printable_ascii(std::regex_replace(report, std::regex("\ufffd"), ""));
}

TEST(Escaping, LogEscapesNamesFromTheApplication) {
  if (in_child()) {
    cl_int code = CL_SUCCESS;
    EXPECT_EQ(clCreateKernel(build("kernel void k() {}"), control_text.c_str(), &code), nullptr);
    return;
  }
  const std::string log = rerun({{"WEFT_LOG", "1"}}).errors;
  EXPECT_THAT(log, HasSubstr(escaped_control_text));
  expect_printable_ascii(log);
}

TEST(Escaping, EverySubcommandEscapesArgumentsAndSettings) {
  const ScratchFile file(control_text, "#warning w\nkernel void k() { error; }");
  for (const Words& arguments : {Words{"run", control_text},
                                 {"run", "--device", control_text, "true"},
                                 {"compile", file.path},
                                 {"compile", file.path, "--emit", control_text},
                                 {"install", "--vendors", file.path + ".d"},
                                 {"uninstall", "--vendors", file.path + ".d"},
                                 {"cache"},
                                 {"doctor"}}) {
    const Outcome outcome = run_weft(arguments, {{"WEFT_CACHE_DIR", file.path + ".cache"}});
    EXPECT_THAT(outcome.output + outcome.errors, HasSubstr(escaped_control_text)) << arguments[0];
    expect_printable_ascii(outcome.output + outcome.errors);
  }
}

}  // namespace
}  // namespace weft::test

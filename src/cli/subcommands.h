#pragma once

#include <CLI/CLI.hpp>

namespace weft::cli {

// Each adds a subcommand or a pair, whose callback reports a failure by throwing.

void add_cache(CLI::App& app);
void add_check(CLI::App& app);
void add_compile(CLI::App& app);
void add_devices(CLI::App& app);
void add_doctor(CLI::App& app);
void add_explain(CLI::App& app);
void add_install(CLI::App& app);
void add_manuals(CLI::App& app);
void add_profile(CLI::App& app);
void add_run(CLI::App& app);

}  // namespace weft::cli

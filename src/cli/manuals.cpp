// Shell completion and the man page, both drawn from the parser so that they keep in step with it.

#include <iostream>

#include "cli/subcommands.h"
#include "support/settings.h"
#include "support/text.h"

namespace weft::cli {
namespace {

using CLI::detail::join;

std::vector<const CLI::App*> subcommands_of(const CLI::App& app) { return app.get_subcommands({}); }

/// The values that an option is limited to, which its type names as "TEXT:{a,b}".
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const size_t open = type.find('{');
  return open == std::string::npos
             ? ""
             : join(CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ','), " ");
}

std::string bash_completion(const CLI::App& app) {
  std::string values, words;
  for (const CLI::App* command : subcommands_of(app)) {
    std::vector<std::string> own;
    for (const CLI::Option* option : command->get_options()) {
      const std::string choices = choices_of(*option);
      if (option->get_positional() && !choices.empty()) own.push_back(choices);
      for (const std::string& name : option->get_lnames()) {
        own.push_back("--" + name);
        if (!choices.empty())
          values += concat("    ", command->get_name(), ":--", name, ") words='", choices, "' ;;\n");
      }
    }
    words += concat("    ", command->get_name(), ":*) words='", join(own, " "), "' ;;\n");
  }
  const auto name_of = [](const CLI::App* command) { return command->get_name(); };
  return concat("_weft() {\n  local words word=${COMP_WORDS[COMP_CWORD]}\n",
                "  case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD-1]} in\n", values, words, "  esac\n",
                "  ((COMP_CWORD == 1)) && words='", join(subcommands_of(app), name_of, " "), "'\n",
                "  [[ -z $word && $words == -* ]] && words=\n",
                "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F _weft weft\n");
}

std::string fish_completion(const CLI::App& app) {
  std::ostringstream text;
  for (const CLI::App* command : subcommands_of(app)) {
    text << "complete -c weft -f -n __fish_use_subcommand -a " << command->get_name() << " -d "
         << std::quoted(command->get_description(), '\'') << '\n';
    for (const CLI::Option* option : command->get_options()) {
      text << "complete -c weft -n '__fish_seen_subcommand_from " << command->get_name() << '\'';
      for (const std::string& name : option->get_lnames()) text << " -l " << name;
      for (const std::string& name : option->get_snames()) text << " -s " << name;
      if (!choices_of(*option).empty()) text << " -x -a '" << choices_of(*option) << '\'';
      text << " -d " << std::quoted(option->get_description(), '\'') << '\n';
    }
  }
  return text.str();
}

std::string roff(const std::string& text) { return "\\&" + CLI::detail::find_and_replace(text, "-", "\\-") + '\n'; }

std::string man_page(const CLI::App& app) {
  std::string page = ".TH WEFT 1 \"\" \"Weft " WEFT_VERSION
                     "\"\n.nh\n.ad l\n.SH NAME\nweft \\- run, check, compile and profile "
                     "OpenCL programs\n.SH SYNOPSIS\n.B weft\n.I subcommand\n[options]\n.SH SUBCOMMANDS\n";
  for (const CLI::App* command : subcommands_of(app)) {
    page += ".SS weft " + command->get_name() + '\n' + roff(command->get_description() + '.');
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr()) continue;
      const std::string choices = choices_of(*option);
      const bool takes_value = option->get_expected_min() != 0 && !option->get_positional() && choices.empty();
      page +=
          ".TP\n.B " +
          roff(option->get_name(option->get_positional(), true) + (takes_value ? " " + option->get_type_name() : "")) +
          roff(option->get_description() + (choices.empty() ? "" : ". One of: " + choices));
    }
    page += ".PP\n.nf\n" + roff(command->get_footer()) + ".fi\n";
  }
  page += ".SH ENVIRONMENT\n";
  for (const SettingInfo& setting : all_settings()) page += ".TP\n.B " + roff(setting.variable) + roff(setting.meaning);
  return page;
}

}  // namespace

void add_manuals(CLI::App& app) {
  CLI::App* completion = app.add_subcommand("completion", "Print a shell's completion script");
  completion->footer("Examples:\n  source <(weft completion bash)\n  weft completion fish | source");
  const CLI::Option* shell =
      completion->add_option("SHELL", "The shell")->check(CLI::IsMember({"bash", "zsh", "fish"}))->required();
  completion->callback([&app, shell] {
    const auto name = shell->as<std::string>();
    if (name == "zsh") std::cout << "autoload -U +X bashcompinit && bashcompinit\n";
    std::cout << (name == "fish" ? fish_completion(app) : bash_completion(app));
  });
  app.add_subcommand("man", "Print the man page")->footer("Examples:\n  weft man | man -l -")->callback([&app] {
    std::cout << man_page(app);
  });
}

}  // namespace weft::cli

#include "bridge/cli/command_line/command_line.hpp"

#include <cstdio>
#include <exception>
#include <string_view>

#include "bridge/cli/command_line/description.hpp"
#include "bridge/cli/command_line/flags.hpp"

namespace turnpike::cli {
namespace {

/// From `ask`, 0 and 1 are a person's decision, so nothing else may exit with them.
bool isAsking(int count, char** arguments) { return count > 2 && std::string_view(arguments[1]) == "ask"; }

int parseAndRun(int count, char** arguments) {
  CLI::App app("Puts AI agents in chat, and holds their risky actions until a person decides.", "turnpike");
  app.set_version_flag("--version", "turnpike " TURNPIKE_VERSION);
  app.require_subcommand(0, 1);
  Invocation call;
  addCommands(app, call);

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      const std::vector<std::string> words(arguments + 1, arguments + count);
      return complain({misuse(describeProgram(app), words, error.what())}, kExitBadInput);
    }
    app.exit(error);
    // Among other arguments, "--help" may be a script's text, and must not read as an approval.
    return isAsking(count, arguments) && count > 3 ? kExitBadInput : 0;
  }
  return app.get_subcommands().empty() ? complain({app.help()}, kExitBadInput) : call.status;
}

}  // namespace

int runCommandLine(int count, char** arguments) {
  try {
    return parseAndRun(count, arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "turnpike: %s\n", error.what());
    return isAsking(count, arguments) ? kExitBadInput : kExitFailure;
  }
}

}  // namespace turnpike::cli

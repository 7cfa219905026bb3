#include "sessions/policy/allow_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/invisible.hpp"
#include "base/text/shell.hpp"
#include "base/text/strings.hpp"
#include "sessions/policy/globs.hpp"
#include "sessions/policy/shell/programs.hpp"

namespace turnpike::sessions {
namespace {

using Objection = std::optional<std::string>;

bool hasOperator(std::string_view text) { return std::ranges::any_of(text, isShellOperator); }
bool climbs(std::string_view text) { return text.find("..") != std::string_view::npos; }

/// `ssh host 'ls; rm x'` is a chain too, on the other side.
Objection whyTextMayRun(const shell::SimpleCommand& command) {
  const std::string& program = command.words[0];
  const bool readsProse = shell::onlyHandlesText(program) || program == "git" || program == "gh" || program == "glab";
  if (command.hereDocument && !readsProse) return "the program may run its here-document";
  if (shell::keepsArgumentsFromShells(program) || std::ranges::none_of(command.words, hasOperator)) return std::nullopt;
  return "an argument holds one of the shell's operators, and the program may give it to a shell";
}

/// For one word of a pattern that names a file or a folder, such as `./scripts/*`.
Objection whyWordLeaves(std::string_view wanted, const CallPart& part, const Workspace& workspace) {
  const std::string glob = withHome(wanted, workspace.home());
  if (!glob.starts_with('/') && part.folders != std::vector{workspace.root()}) {
    return "the command runs in another folder, where the rule's path means another file";
  }
  const std::string_view start = literalStart(glob);
  const std::string folder(start.substr(0, start.rfind('/') + 1));
  if (start.size() == glob.size() || folder.empty()) return std::nullopt;
  for (const std::string& word : part.command->words) {
    if (word == start || !word.starts_with(folder)) continue;
    const auto target = workspace.target(word, workspace.root());
    if (!target) return fmt::format("`{}` could not be looked up", visibleLine(word));
    if (!folderHolds(resolvePath(folder, workspace.root()), *target)) {
      return fmt::format("`{}` leads out of the folder that the rule names", visibleLine(word));
    }
  }
  return std::nullopt;
}

/// Why a command that matches the glob's text may still not be what its author meant.
Objection whyNotMeant(const std::string& glob, const CallPart& part, const Workspace& workspace) {
  const auto& words = part.command->words;
  const auto wanted = split(glob, ' ');
  if (literalStart(glob).size() < glob.size() || part.command->hereDocument) {
    if (auto why = whyTextMayRun(*part.command)) return why;
  }
  if (!glob.starts_with('*') && !contains(wanted[0], '/') && contains(words[0], '/') && !part.command->setsVariables) {
    return "the command runs a file in a folder, and the rule names a program";
  }
  if (!contains(glob, '/')) return std::nullopt;
  if (!climbs(glob) && std::ranges::any_of(words, climbs)) {
    return "the command holds `..`, so it may leave the folder that the rule names";
  }
  for (const std::string_view word : wanted) {
    if (!contains(word, '/') || word.find("://") != std::string_view::npos) continue;
    if (auto why = whyWordLeaves(replaceAll(replaceAll(word, "\"", ""), "'", ""), part, workspace)) return why;
  }
  return std::nullopt;
}

Objection whyNotCommand(const Rule& rule, const CallPart& part, const ParsedCall& call) {
  const Request& request = call.request;
  Objection why = "the command does not match the rule's pattern";
  for (const std::string& glob : commandGlobs(rule)) {
    const bool matches = matchesGlob(glob, part.text) || matchesGlob(withHome(glob, call.workspace.home()), part.text);
    if (why && matches) why = whyNotMeant(glob, part, call.workspace);
  }
  if (why && !namesWrapper(rule, call)) return why;
  for (const Argument& argument : request.arguments) {
    if (isIncidental(request, argument) || argument.value == request.cwd) continue;
    return fmt::format("the command comes with `{}`, which may change what it does", visibleLine(argument.name));
  }
  if (!request.diff.empty()) return "the command comes with a diff, which the rule does not cover";
  return std::nullopt;
}

Objection whyNotPaths(const Rule& rule, const ParsedCall& call) {
  const Workspace& workspace = call.workspace;
  const std::vector<std::string> globs = workspace.globsOf(rule);
  const auto fits = [&](const std::string& resolved) {
    const auto relative = workspace.relative(resolved);
    return std::ranges::any_of(globs, [&](const std::string& glob) {
      return glob.starts_with('/') ? matchesPathGlob(glob, resolved)
                                   : relative && !relative->empty() && matchesPathGlob(glob, *relative);
    });
  };
  if (call.request.paths.empty()) return "the call names no path";
  for (const std::string& path : call.request.paths) {
    if (!isLiteralPath(path) || path.find_first_of("[{") != std::string::npos ||
        !fits(resolvePath(path, workspace.root()))) {
      return "one of the call's paths is outside the rule's pattern, or holds `..`, `~`, an escape or a wildcard";
    }
  }
  for (const std::string& path : call.request.paths) {
    const auto target = workspace.target(path, workspace.root());
    if (!target) return fmt::format("`{}` could not be looked up", visibleLine(path));
    if (!fits(*target)) return fmt::format("`{}` leads outside the rule's pattern", visibleLine(path));
  }
  return std::nullopt;
}

/// Whether the rule names the call's tool, and not merely a kind of tool.
bool namesOwnTool(const Rule& rule, const Request& request) {
  return std::ranges::any_of(rule.tool, [&](const std::string& pattern) {
    const std::string tool = lowercase(pattern);
    return tool.find_first_not_of('*') != std::string::npos && !contains(names("read", "edit", "search"), tool) &&
           (matchesGlob(tool, lowercase(request.tool)) || matchesGlob(tool, lowercase(request.kind)));
  });
}

}  // namespace

std::optional<std::string> whyNotAllowed(const Rule& rule, const CallPart& part, const ParsedCall& call) {
  if (call.type == CallType::unreadableCommand) {
    return "the call runs something that it does not give as a command line, and no rule allows such a call";
  }
  if (call.unparsed) return "no rule allows a command that does not parse";
  if (part.command) {
    if (auto why = rule.command.empty() ? whyTextMayRun(*part.command) : whyNotCommand(rule, part, call)) return why;
  }
  if (rule.path.empty()) return std::nullopt;
  if (rule.command.empty() && call.type == CallType::command) {
    return "the call runs a command, and a rule allows one only by `command`, not by `path` alone";
  }
  if (call.type == CallType::other && !namesOwnTool(rule, call.request)) {
    return "the call may do more than read or edit files, so `path` allows it only together with `tool`, by its own "
           "name";
  }
  return whyNotPaths(rule, call);
}

bool namesWrapper(const Rule& rule, const ParsedCall& call) {
  const std::string_view line = trim(call.request.command);
  if (!call.wrapped || hasOperator(line)) return false;
  return std::ranges::any_of(commandGlobs(rule), [&](const std::string& glob) {
    const bool namesFolder = contains(std::string_view(glob).substr(std::min(glob.find(' '), glob.size())), '/');
    return matchesGlob(glob, line) && !(namesFolder && std::ranges::any_of(call.parts[0].command->words, climbs));
  });
}

}  // namespace turnpike::sessions

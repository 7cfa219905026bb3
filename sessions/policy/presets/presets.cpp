#include "sessions/policy/presets/presets.hpp"

#include <algorithm>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "sessions/policy/presets/files.hpp"
#include "sessions/policy/presets/programs.hpp"
#include "sessions/policy/presets/tools.hpp"

namespace turnpike::sessions {
namespace {

/// Whether `..` follows a name, as in `a/../b`. `mkdir -p` would make that folder too, wherever it is.
bool turnsBack(std::string_view path) {
  while (path.starts_with("../")) path.remove_prefix(3);
  return path != ".." && contains(split(path, '/'), "..");
}

/// `/proc/self/cwd` is one folder to whoever looks it up, and another to a shell that has run `cd`.
bool mayDependOnProcess(std::string_view path) {
  const auto steps = split(path, '/');
  return contains(steps, "cwd") && (contains(steps, "proc") || contains(steps, "fd"));
}

}  // namespace

Result<Preset> PresetCheck::ifEnabled(Preset preset) const {
  if (!contains(enabled_, preset)) return fail("that needs the preset {}", nameOf(preset));
  if (preset == Preset::edits && !call_.request.inCheckout) {
    return fail("the preset edits applies only in a session's own checkout");
  }
  return preset;
}

Result<> PresetCheck::checkFile(const std::string& name, const CallPart& part, Preset use) const {
  const Workspace& workspace = call_.workspace;
  const auto refuse = [&](std::string_view why) { return fail("`{}` {}", visibleLine(name), why); };
  const auto check = [&](const std::string& path) -> Result<> {
    const auto relative = workspace.relative(path);
    if (!relative || workspace.root().empty()) return refuse("is outside the workspace");
    if (isSecretFile(*relative)) return refuse("may hold secrets");
    if (use == Preset::edits && isSettingsFile(*relative)) return refuse("holds settings of git or of an agent");
    return {};
  };
  if (part.folders.empty()) return refuse("is named from a folder that cannot be told");
  if (mayDependOnProcess(name) || (use == Preset::edits && turnsBack(name)))
    return refuse("may lead outside the workspace");
  for (const std::string& folder : part.folders) {
    // An agent may spell the workspace by its real path, so only where an absolute path leads says if it is inside.
    const std::string written = resolvePath(name, folder);
    if (auto named = check(written); !named && (workspace.relative(written) || !name.starts_with('/'))) return named;
    const auto target = workspace.target(name, folder);
    if (!target) return refuse("could not be looked up");
    if (auto reached = check(*target); !reached) return reached;
  }
  return {};
}

Result<> PresetCheck::checkTree(const std::string& name, const CallPart& part, bool mustBeFile) const {
  for (const std::string& folder : part.folders) {
    const std::string resolved = resolvePath(name, folder);
    const auto found = call_.workspace.foundIn(resolved);
    // After a link, `..` leads to another folder than the one that was searched.
    if (!found || (contains(split(name, '/'), "..") && call_.workspace.target(name, folder) != resolved)) {
      return fail("`{}` could not be searched for secret files", visibleLine(name));
    }
    for (const std::string& path : *found) {
      if (mustBeFile && path != resolved) return fail("`{}` is a folder", visibleLine(name));
      if (!mustBeFile && !isHarmlessFind(path.substr(resolved.size()))) {
        return fail("it would read `{}`, which may hold secrets", visibleLine(path));
      }
    }
  }
  return {};
}

/// Git matches wildcards itself, and takes `:` to start a path or a special pathspec.
Result<> PresetCheck::checkRevision(const std::string& word, const CallPart& part) const {
  if (word.starts_with(':') || word.find_first_of("*?[\\") != std::string::npos) {
    return fail("`{}` may stand for any file", visibleLine(word));
  }
  if (const auto colon = word.find(':'); colon != std::string::npos) {
    const std::string path = word.substr(colon + 1);
    if (contains(path, ':') || isSecretFile(path) || path.starts_with('/') || contains(split(path, '/'), "..")) {
      return fail("`{}` may hold secrets, or be outside the workspace", visibleLine(word));
    }
  }
  return checkFile(word, part, Preset::readOnly);
}

Result<Preset> PresetCheck::tool(const CallPart& part) const {
  const Request& request = call_.request;
  if (isBookkeeping(request)) return ifEnabled(Preset::readOnly);
  const auto use = fileUseOf(request);
  if (!use) return fail("it is not one of the agent's own file tools, with arguments that are all known");
  auto preset = ifEnabled(use == FileUse::edit ? Preset::edits : Preset::readOnly);
  if (!preset) return preset;
  for (const std::string& path : request.paths) {
    if (!isLiteralPath(path)) return fail("`{}` holds `..`, `~`, an escape or a wildcard", visibleLine(path));
    if (const auto checked = checkFile(path, part, *preset); !checked) return fail(checked.error());
  }
  for (const Tree& tree : part.trees) {
    if (const auto checked = checkTree(tree.name, part, false); !checked) return fail(checked.error());
  }
  return preset;
}

Result<Preset> PresetCheck::command(const CallPart& part) const {
  if (movesWithinWorkspace(part, call_.workspace)) return ifEnabled(Preset::readOnly);
  const auto invocation = invocationOf(part.command->words);
  if (!invocation) return fail(invocation.error());
  const Program& program = *invocation->program;
  auto preset = ifEnabled(program.preset);
  if (!preset) return preset;
  const bool git = program.name.starts_with("git ");
  if (git && part.folders != std::vector{call_.workspace.root()}) {
    return fail("in another folder, git may find another repository, and run what its config names");
  }
  if (git && !gitIsTrusted_) return fail("a rule allows edits of .git/config, and git runs what that names");
  for (const std::string& file : invocation->files) {
    const auto checked = git ? checkRevision(file, part) : checkFile(file, part, *preset);
    if (!checked) return fail(checked.error());
    if (program.operands != Operands::plainFiles) continue;
    if (const auto plain = checkTree(file, part, true); !plain) return fail(plain.error());
  }
  for (const Tree& tree : part.trees) {
    if (!tree.showsUntracked) continue;
    if (const auto checked = checkTree(tree.name, part, false); !checked) return fail(checked.error());
  }
  return preset;
}

Result<Preset> PresetCheck::part(const CallPart& part) const {
  if (!part.command) return call_.type == CallType::unreadableCommand ? fail("it gives no command line") : tool(part);
  if (!isPlainShellCall(call_.request)) return fail("it is not the agent's own shell, or has further arguments");
  return command(part);
}

Result<Preset> PresetCheck::redirections(const CallPart& part) const {
  if (!isPlainShellCall(call_.request)) return fail("it is not the agent's own shell, or has further arguments");
  for (const auto& [files, use] :
       {std::pair(&part.command->reads, Preset::readOnly), std::pair(&part.command->writes, Preset::edits)}) {
    for (const std::string& file : *files) {
      const auto checked = ifEnabled(use).and_then([&](Preset preset) { return checkFile(file, part, preset); });
      if (!checked) return fail("it redirects a file, and {}", checked.error().message);
    }
  }
  return part.command->writes.empty() ? Preset::readOnly : Preset::edits;
}

bool movesWithinWorkspace(const CallPart& part, const Workspace& workspace) {
  const auto operand = part.command ? cdOperand(*part.command) : std::nullopt;
  return operand && !part.folders.empty() && std::ranges::all_of(part.folders, [&](const std::string& folder) {
           // The shell goes by the path's text, and then through its links.
           const std::string written = resolvePath(*operand, folder);
           const auto target = workspace.relative(written) ? workspace.target(".", written) : std::nullopt;
           const auto inside = target ? workspace.relative(*target) : std::nullopt;
           // Some agents' shells stay there, and their next call would be judged as if from the top.
           return inside && !isSecretFile(*inside) && !contains(split(*inside, '/'), ".git");
         });
}

}  // namespace turnpike::sessions

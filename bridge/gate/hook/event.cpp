#include "bridge/gate/hook/event.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "agents/common/edit_in_file.hpp"
#include "base/text/strings.hpp"
#include "bridge/gate/hook/patch.hpp"
#include "process/paths.hpp"
#include "sessions/policy/call_type.hpp"
#include "sessions/policy/presets/files.hpp"
#include "sessions/policy/workspace.hpp"

namespace turnpike::gate::hook {
namespace {

using sessions::names;

constexpr std::size_t kMaxFileReadBytes = std::size_t{4} << 20U;      // An edit of a larger file is shown by itself.
constexpr std::size_t kMaxDiffInFileBytes = std::size_t{200} << 10U;  // Likewise if its diff is larger than this.
constexpr std::size_t kShownPathBytes = 200;

std::string_view kindOf(std::string_view tool) {
  if (contains(names("Bash", "run_shell_command"), tool)) return "execute";
  if (contains(names("Edit", "MultiEdit", "Write", "NotebookEdit", "edit", "replace", "write_file"), tool))
    return "edit";
  if (contains(names("Read", "NotebookRead", "read_file", "read_many_files"), tool)) return "read";
  if (contains(names("Glob", "Grep", "LS", "glob", "grep_search", "search_file_content", "list_directory"), tool)) {
    return "search";
  }
  return contains(names("WebFetch", "WebSearch", "web_fetch", "web_search", "google_web_search"), tool) ? "fetch"
                                                                                                        : "other";
}

/// Codex gives a patch as a command, whether it is for its own tool or for the shell.
void showAsPatch(Call& call, const std::string& folder) {
  const std::string command = stringAt(call.input, "command");
  std::optional<std::string_view> text = call.tool == "Bash" ? patchInCommand(command) : std::nullopt;
  if (call.tool == "apply_patch") text = command;
  if (!text || text->empty() || call.input.contains("diff")) return;
  Patch patch = readPatch(*text, folder);
  call.tool = "apply_patch";
  call.kind = "edit";
  call.input.erase("command");
  call.input["diff"] = std::move(patch.diff);
  call.paths = std::move(patch.paths);
}

/// One diff reads better than a list of edits, and says as much unless an edit has further options.
void showEditsAsDiff(Call& call) {
  const std::string path = stringAt(call.input, "file_path");
  std::string diff;
  for (const Json& edit : arrayAt(call.input, "edits")) {
    const std::size_t known = member(edit, "replace_all") == false ? 3 : 2;
    if (!member(edit, "old_string").is_string() || !member(edit, "new_string").is_string() || edit.size() != known)
      return;
    diff += agents::unifiedDiff({path, stringAt(edit, "old_string"), stringAt(edit, "new_string")});
  }
  if (diff.empty() || call.input.contains("diff")) return;
  call.input.erase("edits");
  call.input["diff"] = std::move(diff);
}

/// Makes the call say that it starts from `folder`, which is not the project's.
void startFrom(Call& call, const std::string& folder) {
  if (call.kind == "execute" || call.input.contains("command")) call.input.emplace("cwd", folder);
  if (!contains(names("read", "edit", "search"), call.kind)) return;
  for (const char* key : {"file_path", "notebook_path", "path"}) {
    const std::string path = stringAt(call.input, key);
    if (!path.empty() && !path.starts_with('/') && !path.starts_with('~')) call.input[key] = folder + "/" + path;
  }
  if (call.kind == "search" && stringAt(call.input, "path").empty()) call.input["path"] = folder;
}

/// Gemini CLI shows its hook a path as the model wrote it. It then decodes it, may drop a leading `@`, and searches the
/// project for a file to edit that is not where the path says.
Result<> checkGeminiPaths(const Call& call) {
  if (!contains(names("read", "edit", "search"), call.kind)) return {};
  const bool searches = call.tool == "replace" && !stringAt(call.input, "old_string").empty();
  for (const std::string& path : requestOf(call).paths) {
    const bool missing = searches && !path.starts_with('/') && !process::resolve(process::Path(call.cwd) / path).exists;
    if (missing || path.starts_with('@') || contains(path, '\0') || sessions::hasPercentEscape(path)) {
      return fail("Gemini CLI might open another file than `{}`; give the full path, with no escapes",
                  shorten(path, kShownPathBytes));
    }
  }
  return {};
}

bool isSameFolder(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return one == other || std::filesystem::equivalent(one, other, ignored);
}

}  // namespace

Result<Event> readEvent(const Agent& agent, std::string_view text, const std::string& project) {
  const auto json = parseJson(text);
  if (!json) return fail("its input is {}", json.error().message);
  if (json->contains("hook_event_name") && stringAt(*json, "hook_event_name") != agent.event) {
    return fail("it is for the event {} of {}; install it with turnpike hook --install", agent.event, agent.title);
  }
  const std::string cwd = sessions::resolvePath(stringAt(*json, "cwd"), "");
  Call call{.tool = stringAt(*json, "tool_name"), .input = member(*json, "tool_input"), .cwd = cwd};
  if (call.tool.empty() || !call.input.is_object() || !cwd.starts_with('/') || stringAt(*json, "session_id").empty()) {
    return fail("its input needs a session_id, a cwd, a tool_name and a tool_input, as {} sends them", agent.title);
  }
  // Gemini CLI joins these two with a single `_`, which either may hold.
  if (const Json& mcp = member(*json, "mcp_context"); mcp.is_object()) {
    call.tool = mcpToolName(stringAt(mcp, "server_name"), stringAt(mcp, "tool_name"));
  }
  call.kind = kindOf(call.tool);
  if (const auto plain = agent.name == "gemini" ? checkGeminiPaths(call) : Result<>(); !plain)
    return fail(plain.error());

  const bool moved = project.starts_with('/') && !isSameFolder(project, cwd);
  if (agent.name == "codex") showAsPatch(call, moved ? cwd : "");
  if (moved) {
    call.cwd = sessions::resolvePath(project, "");
    startFrom(call, cwd);
  }
  if (call.tool == "MultiEdit") showEditsAsDiff(call);
  return Event{stringAt(*json, "session_id"), std::move(call)};
}

void addDiffInFile(Call& call) {
  const auto edit = call.kind == "edit" ? agents::fragmentEditOf(requestOf(call)) : std::nullopt;
  if (!edit) return;
  const process::Path root = process::resolve(call.cwd).real;
  const process::Path file = process::resolve(process::Path(call.cwd) / edit->change.path).real;
  if (file.empty() || !process::isWithin(file, root) ||
      sessions::isSecretFile(file.lexically_relative(root).string())) {
    return;
  }
  const std::string text = process::readStart(file, kMaxFileReadBytes);
  if (text.empty() || text.size() == kMaxFileReadBytes) return;
  const auto diff = agents::diffInFile(*edit, text);
  if (diff && diff->size() <= kMaxDiffInFileBytes) call.diff = *diff;
}

}  // namespace turnpike::gate::hook

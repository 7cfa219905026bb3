#include "bridge/gate/hook/install.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <optional>
#include <ranges>
#include <system_error>

#include "base/json.hpp"
#include "base/text/shell.hpp"
#include "base/text/strings.hpp"
#include "bridge/gate/hook/run.hpp"
#include "bridge/gate/hook/settings_text.hpp"
#include "config/text_file.hpp"
#include "process/paths.hpp"

namespace turnpike::gate::hook {
namespace {

namespace fs = std::filesystem;
using Settings = nlohmann::ordered_json;

constexpr Duration kTimeoutMargin = 2 * kExitMargin;

/// Agents let a call through if its hook is missing or crashes, and some run hooks in the user's own shell. This also
/// marks the hook as ours.
constexpr std::string_view kWrapper =
    R"(/bin/sh -c '"$@" || { [ $? = 2 ] || echo "Turnpike did not approve this call. Its hook failed." >&2; )"
    R"(exit 2; }' turnpike-hook)";

Settings groupFor(const Agent& agent, const std::vector<std::string>& command, Duration wait) {
  std::string line(kWrapper);
  for (const std::string& word : command) line += " " + shellWord(word);
  const auto timeout = std::chrono::ceil<std::chrono::seconds>(wait + kTimeoutMargin);
  Settings hook = Settings::object();
  hook["type"] = "command";
  hook["command"] = line;
  hook["timeout"] = agent.unit == TimeoutUnit::seconds ? timeout.count() : Duration(timeout).count();
  if (agent.blocksOnFailure) hook["onFailure"] = "block";
  Settings group = Settings::object();
  group["hooks"].push_back(std::move(hook));
  return group;
}

/// From the end, so that the offsets of the rest hold. A group that had only our hooks goes with them.
void removeOurs(SettingsText& file, std::size_t list) {
  const auto isOurs = [&](const SettingsText::Item& hook) {
    return stringAt(file.valueOf(hook), "command").starts_with(kWrapper);
  };
  const auto groups = file.itemsOf(list);
  for (const SettingsText::Item& group : std::views::reverse(groups)) {
    const auto found = member(file.valueOf(group), "hooks").is_array() ? file.find(group.value, "hooks") : std::nullopt;
    if (!found) continue;
    const auto hooks = file.itemsOf(found->value);
    if (!hooks.empty() && std::ranges::all_of(hooks, isOurs)) {
      file.erase(group);
      continue;
    }
    for (const SettingsText::Item& hook : std::views::reverse(hooks)) {
      if (isOurs(hook)) file.erase(hook);
    }
  }
}

std::string indented(const Settings& json) { return json.dump(2, ' ', false, Settings::error_handler_t::replace); }

/// A link stays a link, and the file keeps its owner and mode, since it may hold keys.
Result<> replaceFile(const fs::path& named, const std::string& text) {
  std::error_code error;
  const fs::path file = process::resolve(fs::absolute(named)).real;
  fs::create_directories(file.parent_path(), error);
  if (error) return fail(Error{error.message()});
  const fs::path draft = fmt::format("{}.{}.new", file.string(), ::getpid());
  std::ofstream out(draft, std::ios::binary);
  std::error_code ignored;
  if (struct stat old{}; ::stat(file.c_str(), &old) == 0) {
    const bool alike = ::chown(draft.c_str(), old.st_uid, old.st_gid) == 0 || ::geteuid() != 0;
    if (!alike || ::chmod(draft.c_str(), old.st_mode) != 0) error.assign(errno, std::generic_category());
  }
  if (!error) out << text;
  out.close();
  if (out && !error) fs::rename(draft, file, error);
  if (out && !error) return {};
  fs::remove(draft, ignored);
  return fail(Error{error ? error.message() : "check that its folder is yours, and that the disk has room"});
}

}  // namespace

fs::path settingsFile(const Agent& agent, bool forUser) {
  if (!forUser) return fs::current_path() / agent.folder / agent.file;
  process::Environment env = process::currentEnvironment();
  const std::string moved = env[std::string(agent.folderVariable)];
  const std::string home = env[std::string(agent.homeVariable)];
  return (moved.empty() ? fs::path(home.empty() ? env["HOME"] : home) / agent.folder : fs::path(moved)) / agent.file;
}

Result<std::string> withHook(std::string_view settings, const Agent& agent, const std::vector<std::string>& command,
                             Duration wait) {
  SettingsText file(settings);
  const std::string group = indented(groupFor(agent, command, wait));
  const Json known = file.json();
  const Json& hooks = member(known, "hooks");
  const Json& groups = member(hooks, agent.event);
  if (!known.is_object() || !(hooks.is_null() || hooks.is_object()) || !(groups.is_null() || groups.is_array())) {
    return fail("it is not JSON settings with a list in hooks.{}. Add this to that list yourself:\n{}", agent.event,
                group);
  }
  if (file.hasComments() && !agent.takesComments) {
    return fail("it has comments, with which {} may skip the whole file. Remove them, and try again", agent.title);
  }
  const std::size_t list = file.ensure(file.ensure(file.root(), "hooks", "{}"), agent.event, "[]");
  removeOurs(file, list);
  file.append(list, group);
  return file.text();
}

Result<std::string> install(const fs::path& file, const Agent& agent, const std::vector<std::string>& command,
                            Duration wait) {
  const auto unchanged = [&](std::string_view why) { return fail("{} was not changed: {}", file.string(), why); };
  std::error_code ignored;
  const auto old = fs::exists(file, ignored) ? config::readBytes(file, config::kMaxConfigBytes) : std::string();
  if (!old) return unchanged(old.error().what);
  if (old->size() > config::kMaxConfigBytes) return unchanged("it is over 1 MiB");
  const auto text = withHook(*old, agent, command, wait);
  if (const auto written = text.and_then([&](const std::string& all) { return replaceFile(file, all); }); !written) {
    return unchanged(written.error().message);
  }

  std::string words = fmt::format("Wrote the hook to {}. It waits up to {} for a decision.\n{}\n", file.string(),
                                  formatDuration(wait), agent.trust);
  if (wait == agent.longestWait) {
    words += fmt::format("The hook cannot wait longer, since {} would give up on it and run the call.\n", agent.title);
  }
  const Json settings = SettingsText(*text).json();
  if (flagAt(settings, "disableAllHooks") || member(member(settings, "hooksConfig"), "enabled") == false) {
    words += "That file turns all hooks off, so turn them on again.\n";
  }
  words += fmt::format("Start {} with TURNPIKE_TOKEN set to a token that has only the scope ask.\n", agent.title);
  if (!agent.blocksOnFailure) words += fmt::format("{} lets a call run if its hook's shell is killed.\n", agent.title);
  return words;
}

}  // namespace turnpike::gate::hook

#include "bridge/service/warnings.hpp"

#include <sys/stat.h>

#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "base/masking/masker.hpp"
#include "base/text/invisible.hpp"
#include "base/text/regex.hpp"
#include "base/text/strings.hpp"
#include "bridge/service/adapters.hpp"
#include "bridge/service/people_settings.hpp"
#include "net/http/proxy.hpp"
#include "net/tls/context.hpp"
#include "process/bubblewrap.hpp"
#include "sessions/policy/approvers.hpp"
#include "sessions/policy/globs.hpp"
#include "sessions/policy/rule_checks.hpp"
#include "sessions/policy/shell/programs.hpp"

namespace turnpike::service {
namespace {

/// What one account may do with a file or folder, by its owner and mode.
struct Rights {
  bool owns = false;
  bool read = false;
  bool write = false;
  bool enter = false;
  bool sticky = false;
};

/// None if it does not exist, or we cannot see it.
std::optional<Rights> rightsOf(const process::Account& account, const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  // An owner can change the mode.
  if (status.st_uid == account.uid) return Rights{.owns = true, .read = true, .write = true, .enter = true};
  const mode_t mode = contains(account.groups, status.st_gid) ? status.st_mode >> 3U : status.st_mode;
  return Rights{.read = (mode & S_IROTH) != 0,
                .write = (mode & S_IWOTH) != 0,
                .enter = (mode & S_IXOTH) != 0,
                .sticky = (status.st_mode & S_ISVTX) != 0};
}

/// How `account` could get at the file, and the fix. One that is yet to be made will be for its owner alone.
std::optional<std::string> wayTo(const std::filesystem::path& file, const process::Account& account) {
  std::filesystem::path path = file.root_path();
  std::optional<Rights> rights = rightsOf(account, path);
  for (const auto& name : file.relative_path()) {
    if (!rights || !rights->enter) return std::nullopt;
    const auto inner = rightsOf(account, path / name);
    if (rights->write && (!rights->sticky || !inner)) {
      return fmt::format("replace {}, since it can write to {}; keep it in a folder that only the bridge can write to",
                         file.string(), path.string());
    }
    path /= name;
    rights = inner;
  }
  if (!rights || (!rights->read && !rights->write)) return std::nullopt;
  return fmt::format("{} {}; {}", rights->read ? "read" : "change", file.string(),
                     rights->owns ? "give it to the bridge's account, and chmod 600 it" : "chmod 600 it");
}

/// A link can be replaced where it is, and its target where that is.
std::optional<std::string> wayThroughLinks(const std::filesystem::path& file, const process::Account& account) {
  std::error_code ignored;
  const auto asNamed = std::filesystem::absolute(file, ignored).lexically_normal();
  auto way = wayTo(std::filesystem::weakly_canonical(asNamed, ignored), account);
  if (way || !std::filesystem::is_symlink(asNamed, ignored)) return way;
  const auto folder = std::filesystem::weakly_canonical(asNamed.parent_path(), ignored);
  const auto rights = rightsOf(account, folder);
  return rights && rights->write && !rights->sticky ? wayTo(folder / asNamed.filename(), account) : std::nullopt;
}

/// Each completes "the agent …".
std::vector<std::string> exposures(const AgentSettings& agent, const Settings& settings,
                                   const std::filesystem::path& config, uid_t ours) {
  const std::string& user = *agent.user;
  constexpr std::string_view kEverything =
      "so it could read the store, the config and the token, and approve its own requests; "
      "turn its sandbox on, or set its user to an account of its own";
  if (user.empty() && agent.sandboxed) return {};
  if (user.empty()) return {fmt::format("runs under the bridge's account, {}", kEverything)};
  const auto account = process::findAccount(user);
  if (!account) return {fmt::format("cannot start, as {}; create it, or correct its user", account.error().message)};
  if (agent.sandboxed && process::trySandbox(user)) return {};
  if (account->uid == 0) return {fmt::format("runs as root, {}", kEverything)};
  if (account->uid == ours) return {fmt::format("runs under the same account as this process, {}", kEverything)};

  std::vector<std::pair<std::string_view, std::filesystem::path>> files;
  if (const auto* sqlite = std::get_if<sessions::SqliteLocation>(&settings.store))
    files.emplace_back("store", sqlite->file);
  files.emplace_back("config", config);
  if (settings.adminToken.empty()) files.emplace_back("token", settings.tokenFile);
  for (const auto& file : settings.secretFiles) files.emplace_back("file of a secret", file);
  for (const auto& key : std::set{settings.webhooksTls.key, settings.adminTls.key}) {
    if (!key.empty()) files.emplace_back("TLS key", key);
  }
  std::vector<std::string> found;
  for (const auto& [what, file] : files) {
    const auto way = wayThroughLinks(file, *account);
    if (way) found.push_back(fmt::format("can reach the {}: {} could {}", what, account->name, *way));
  }
  return found;
}

/// Each `api:NAME` that the policy lists and no token has.
std::set<std::string> unknownTokens(const Settings& settings) {
  std::set<std::string> names;
  for (const auto& [channelName, channel] : settings.channels) {
    names.insert(channel.config.allow.begin(), channel.config.allow.end());
    for (const auto& [agentName, agent] : settings.agents) {
      const auto approvers = sessions::allApprovers({channel.config, agent.config});
      names.insert(approvers.begin(), approvers.end());
    }
  }
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("api:") || name == "api:admin"; });
  for (const api::Token& token : settings.tokens) names.erase("api:" + token.name);
  return names;
}

/// The first rule that matches decides, which surprises those used to a denial always winning.
void findShadowedRules(const Settings& settings, std::vector<std::string>& found) {
  for (const auto& [name, channel] : settings.channels) {
    std::vector<sessions::Rule> rules = settings.agents.at(channel.agent).config.rules;
    const std::size_t ofAgent = rules.size();
    rules.insert(rules.end(), channel.config.rules.begin(), channel.config.rules.end());
    const auto label = [&](std::size_t at) { return rules[at].name.empty() ? std::to_string(at + 1) : rules[at].name; };
    for (std::size_t later = 0; later < rules.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        const bool allows = rules[earlier].then == sessions::Then::allow;
        const bool inTwoLists = earlier < ofAgent && later >= ofAgent;
        if (!shadows(rules[earlier], rules[later], channel.config.approvals)) continue;
        if (inTwoLists && !allows && givesWay(rules[earlier], rules[later], channel.config.approvals)) continue;
        found.push_back(
            fmt::format("in channel {}, rule {} {} calls that rule {} is meant to guard; put the guard first{}", name,
                        label(earlier), allows ? "allows" : "asks about", label(later),
                        inTwoLists ? ", among the agent's rules" : ""));
        break;
      }
    }
  }
}

/// What is probably wrong with a deny or ask rule. These could be meant literally, so they are not faults.
std::optional<std::string_view> doubtAbout(const sessions::Rule& rule) {
  const auto shows = [](const char* sign, const sessions::Patterns& patterns) {
    return std::ranges::any_of(patterns, [&](const auto& each) { return searchRegex(sign, each).value_or(false); });
  };
  if (rule.then == sessions::Then::allow) return std::nullopt;
  if (shows(R"((?i)^(Bash|Shell|Read|Edit|Write|WebFetch):)", rule.tool)) {
    return "has a colon in its tool, which stands only for itself; write the tool's name alone";
  }
  if (shows(R"(^(["'`])[^"'`]*["'`]$)", rule.command)) {
    return "matches only a command that is itself in quotes; remove them from its pattern";
  }
  if (shows(R"(^[^"']*(\w\.[*+]|\w\.?\*?\|\w|\[[\w^!-]+\]))", rule.command)) {
    return "looks like a regular expression, but only * and ? are special; list each choice";
  }
  return std::nullopt;
}

/// What an allow rule's commands let through, or fail to, against its author's likely intent.
std::optional<std::string> doubtAboutAllowing(const sessions::Rule& rule) {
  if (rule.then != sessions::Then::allow) return std::nullopt;
  for (const std::string& pattern : rule.command) {
    if (const auto why = sessions::whyNeverAllows(pattern)) {
      return fmt::format("can never allow \"{}\", which holds {}; quote that, or allow a script", visibleLine(pattern),
                         *why);
    }
  }
  for (const std::string& glob : sessions::commandGlobs(rule)) {
    if (const std::string how = sessions::shell::howItRunsOthers(glob); !how.empty()) {
      return fmt::format(
          "allows \"{}\", which can run other programs, as {}; narrow it, or leave reading to the preset read-only",
          visibleLine(glob), how);
    }
  }
  return std::nullopt;
}

void findDoubtfulPolicies(const Settings& settings, std::vector<std::string>& found) {
  for (const auto& [name, channel] : settings.channels) {
    const sessions::AgentConfig& agent = settings.agents.at(channel.agent).config;
    int number = 0;
    for (const auto* rules : {&agent.rules, &channel.config.rules}) {
      for (const sessions::Rule& rule : *rules) {
        ++number;
        if (const auto doubt = doubtAbout(rule))
          found.push_back(fmt::format("in channel {}, rule {} {}", name, number, *doubt));
        if (const auto doubt = doubtAboutAllowing(rule))
          found.push_back(fmt::format("in channel {}, rule {} {}", name, number, *doubt));
      }
    }
    const auto approvers = sessions::allApprovers({channel.config, agent});
    const auto looksLikeName =
        platforms().contains(channel.type) ? platforms().at(channel.type).looksLikeName : nullptr;
    for (const std::string& id : std::set(approvers.begin(), approvers.end())) {
      if (!looksLikeName || !looksLikeName(id)) continue;
      found.push_back(
          fmt::format("in channel {}, approver {} looks like a name; write the member's or group's id", name, id));
    }
  }
}

std::vector<std::string> unworkableSettings(const Settings& settings, const process::Environment& environment) {
  std::vector<std::string> found = net::Proxies(environment).faults();
  findShadowedRules(settings, found);
  findDoubtfulPolicies(settings, found);
  for (std::string& text : untiedIdentityWarnings(settings)) found.push_back(std::move(text));
  for (const std::string& name : unknownTokens(settings)) {
    found.push_back(fmt::format("{} can never act, as no token has that name; add it under admin.tokens, or remove it",
                                visibleLine(Masker(settings.secrets).mask(name))));
  }
  return found;
}

}  // namespace

ConfigWarnings accountWarnings(const Settings& settings, const std::filesystem::path& config,
                               const process::Privileges& us) {
  ConfigWarnings found;
  for (const auto& [name, agent] : settings.agents) {
    if (!agent.user) continue;
    for (const auto& what : exposures(agent, settings, config, us.uid)) {
      found.warnings.push_back({.agent = name, .text = what});
    }
    if (agent.user->empty()) continue;
    const std::string needs = fmt::format("agents.{}.user needs {}", name, process::kSwitchingPrivileges);
    if (us.lacks.empty()) {
      found.notes.push_back(needs + ", which this process has");
    } else {
      found.warnings.push_back(
          {.text = fmt::format(
               "{}, and this process lacks {}; give them to the service as ambient capabilities, or run it as root",
               needs, join(us.lacks, ", "))});
    }
  }
  return found;
}

ConfigWarnings configWarnings(const Settings& settings, const std::filesystem::path& config,
                              const process::Privileges& us, const process::Environment& environment) {
  ConfigWarnings found = accountWarnings(settings, config, us);
  for (const std::string& text : unworkableSettings(settings, environment)) found.warnings.push_back({.text = text});
  return found;
}

std::vector<Warning> sandboxWarnings(const std::map<std::string, AgentSettings>& agents) {
  std::vector<Warning> found;
  for (const auto& [name, agent] : agents) {
    if (!agent.sandboxed) continue;
    const auto account = process::findAccount(*agent.user);
    const bool switches = account && process::ownPrivileges().lacks.empty();
    const auto possible = process::trySandbox(switches ? *agent.user : "");
    if (possible) continue;
    const std::string& why = possible.error().message;
    found.push_back({name, account && process::isolates(*account)
                               ? "will have no sandbox, so only its account confines it, as " + why
                               : fmt::format("will be refused, as {}; {}", why, process::kWithoutSandbox)});
  }
  return found;
}

std::vector<std::string> certificateFaults(const Settings& settings) {
  std::vector<std::string> faults;
  for (const net::TlsFiles& files : {settings.webhooksTls, settings.adminTls}) {
    if (const auto usable = net::makeServerContext(files); !usable) faults.push_back(usable.error().message);
  }
  return faults;
}

}  // namespace turnpike::service

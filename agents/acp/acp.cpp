#include "agents/acp/acp.hpp"

#include <filesystem>
#include <system_error>

#include "agents/acp/sandbox_settings.hpp"
#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "config/variables.hpp"
#include "process/paths.hpp"

namespace turnpike::agents::acp {
namespace {

struct AcpKeys : config::Keys {
  const Settings defaults{.env = {}};

  List command{this, "command", required(), "The program and its arguments, as a list. No shell is used."};
  Path cwd{this, "cwd", described("this file's folder if it is a git repository, else `workspace` in it"),
           "The folder that the agent works in."};
  Mapping sandbox{this,
                  "sandbox",
                  described("on"),
                  "What the agent's [sandbox](security.md#the-sandbox) opens besides the defaults, or `off` for none.",
                  {.choices = {"off"}, .keys = &kSandboxKeys}};
  WorkspaceKeys workspace{this};
  Text mode{this, "mode", described("the one that asks"),
            "The agent's [permission mode](agents.md#making-the-agent-ask)."};
  Flag trustRepository{this, "trust_repository", false,
                       "Whether it loads a [repository's own settings](agents.md#a-repositorys-own-settings), whose "
                       "hooks, plugins and MCP servers run code with no call."};
  Text authMethod{this, "auth_method", none(),
                  "The way to [log in](agents.md#logging-in), for an agent that needs ACP's `authenticate`."};
  Pairs env{this, "env", none(), "Variables to add to those that the agent [inherits](#secrets)."};
  Text user{this, "user", described("Turnpike's own"),
            "The [account](security.md#keeping-an-agent-from-approving-itself) to run it under, by name or number."};
  Text model{this, "model", described("the agent's own choice"),
             "The id or name of one of its [models](models-and-tools.md#choosing-a-model)."};
  Text instructions{
      this, "instructions", none(),
      "[Standing instructions](models-and-tools.md#giving-instructions) for every session, such as `${file:team.md}`."};
  NamedMappings mcpServers{
      this,
      "mcp_servers",
      none(),
      "[MCP servers](models-and-tools.md#adding-mcp-servers) for every session, each under a name.",
      {.keys = &mcpServerKeys()}};
  Period idleAfter{this, "idle_after", defaults.idleAfter,
                   "A process is stopped when it has had no open turn for this long. `never` keeps it."};
  Integer maxProcesses{
      this, "max_processes", defaults.maxProcesses, "How many processes may run at once.", {.range = {1, 10'000}}};
  Integer sessionsPerProcess{
      this,
      "sessions_per_process",
      defaults.sessionsPerProcess,
      "How many sessions may share a process. Sharing saves memory, but a crash then interrupts them all.",
      {.range = {1, 100'000}}};
  Integer spares{this,
                 "spares",
                 defaults.spares,
                 "How many processes to [keep ready](agents.md#spares) for new sessions, once the agent has been used.",
                 {.range = {0, 100}}};
};
const AcpKeys kKeys;

constexpr const char* kDefaultFolder = "workspace";

std::vector<std::string> readCommand(const config::Section& section) {
  auto command = section.get(kKeys.command);
  if (command.size() != 1 || command.front().find_first_of(" \t") == std::string::npos) return command;
  // The path of a program may hold a space.
  std::error_code ignored;
  if (!std::filesystem::exists(std::filesystem::path(readFolder(section)) / command.front(), ignored)) {
    section.fault(kKeys.command, "is run without a shell, so give each word as an item of a list, like [qwen, --acp]");
  }
  return command;
}

/// Our own environment, less what the agent must not have, and then its `env`.
process::Environment readEnvironment(const config::Section& section, const std::string& user) {
  process::Environment env = process::currentEnvironment();
  for (const std::string& variable : section.variablesUsedElsewhere()) env.erase(variable);
  // With the API's token or the store's password, an agent could approve its own requests.
  for (const char* variable : {"TURNPIKE_TOKEN", "PGPASSWORD"}) env.erase(variable);
  // These lead to the service's secrets, and let a process speak to systemd in its name.
  for (const char* variable : {"CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET"}) env.erase(variable);
  if (!user.empty()) {
    for (const char* variable : {"HOME", "USER", "LOGNAME"}) env.erase(variable);
  }
  for (auto& [variable, value] : section.get(kKeys.env)) {
    if (config::suggestsSecret(variable)) section.keepSecret(trim(value));
    env[variable] = std::move(value);
  }
  return env;
}

void prepareForMcpServers(Settings& settings) {
  for (const McpServer& server : settings.mcpServers) {
    if (settings.sandbox && !server.command.empty()) settings.sandbox->commands.push_back(server.command);
    // Qwen Code would otherwise connect in the background, and run its first turns without their tools.
    settings.env.try_emplace("QWEN_CODE_LEGACY_MCP_BLOCKING", "1");
  }
}

Settings readAcpSettings(std::string name, const config::Section& section) {
  Settings settings{.name = std::move(name), .command = readCommand(section), .cwd = readFolder(section)};
  settings.user = readUser(section);
  settings.workspace = readWorkspace(section, kKeys.workspace, settings.cwd);
  settings.mode = section.get(kKeys.mode);
  settings.model = section.get(kKeys.model);
  settings.instructions = section.get(kKeys.instructions);
  settings.mcpServers = readMcpServers(section.named(kKeys.mcpServers));
  settings.trustsRepository = section.get(kKeys.trustRepository);
  settings.authMethod = section.get(kKeys.authMethod);
  settings.idleAfter = section.get(kKeys.idleAfter);
  settings.maxProcesses = static_cast<std::size_t>(section.get(kKeys.maxProcesses));
  settings.sessionsPerProcess = static_cast<std::size_t>(section.get(kKeys.sessionsPerProcess));
  settings.spares = static_cast<std::size_t>(section.get(kKeys.spares));
  settings.env = readEnvironment(section, settings.user);
  settings.sandbox = readSandbox(section, kKeys.sandbox);
  addOwnState(settings);
  prepareForMcpServers(settings);
  return settings;
}

}  // namespace

const config::Keys& keys() { return kKeys; }

std::string readUser(const config::Section& section) { return section.get(kKeys.user); }

std::string readFolder(const config::Section& section) {
  if (section.has(kKeys.cwd)) return section.get(kKeys.cwd);
  const auto folder = (section.folder() / "").lexically_normal().parent_path();
  return process::isRepository(folder) ? folder : folder / kDefaultFolder;
}

AgentFactory read(std::string name, const config::Section& section) {
  const Settings settings = readAcpSettings(std::move(name), section);
  const bool makesFolder = !section.has(kKeys.cwd);
  return [settings, makesFolder, make = factory(settings)](Executor& executor, net::Network& network) {
    if (std::error_code ignored; makesFolder) std::filesystem::create_directory(settings.cwd, ignored);
    return checkProgram(settings).and_then([&] { return make(executor, network); });
  };
}

process::Options readLaunch(std::string name, const config::Section& section) {
  const Settings settings = readAcpSettings(std::move(name), section);
  process::Options options = launchOptions(settings, settings.cwd);
  if (options.sandbox && settings.workspace.kind != WorkspaceSettings::Kind::shared &&
      process::isRepository(settings.cwd)) {
    // Its sessions have checkouts in place of that folder.
    options.sandbox->write.pop_back();
    options.sandbox->hidden.push_back(settings.cwd);
  }
  return options;
}

Result<> checkWorkspace(const config::Section& section) {
  const std::string folder = readFolder(section);
  return checkRepositories(readWorkspace(section, kKeys.workspace, folder), folder);
}

void checkFolders(const config::Section& section, const std::vector<std::string>& bridgesFiles) {
  const auto sandbox = readSandbox(section, kKeys.sandbox);
  if (!sandbox) return;
  const std::string folder = readFolder(section);
  const bool worksThere = !process::isRepository(folder) || section.text(kKeys.workspace.workspace) == "shared";
  if (const auto file = firstWithin(folder, bridgesFiles); file && worksThere) {
    section.fault(kKeys.cwd, fmt::format("holds {}, which the agent must not reach; move that out of {}, or give the "
                                         "agent another folder",
                                         visibleLine(*file), visibleLine(folder)));
  }
  for (const std::string& path : sandbox->write) {
    const auto file = firstWithin(path, bridgesFiles);
    if (!file) continue;
    section.fault(kKeys.sandbox, fmt::format("lets the agent write to {}, which holds {}; move that file, or open less",
                                             visibleLine(path), visibleLine(*file)));
  }
}

process::Options launchOptions(const Settings& settings, const std::string& folder) {
  process::Options options{.name = settings.name,
                           .command = settings.command,
                           .cwd = folder,
                           .env = settings.env,
                           .user = settings.user,
                           .sandbox = settings.sandbox};
  if (options.sandbox) options.sandbox->write.push_back(folder);
  return options;
}

Result<> checkProgram(const Settings& settings) {
  std::error_code ignored;
  if (const auto folder = std::filesystem::status(settings.cwd, ignored);
      status_known(folder) && !is_directory(folder)) {
    return fail("there is no folder {}; create it, or correct cwd", visibleLine(settings.cwd));
  }
  if (auto found = checkRepositories(settings.workspace, settings.cwd); !found) return found;
  if (settings.command.empty()) return {};
  const std::string name = visibleLine(settings.command.front());
  const process::ProgramStatus status = process::findProgram(
      {.command = settings.command, .cwd = settings.cwd, .env = settings.env, .user = settings.user});
  if (status == process::ProgramStatus::runnable) return {};
  if (status == process::ProgramStatus::notExecutable) {
    return fail("{} is not an executable file; check its permissions, or correct command", name);
  }
  if (contains(name, '/')) return fail("the program {} was not found; install it, or correct command", name);
  return fail("the program {} was not found on PATH; install it, or give its full path in command", name);
}

}  // namespace turnpike::agents::acp

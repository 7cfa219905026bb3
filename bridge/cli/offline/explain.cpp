#include "bridge/cli/offline/explain.hpp"

#include <filesystem>
#include <map>
#include <utility>
#include <vector>

#include "agents/common/requests.hpp"
#include "base/json.hpp"
#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "bridge/cli/commands.hpp"
#include "bridge/cli/output.hpp"
#include "bridge/gate/disk.hpp"
#include "bridge/service/adapters.hpp"
#include "bridge/service/people_settings.hpp"
#include "bridge/service/policy_settings.hpp"
#include "process/account.hpp"
#include "process/paths.hpp"
#include "process/process.hpp"
#include "sessions/policy/decision.hpp"

namespace turnpike::cli {
namespace {

/// Where an agent works. All is empty unless the bridge starts it.
struct AgentPlace {
  std::string folder;
  std::string home;
  bool sandboxed = false;
  bool inCheckout = false;
};

AgentPlace placeOf(const config::Section& agent) {
  const auto protocol = service::protocols().find(agent.text(service::kAgentKeys.type));
  if (protocol == service::protocols().end() || !protocol->second.readFolder) return {};
  AgentPlace place{.folder = protocol->second.readFolder(agent), .sandboxed = agent.asSwitch("sandbox").value_or(true)};
  place.inCheckout = agent.text("workspace") != "shared" && process::repositoryOf(place.folder);
  const std::string user = protocol->second.readUser(agent);
  place.home = user.empty() ? process::currentEnvironment()["HOME"] : process::homeOf(user).value_or("");
  return place;
}

AgentPlace placeOfCaller() {
  return {.folder = std::filesystem::current_path(), .home = process::currentEnvironment()["HOME"]};
}

sessions::Request requestAt(const AgentPlace& place, const agents::Call& call, const sessions::EffectiveConfig& config,
                            bool readOnlyHint) {
  sessions::Request request = agents::requestFor(call);
  request.readOnlyHint = readOnlyHint;
  if (place.folder.empty()) return request;
  request.home = place.home;
  request.inCheckout = place.inCheckout;
  request.disk.state = sessions::DiskState::unknown;
  request.disk = gate::lookUpLocally(sessions::diskQueryFor(request, config, {}));
  return request;
}

/// The sections under one key. Only what is then read of them can be at fault, so no secret needs to be set.
struct Skimmed {
  explicit Skimmed(const config::NamedSections& named) {
    for (const auto& [name, section] : named) {
      section.skipRest();
      names.push_back(name);
      sections.emplace(name, section);
    }
  }

  std::vector<std::string> names;
  std::map<std::string, config::Section> sections;
};

/// Where neither tool nor kind is given, a command is taken to be executed and a path to be edited.
Result<agents::Call> callFrom(const ExplainOptions& options) {
  agents::Call call{.tool = options.tool, .kind = options.kind, .title = options.title, .locations = options.paths};
  call.input = options.input.empty() ? Json::object() : parseJson(options.input).value_or(Json());
  if (!call.input.is_object())
    return fail("--input must be a JSON object, such as {}", R"({"url": "https://example.org"})");
  if (!options.command.empty()) call.input["command"] = options.command;
  if (!call.tool.empty() || !call.kind.empty() || !options.input.empty()) return call;

  if (options.command.empty() && options.title.empty() && options.paths.empty()) {
    return fail("describe the call, with --tool, --kind, --command, --title, --input or --path");
  }
  call.kind = options.command.empty() && !options.paths.empty() ? "edit" : "execute";
  return call;
}

Result<std::string> explainIn(const config::Document& document, const ExplainOptions& options, agents::Call call) {
  const config::Section root = document.root();
  root.skipRest();
  const Skimmed channels(service::channelSections(root));
  const Skimmed agents(service::agentSections(root));
  if (const auto sound = document.faultless(); !sound) return fail(sound.error());

  const std::string name = options.channel.empty() && channels.names.size() == 1 ? channels.names[0] : options.channel;
  if (!channels.sections.contains(name)) return fail("--channel must be one of {}", join(channels.names, ", "));
  const config::Section& channel = channels.sections.at(name);
  const std::string usualAgent = channel.choice(service::kChannelKeys.agent, agents.names);
  const auto routes = service::readRoutes(channel, agents.names);
  const std::string agentName = routes.contains(options.room) ? routes.at(options.room) : usualAgent;
  channel.require(service::kChannelKeys.type);
  const auto platform = service::platforms().find(channel.text(service::kChannelKeys.type));
  if (const auto sound = document.faultless(); !sound) return fail(sound.error());

  const config::Section& agent = agents.sections.at(agentName);
  const AgentPlace place = options.outside ? placeOfCaller() : placeOf(agent);
  auto agentConfig = service::readAgentConfig(agent);
  if (options.outside) {
    agentConfig = {};
  } else {
    agentConfig.presets = service::readPresets(agent, !place.folder.empty(), place.sandboxed);
  }
  const auto config = service::readChannelConfig(
      {name, channel, platform == service::platforms().end() ? nullptr : platform->second.isGroup}, {agentConfig},
      service::readPeople(root));
  call.cwd = options.cwd.empty() ? place.folder : std::filesystem::absolute(options.cwd).lexically_normal().string();
  if (const auto sound = document.faultless(); !sound) return fail(sound.error());

  const sessions::Request request = requestAt(place, call, {config, agentConfig}, options.readOnlyHint);
  return fmt::format("Channel {}, {}{}\n{}\n{}", name, options.outside ? "from outside" : "agent " + agentName,
                     call.cwd.empty() ? "" : ", in " + visibleLine(call.cwd),
                     call.kind == options.kind ? "" : "Assuming --kind " + call.kind + ".\n",
                     explanationOf({config, agentConfig}, request));
}

}  // namespace

int explain(const std::filesystem::path& config, const ExplainOptions& options) {
  const auto call = callFrom(options);
  if (!call) return printError(call.error(), kExitBadInput);
  return exitStatusOf(
      explainIn(config::Document::load(config, process::currentEnvironment()), options, *call).and_then(emit));
}

}  // namespace turnpike::cli

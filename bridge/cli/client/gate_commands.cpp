#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text/strings.hpp"
#include "bridge/cli/commands.hpp"
#include "bridge/cli/output.hpp"
#include "bridge/gate/hook/install.hpp"
#include "bridge/gate/hook/run.hpp"
#include "bridge/gate/mcp/server.hpp"
#include "net/http/url.hpp"

// `turnpike mcp` and `turnpike hook`.
namespace turnpike::cli {
namespace {

/// With the grace for a last reply, this is under the 60 s of the least patient client.
constexpr Duration kDefaultMcpWait = 50s;
constexpr Duration kLongestGateWait = 24h;

/// If there is no client, each call fails and says why. That is how a model comes to hear of it.
class RemoteBridge final : public gate::Bridge {
 public:
  RemoteBridge(net::Network& network, Remote remote) : network_(network), remote_(std::move(remote)) {}

  Task<gate::BridgeReply> get(std::string path, Duration wait) override {
    if (!open()) co_return tl::unexpected(gate::BridgeError{client_.error().message});
    const net::Fields noQuery;
    co_return translated(co_await client_->get(std::move(path), noQuery, wait));
  }

  Task<gate::BridgeReply> post(std::string path, Json body) override {
    if (!open()) co_return tl::unexpected(gate::BridgeError{client_.error().message});
    co_return translated(co_await client_->post(std::move(path), std::move(body)));
  }

 private:
  /// The bridge may write its token file only after an MCP client has started us.
  bool open() {
    if (!client_) client_ = ApiClient::open(network_, remote_);
    return client_.has_value();
  }

  static gate::BridgeReply translated(ApiReply reply) {
    if (reply) return *std::move(reply);
    return tl::unexpected(gate::BridgeError{reply.error().message, reply.error().transient});
  }

  net::Network& network_;
  Remote remote_;
  Result<ApiClient> client_ = fail(Error());
};

Result<Duration> gateWait(const std::string& text, Duration fallback) {
  if (text.empty()) return fallback;
  auto wait = parseDuration(parseInteger(text) ? text + "s" : text);
  if (!wait) return fail("--wait {}", wait.error().message);
  if (*wait == 0ms || *wait > kLongestGateWait) return fail("--wait must be more than zero, and at most 24h");
  return wait;
}

Result<Duration> hookWait(const GateOptions& options, const gate::hook::Agent& agent) {
  const Duration usual = options.install ? gate::hook::kInstalledWait : agent.defaultWait;
  return gateWait(options.wait, usual).map([&](Duration asked) { return std::min(asked, agent.longestWait); });
}

gate::Caller callerOf(const GateOptions& options) {
  gate::Caller caller{.channel = options.channel, .to = options.to};
  if (options.presets != "none") caller.presets = {options.presets};
  return caller;
}

Result<> installHook(const Remote& remote, const GateOptions& options, const gate::hook::Agent& agent) {
  const auto wait = hookWait(options, agent);
  if (!wait) return fail(wait.error());
  if (remote.url && !net::parseUrl(*remote.url)) return fail("--url: {}", net::parseUrl(*remote.url).error().message);
  if (!remote.url && !std::filesystem::exists(remote.config)) {
    return fail("{} does not exist; give --url, or --config", remote.config.string());
  }
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"), "hook", options.agent};
  const auto add = [&](const char* flag, const std::string& value) { command.insert(command.end(), {flag, value}); };
  add(remote.url ? "--url" : "--config", remote.url.value_or(std::filesystem::absolute(remote.config)));
  add("--channel", options.channel);
  add("--to", options.to);
  add("--wait", formatDuration(*wait));
  if (options.presets != "none") add("--presets", options.presets);
  return gate::hook::install(gate::hook::settingsFile(agent, options.forUser), agent, command, *wait)
      .and_then([&](const std::string& words) {
        return emit(options.presets != "none"
                        ? words
                        : words + "Reads get cards too. --presets read-only lets them through.\n");
      });
}

}  // namespace

int mcpGate(const Remote& remote, const GateOptions& options) {
  const auto wait = gateWait(options.wait, kDefaultMcpWait);
  if (!wait) return printError(wait.error(), kExitBadInput);
  process::Environment env = process::currentEnvironment();
  env.erase("TURNPIKE_TOKEN");
  const auto runtime = net::makeRuntime();
  RemoteBridge bridge(*runtime, remote);
  return gate::mcp::serve(*runtime, bridge, {callerOf(options), options.name, options.command, std::move(env), *wait});
}

int hookGate(const Remote& remote, const GateOptions& options) {
  const gate::hook::Agent* agent = gate::hook::agentNamed(options.agent);
  if (agent == nullptr) return printError({"the agent must be claude, codex, gemini or qwen"}, kExitBadInput);
  if (options.presets != "none" && options.presets != "read-only") {
    return printError({"--presets must be read-only or none"}, kExitBadInput);
  }
  if (options.install) return exitStatusOf(installHook(remote, options, *agent));
  const auto wait = hookWait(options, *agent);
  if (!wait) return gate::hook::block(wait.error().message);
  gate::hook::failClosed(*wait);
  const auto runtime = net::makeRuntime();
  RemoteBridge bridge(*runtime, remote);
  return gate::hook::run(*runtime, bridge, *agent, callerOf(options), *wait);
}

}  // namespace turnpike::cli

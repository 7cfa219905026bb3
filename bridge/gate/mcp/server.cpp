#include "bridge/gate/mcp/server.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/crypto.hpp"
#include "base/log.hpp"
#include "bridge/gate/mcp/relay.hpp"
#include "process/pipes.hpp"

namespace turnpike::gate::mcp {
namespace {

constexpr std::size_t kMaxMessageBytes = std::size_t{64} << 20U;  // In either direction.
constexpr std::size_t kSessionKeyBytes = 16;
constexpr int kExitCannotStart = 127;      // As from a shell.
constexpr Duration kServerExitWait = 2s;   // After its last response and the end of its input, and after each signal.
constexpr Duration kLateRequestWait = 1s;  // Requests that cross with the server's end are told why too.
constexpr Duration kLastReportsWait = 2s;
constexpr Duration kReportCheckInterval = 5ms;

/// Blocks while the client is not reading, which holds the server back as a plain pipe would.
bool writeOutput(std::string_view data) {
  while (!data.empty()) {
    const auto count = ::write(STDOUT_FILENO, data.data(), data.size());
    if (count >= 0) {
      data.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

RelayOptions relayOptionsOf(const ServerOptions& options) {
  RelayOptions relay{.caller = options.caller,
                     .server = options.name,
                     .program = std::filesystem::path(options.command.front()).filename(),
                     .cwd = std::filesystem::current_path(),
                     .home = options.env.contains("HOME") ? options.env.at("HOME") : "",
                     .wait = options.wait};
  relay.caller.session = secureRandomHex(kSessionKeyBytes);
  relay.caller.scope = toText(options.command);
  relay.caller.reportsOutcome = true;
  return relay;
}

class StdioGate {
 public:
  StdioGate(net::Runtime& runtime, Bridge& bridge, const ServerOptions& options)
      : runtime_(runtime),
        changed_(runtime),
        input_(process::readStandardInput(runtime, kMaxMessageBytes)),
        server_(runtime.spawn({.name = "mcp server",
                               .command = options.command,
                               .cwd = std::filesystem::current_path(),
                               .env = options.env,
                               .maxLineBytes = kMaxMessageBytes,
                               .maxUnreadBytes = 2 * kMaxMessageBytes})),
        relay_(runtime, bridge, relayOptionsOf(options),
               {[this](const std::string& line) { toClient(line); },
                [this](const std::string& line) { return server_->write(line + "\n"); }}) {}

  void stop() {
    stopped_ = true;
    changed_.notify();
  }

  Task<> run() {
    reading_.spawn(readClient());
    relaying_.spawn(readServer());
    while (!inputEnded_ && !stopped_ && !serverEnd_) co_await changed_.wait(24h);
    const auto clientGone = [this] { return inputEnded_ || stopped_; };
    if (!clientGone()) {
      log::error("the MCP server {}", *serverEnd_);
      co_await changed_.until(clientGone, kLateRequestWait);
    }
    reading_.cancel();
    relay_.clientLeft();
    server_->closeInput();
    while (relay_.awaitsServer() && !stopped_) co_await changed_.wait(24h);
    co_await endServer();
    const Instant end = runtime_.steadyNow() + kLastReportsWait;
    while (relay_.busy() && runtime_.steadyNow() < end) co_await sleep(runtime_, kReportCheckInterval);
  }

  int exitStatus() const { return started_ ? server_->exitStatus().value_or(failed_ ? 1 : 0) : kExitCannotStart; }

 private:
  void toClient(const std::string& line) {
    if (!writeOutput(line + "\n")) stop();
  }

  Task<> endServer() {
    const auto gone = [this] { return serverEnd_.has_value(); };
    const auto goneOrStopped = [this] { return serverEnd_ || stopped_; };
    co_await changed_.until(goneOrStopped, kServerExitWait);
    server_->terminate();
    if (!co_await changed_.until(gone, kServerExitWait)) server_->kill();
    co_await changed_.until(gone, kServerExitWait);
  }

  Task<> readClient() {
    while (true) {
      const auto line = co_await input_->readLine();
      if (line && !*line) break;
      if (line) relay_.fromClient(**line);
      if (!line) toClient(toText(errorResponse(Json(), kInvalidRequest, "Turnpike: " + line.error().message)));
    }
    relay_.clientLeft();
    inputEnded_ = true;
    changed_.notify();
  }

  Task<> readServer() {
    const std::string how = co_await relayUntilEnd();
    failed_ = !server_->exitStatus() && !inputEnded_ && !stopped_;
    serverEnd_ = how;
    relay_.serverEnded(how);
    changed_.notify();
  }

  /// Gives how the server ended.
  Task<std::string> relayUntilEnd() {
    started_ = co_await server_->started();
    if (!started_) co_return "failed: " + started_.error().message;
    while (true) {
      const auto line = co_await server_->readLine();
      if (!line) {
        server_->kill();
        co_return "was ended, as " + line.error().message + ".";
      }
      if (!*line) break;
      relay_.fromServer(**line);
      changed_.notify();
    }
    co_return (co_await server_->exited()) + ".";
  }

  net::Runtime& runtime_;
  Signal changed_;
  Result<> started_;
  bool inputEnded_ = false;
  bool stopped_ = false;
  bool failed_ = false;
  std::optional<std::string> serverEnd_;
  std::unique_ptr<process::LineReader> input_;
  std::unique_ptr<process::Process> server_;
  Relay relay_;
  Scope reading_;
  Scope relaying_;
};

}  // namespace

int serve(net::Runtime& runtime, Bridge& bridge, const ServerOptions& options) {
  log::setLevel(log::Level::debug);  // The server's stderr is logged at that level.
  StdioGate gate(runtime, bridge, options);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) runtime.onSignal(signal, [&gate] { gate.stop(); });
  runtime.run(gate.run());
  return gate.exitStatus();
}

}  // namespace turnpike::gate::mcp

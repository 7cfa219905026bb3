#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/async/waiting.hpp"
#include "bridge/gate/mcp/messages.hpp"
#include "bridge/gate/mcp/outcomes.hpp"

namespace turnpike::gate::mcp {

struct RelayOptions {
  Caller caller;       // The client gives the agent's name.
  std::string server;  // Its name for the rules. If that is empty, the server's own, or else `program`.
  std::string program;
  std::string cwd;
  std::string home;
  Duration wait{};
};

/// Passes lines between an MCP client and its server, and holds each `tools/call` until the bridge grants it.
class Relay {
 public:
  /// Each takes a line without its ending. `toServer` is false if the server cannot take it.
  struct Pipes {
    std::function<void(const std::string&)> toClient;
    std::function<bool(const std::string&)> toServer;
  };

  Relay(Executor& executor, Bridge& bridge, RelayOptions options, Pipes pipes);

  void fromClient(std::string_view line);
  void fromServer(const std::string& line);

  /// No call is forwarded after this. Cards stay, since a repeat may come through another gate.
  void clientLeft();

  /// Fails every request, now and later. `how` follows "The MCP server".
  void serverEnded(const std::string& how);

  bool awaitsServer() const { return !open_.empty(); }

  /// Whether the bridge has yet to be told something.
  bool busy() const { return !holding_.empty() || outcomes_.reporting(); }

 private:
  /// A request that has had no response.
  struct Request {
    Json id;
    std::string method;
    std::string task;  // That it asks about.
    Json progressToken;
    bool stateless = false;
    bool wantsTask = false;
    bool own = false;  // The client did not send it.
    bool forwarded = false;
    bool dropped = false;    // It must never be forwarded.
    bool withdrawn = false;  // Nor can a repeat be, so its card is retired.
    std::shared_ptr<Hold> hold;
    std::string digest;
  };
  using RequestPtr = std::shared_ptr<Request>;

  void takeRequest(ClientMessage message);
  void takeCancel(const ClientMessage& message);
  void takeRefusedCancels(const Json& refused);
  void failRefusedResponse(const Json& refused);
  void takeResponse(const Request& request, const Json& response);
  void learnFrom(const Request& request, const Json& result);
  void askForName(const ClientMessage& call);
  void forward(const RequestPtr& request, const std::string& line);
  void failRequest(const RequestPtr& request, const std::string& why);
  void drop(const RequestPtr& request);
  Task<> holdCall(RequestPtr request, ClientMessage message);
  Task<> sendProgress(RequestPtr request);
  void relayProgress(Json notification, const std::string& line);

  Executor& executor_;
  Bridge& bridge_;
  RelayOptions options_;
  Pipes pipes_;
  std::map<std::string, RequestPtr> open_;   // By the JSON of its id.
  std::map<std::string, int> progressSent_;  // By the JSON of its token. The server's own progress goes on from there.
  std::set<std::string> readOnlyTools_;
  std::string handshake_;  // The latest open request whose response may name the server.
  bool askedForName_ = false;
  std::string serverEnd_;  // Empty while it runs.
  Signal changed_;
  Outcomes outcomes_;
  Scope holding_;
};

}  // namespace turnpike::gate::mcp

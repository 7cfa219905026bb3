#include "bridge/gate/mcp/relay.hpp"

#include <algorithm>
#include <utility>

#include "base/text/strings.hpp"

namespace turnpike::gate::mcp {
namespace {

constexpr std::size_t kMaxOpenRequests = 1024;      // A further one is refused.
constexpr std::size_t kMaxHeldCalls = 128;          // Likewise.
constexpr std::size_t kMaxReadOnlyTools = 10'000;   // Further hints are ignored, so those tools get cards.
constexpr std::size_t kMaxProgressTokens = 10'000;  // Past it, they are all forgotten.
constexpr Duration kProgressInterval = 2s;
constexpr std::string_view kCancelMethod = "notifications/cancelled";
constexpr std::string_view kDiscoverMethod = "server/discover";

std::string notRun(std::string_view why) { return fmt::format("Turnpike did not run this call. {}", why); }

std::string stillOpen(const std::string& code) {
  return fmt::format(
      "This call has not run: nobody has decided on request {} yet, and it is still open. Repeat the call with "
      "exactly the same arguments to go on waiting. Once it is approved, one such repeat will run.",
      code);
}

}  // namespace

Relay::Relay(Executor& executor, Bridge& bridge, RelayOptions options, Pipes pipes)
    : executor_(executor),
      bridge_(bridge),
      options_(std::move(options)),
      pipes_(std::move(pipes)),
      changed_(executor),
      outcomes_(executor) {}

void Relay::fromClient(std::string_view line) {
  if (trim(line).empty()) return;
  auto message = readClientLine(line);
  if (!message) {
    for (const Json& error : message.error()) pipes_.toClient(toText(error));
    const Json outline = readOutline(line);
    takeRefusedCancels(outline);
    failRefusedResponse(outline);
  } else if (!message->method().empty() && !message->id().is_null()) {
    takeRequest(*std::move(message));
  } else if (message->method() == kCancelMethod) {
    takeCancel(*message);
  } else {
    pipes_.toServer(message->line);
  }
}

void Relay::takeRequest(ClientMessage message) {
  const auto request = std::make_shared<Request>(Request{.id = message.id(),
                                                         .method = message.method(),
                                                         .task = stringAt(message.params(), "taskId"),
                                                         .progressToken = member(message.meta(), "progressToken"),
                                                         .stateless = message.isStateless(),
                                                         .wantsTask = message.params().contains("task")});
  if (!open_.emplace(toText(request->id), request).second) {
    return pipes_.toClient(toText(errorResponse(request->id, kInvalidRequest, "An open request has that id already.")));
  }
  if (!serverEnd_.empty()) return failRequest(request, notRun(serverEnd_));
  if (open_.size() > kMaxOpenRequests) return failRequest(request, notRun("Too many requests are open."));
  progressSent_.erase(toText(request->progressToken));
  for (const Json* client :
       {&member(message.params(), "clientInfo"), &member(message.meta(), "io.modelcontextprotocol/clientInfo")}) {
    if (options_.caller.agent.empty()) options_.caller.agent = stringAt(*client, "name");
  }
  if (request->method == "initialize" || request->method == kDiscoverMethod) handshake_ = toText(request->id);
  if (request->method != kCallMethod) return forward(request, message.line);

  request->digest = Outcomes::digestOf(message.params());
  request->hold = outcomes_.resume(message.params());
  if (request->hold) return forward(request, message.line);
  const auto held = std::ranges::count_if(open_, [](const auto& each) { return !each.second->forwarded; });
  if (static_cast<std::size_t>(held) > kMaxHeldCalls)
    return failRequest(request, notRun("Too many calls are waiting."));
  holding_.spawn(holdCall(request, std::move(message)));
}

void Relay::takeCancel(const ClientMessage& message) {
  const auto found = open_.find(toText(member(message.params(), "requestId")));
  const RequestPtr request = found == open_.end() ? nullptr : found->second;
  if (!request || request->forwarded) pipes_.toServer(message.line);
  if (request) drop(request);
}

/// A line that is not passed on, such as a batch, still says that the client has given up on a call.
void Relay::takeRefusedCancels(const Json& refused) {
  const Json messages = refused.is_array() ? refused : Json::array({refused});
  for (const Json& message : messages) {
    if (stringAt(message, "method") != kCancelMethod) continue;
    const auto found = open_.find(toText(member(member(message, "params"), "requestId")));
    const RequestPtr request = found == open_.end() ? nullptr : found->second;
    if (request && !request->forwarded) drop(request);
  }
}

/// The server would otherwise wait for the answer to its own request.
void Relay::failRefusedResponse(const Json& refused) {
  const bool isResponse = !refused.contains("method") && (refused.contains("result") || refused.contains("error"));
  const Json& id = member(refused, "id");
  if (!isResponse || !(id.is_string() || id.is_number())) return;
  pipes_.toServer(toText(errorResponse(id, kInternalError, "Turnpike could not read the client's response.")));
}

Task<> Relay::holdCall(RequestPtr request, ClientMessage message) {
  const Instant deadline = executor_.steadyNow() + options_.wait;
  if (options_.server.empty() && handshake_.empty() && request->stateless) askForName(message);
  const auto isNamed = [&] { return !options_.server.empty() || handshake_.empty() || request->dropped; };
  const bool named = co_await changed_.until(isNamed, options_.wait);
  if (request->dropped) co_return;
  if (!named) co_return failRequest(request, notRun("The MCP server has not said what its name is. Give --name."));

  const std::string tool = stringAt(message.params(), "name");
  const Call call{.tool = mcpToolName(options_.server.empty() ? options_.program : options_.server, tool),
                  .kind = "other",
                  .input = shownInputOf(message.params()),
                  .cwd = options_.cwd,
                  .home = options_.home,
                  .readOnlyHint = readOnlyTools_.contains(tool)};
  const auto hold = request->hold = std::make_shared<Hold>(executor_, bridge_, options_.caller, call);
  Scope progress;
  const auto onCard = [&] {
    if (progress.empty() && !request->progressToken.is_null()) progress.spawn(sendProgress(request));
  };
  const Verdict verdict = co_await hold->decide(std::max(deadline - executor_.steadyNow(), 0ms), onCard);
  progress.cancel();

  if (verdict.kind == Verdict::Kind::granted) {
    if (request->dropped) co_return outcomes_.report(hold, sessions::Outcome::unused);
    forward(request, message.line);
  } else if (!request->dropped) {
    failRequest(request, verdict.kind == Verdict::Kind::open ? stillOpen(hold->code()) : notRun(verdict.words));
  } else if (request->withdrawn) {
    co_await hold->withdraw("Its MCP server has ended.");
  }
}

/// A client of the stateless revision may call a tool without ever asking who the server is.
void Relay::askForName(const ClientMessage& call) {
  if (std::exchange(askedForName_, true)) return;
  const auto request = std::make_shared<Request>(
      Request{.id = "turnpike-" + options_.caller.session, .method = std::string(kDiscoverMethod), .own = true});
  if (!open_.emplace(toText(request->id), request).second) return;
  handshake_ = toText(request->id);
  Json meta = call.meta();
  meta.erase("progressToken");
  const Json params{{"_meta", std::move(meta)}};
  forward(request, toText({{"jsonrpc", "2.0"}, {"id", request->id}, {"method", kDiscoverMethod}, {"params", params}}));
}

Task<> Relay::sendProgress(RequestPtr request) {
  if (progressSent_.size() >= kMaxProgressTokens) progressSent_.clear();
  while (!request->dropped) {
    const Json params{{"progressToken", request->progressToken},
                      {"progress", progressSent_[toText(request->progressToken)]++},
                      {"message", fmt::format("Waiting for a decision on request {}", request->hold->code())}};
    pipes_.toClient(toText({{"jsonrpc", "2.0"}, {"method", "notifications/progress"}, {"params", params}}));
    co_await sleep(executor_, kProgressInterval);
  }
}

void Relay::forward(const RequestPtr& request, const std::string& line) {
  request->forwarded = pipes_.toServer(line);
  if (request->forwarded) return;
  if (request->hold) outcomes_.report(request->hold, sessions::Outcome::unused);
  failRequest(request, notRun("The MCP server is not reading its input."));
}

/// A client that asked for a task cannot read a plain result.
void Relay::failRequest(const RequestPtr& request, const std::string& why) {
  const bool forModel = request->method == kCallMethod && !request->wantsTask;
  const Json response =
      forModel ? failedResult(request->id, request->stateless, why) : errorResponse(request->id, kInternalError, why);
  if (!request->own) pipes_.toClient(toText(response));
  drop(request);
}

void Relay::drop(const RequestPtr& request) {
  request->dropped = true;
  if (request->hold && request->forwarded) outcomes_.report(request->hold, sessions::Outcome::unknown);
  if (request->hold && !request->forwarded) request->hold->stop();
  if (handshake_ == toText(request->id)) handshake_.clear();
  progressSent_.erase(toText(request->progressToken));
  open_.erase(toText(request->id));
  changed_.notify();
}

void Relay::fromServer(const std::string& line) {
  Json message = readOutline(line);
  const std::string method = stringAt(message, "method");
  if (method == "notifications/progress") return relayProgress(std::move(message), line);
  if (method == "notifications/tools/list_changed") readOnlyTools_.clear();
  if (method.starts_with("notifications/tasks")) outcomes_.noteTaskStatus(member(message, "params"));

  const auto found = method.empty() ? open_.find(toText(member(message, "id"))) : open_.end();
  if (found == open_.end()) return pipes_.toClient(line);
  const RequestPtr request = found->second;
  if (!request->forwarded) return;  // It cannot know of that call, and the client must not think that it has ended.
  open_.erase(found);
  if (!request->own) pipes_.toClient(line);
  takeResponse(*request, message);
}

void Relay::relayProgress(Json notification, const std::string& line) {
  const auto sent = progressSent_.find(toText(member(member(notification, "params"), "progressToken")));
  if (sent == progressSent_.end()) return pipes_.toClient(line);
  Json& params = notification["params"];
  for (const char* key : {"progress", "total"}) {
    if (member(params, key).is_number()) params[key] = params[key].get<double>() + sent->second;
  }
  pipes_.toClient(toText(notification));
}

void Relay::takeResponse(const Request& request, const Json& response) {
  const Json& result = member(response, "result");
  const bool goesOn = request.hold && outcomes_.noteResponse(request.hold, request.digest, response);
  if (!goesOn) progressSent_.erase(toText(request.progressToken));
  if (request.method == "tasks/result") outcomes_.noteTaskResult(request.task, response);
  if (request.method == "tasks/get" || request.method == "tasks/cancel") outcomes_.noteTaskStatus(result);
  learnFrom(request, result);
  if (handshake_ == toText(request.id)) handshake_.clear();
  changed_.notify();
}

void Relay::learnFrom(const Request& request, const Json& result) {
  for (const Json* server :
       {&member(result, "serverInfo"), &member(member(result, "_meta"), "io.modelcontextprotocol/serverInfo")}) {
    if (options_.server.empty()) options_.server = stringAt(*server, "name");
  }
  if (request.method != "tools/list") return;
  for (const Json& tool : arrayAt(result, "tools")) {
    readOnlyTools_.erase(stringAt(tool, "name"));
    if (flagAt(member(tool, "annotations"), "readOnlyHint") && readOnlyTools_.size() < kMaxReadOnlyTools) {
      readOnlyTools_.insert(stringAt(tool, "name"));
    }
  }
}

void Relay::clientLeft() {
  const auto open = open_;
  for (const auto& [id, request] : open) {
    if (!request->forwarded) drop(request);
  }
}

void Relay::serverEnded(const std::string& how) {
  serverEnd_ = "The MCP server " + how;
  const auto open = open_;
  for (const auto& [id, request] : open) {
    request->withdrawn = true;
    const bool mayHaveRun = request->forwarded && request->hold;
    failRequest(request, mayHaveRun ? "It is unknown whether this call ran. " + serverEnd_ : notRun(serverEnd_));
  }
  outcomes_.abandon();
}

}  // namespace turnpike::gate::mcp

#include <algorithm>
#include <map>
#include <utility>

#include "base/crypto.hpp"
#include "channels/common/webhooks.hpp"
#include "channels/matrix/api.hpp"
#include "channels/matrix/history.hpp"
#include "channels/matrix/receivers.hpp"
#include "net/http/url.hpp"

namespace turnpike::channels::matrix {
namespace {

constexpr Duration kPingInterval = 30s;
constexpr Duration kPingTimeout = 10s;

/// Longer than Synapse waits to repeat a transaction. If it has not come again by then, another node has taken it.
constexpr Duration kRepeatWait = 10min;

constexpr std::string_view kWrongToken = "the Bearer token is not the channel's hs_token";

net::Response errorResponse(int status, std::string_view code, std::string_view why) {
  return jsonResponse({{"errcode", code}, {"error", why}}, status);
}

/// The part of `/webhooks/CHANNEL/_matrix/app/v1/NAME/…` that names the endpoint.
std::string endpointOf(const net::Request& request) {
  const std::vector<std::string> path = net::parseTarget(request.url).value_or(net::Target()).path;
  return path.size() >= 6 && path[2] == "_matrix" && path[3] == "app" && path[4] == "v1" ? path[5] : "";
}

std::string_view pingAdvice(std::string_view code) {
  if (code == "M_FORBIDDEN") return "; set appservice_id to the id in the registration file";
  if (code == "M_BAD_STATUS") return "; check that the registration file has our hs_token, and our URL";
  if (code == "M_URL_NOT_SET" || code.starts_with("M_CONNECTION_")) {
    return "; check that the URL in the registration file leads to webhooks.listen";
  }
  return "";
}

}  // namespace

Appservice::Appservice(const Parts& parts, HealthTracker& health, Inbox& inbox, Settings settings)
    : executor_(parts.executor),
      api_(parts.api),
      health_(health),
      settings_(std::move(settings)),
      oneAtATime_(parts.executor, 1),
      reader_(parts, inbox) {
  health_.expectWebhook(
      "this homeserver has no ping, so invite the bot, and if this stays, check the registration's URL");
}

Task<> Appservice::run() {
  Backoff backoff;
  while (true) {
    const auto reached = co_await askForPing();
    if (reached) backoff = Backoff();
    if (reached && executor_.steadyNow() >= behindUntil_) health_.connected();
    if (!reached) health_.disconnected(reached.error().why);
    const Duration pause = reached ? kPingInterval : backoff.next(reached.error().retryAfter);
    co_await sleep(executor_, pause);
  }
}

Task<CallResult<void>> Appservice::setUp() {
  const auto us = co_await api_.identify();
  if (!us) co_return tl::unexpected(us.error());
  if (us->user != settings_.user) {
    co_return tl::unexpected(CallFailure{
        Sent::Status::blocked, fmt::format("as_token belongs to {}; set user to that, or register again", us->user)});
  }
  // This gives the account a profile. It is refused if there is one already.
  const Json account = {
      {"type", "m.login.application_service"}, {"username", localpartOf(settings_.user)}, {"inhibit_login", true}};
  co_await api_.post("/register", account, kConnectTimeout);

  // An empty batch takes up the invites that an earlier process had not yet accepted.
  co_return co_await storeEvents(Json());
}

/// Synapse also takes a ping that succeeds as its cue to resend what we missed.
Task<CallResult<void>> Appservice::askForPing() {
  if (!isSetUp_) {
    const auto ready = co_await setUp();
    if (!ready) co_return ready;
    isSetUp_ = true;
  }
  const std::string path = "/_matrix/client/v1/appservice/" + net::urlEncode(settings_.serviceId) + "/ping";
  const auto pinged = co_await api_.post(path, Json::object(), kPingTimeout);
  if (pinged) health_.webhookVerified();  // Even if it was another node that the ping reached.
  if (pinged || pinged.error().code == "M_UNRECOGNIZED") {
    if (reader_.untilDue() == Duration()) co_await storeEvents(Json());
    co_return CallResult<void>();
  }
  CallFailure failure = pinged.error();
  failure.why = fmt::format("no ping reached us: {}{}", failure.why, pingAdvice(failure.code));
  co_return tl::unexpected(failure);
}

Task<net::Response> Appservice::serve(net::Request request) {
  if (!sameSecret(net::field(request.headers, "Authorization").value_or(""), "Bearer " + settings_.homeserverToken)) {
    health_.webhookRejected(kWrongToken);
    co_return errorResponse(403, "M_FORBIDDEN", kWrongToken);
  }
  health_.webhookVerified();
  const std::string endpoint = endpointOf(request);
  if (endpoint == "users" || endpoint == "rooms")
    co_return errorResponse(404, "M_NOT_FOUND", "We make no users or rooms.");
  if (endpoint != "ping" && endpoint != "transactions")
    co_return errorResponse(404, "M_UNRECOGNIZED", "No such endpoint.");
  if (request.method != (endpoint == "ping" ? "POST" : "PUT")) {
    co_return errorResponse(405, "M_UNRECOGNIZED", "Wrong method.");
  }
  if (endpoint == "ping") co_return jsonResponse(Json::object());

  const Json transaction = parseEvents(request.body).value_or(Json());
  if (!member(transaction, "events").is_array())
    co_return errorResponse(400, "M_BAD_JSON", "This needs a list of events.");
  const auto stored = co_await storeEvents(transaction);
  behindUntil_ = stored ? Instant() : executor_.steadyNow() + kRepeatWait;
  if (!stored) {
    health_.disconnected(stored.error().why);
    co_return errorResponse(503, "M_UNKNOWN", "The events could not be stored. Send them again.");
  }
  if (isSetUp_) health_.connected();
  co_return jsonResponse(Json::object());
}

Task<CallResult<void>> Appservice::storeEvents(const Json& transaction) {
  const auto permit = co_await oneAtATime_.acquire();
  const auto loaded = co_await reader_.load(settings_.user);  // Other nodes move the cursor too.
  if (!loaded) co_return loaded;

  std::map<std::string, Json::array_t> byRoom;
  for (const Json& event : arrayAt(transaction, "events")) byRoom[stringAt(event, "room_id")].push_back(event);
  byRoom.erase("");
  Cursor next = reader_.nextCursor();
  next.since.clear();  // A sync's place would be stale if the account went back to polling.
  Batch batch;
  for (auto& room : byRoom) {
    const auto done = co_await readRoom(room.first, std::move(room.second), next, batch);
    if (!done) co_return done;
  }
  co_return co_await reader_.commit(std::move(batch), transaction, std::move(next));
}

Task<CallResult<void>> Appservice::readRoom(const std::string& room, Json::array_t events, Cursor& next, Batch& batch) {
  const auto noticed = co_await reader_.noticeChanges(room, events);
  if (!noticed) co_return noticed;
  std::string membership;
  for (const Json& event : events) {
    const std::string changed = newMembership(event, settings_.user);
    if (changed.empty()) continue;
    membership = changed;
    next.invites.erase(room);
    if (changed != "invite") continue;
    reader_.addInvite(next, room, {stringAt(event, "sender"), flagAt(member(event, "content"), "is_direct")});
  }
  if (!membership.empty() && membership != "join") co_return co_await reader_.noticeLeaving(room);

  // Nothing is pushed from before we join: not that the room is encrypted, nor a direct chat's first message.
  if (membership == "join") {
    auto filled = co_await withRecentHistory(api_, room, events);
    if (!filled && !reader_.shouldSkip(room, filled.error())) co_return tl::unexpected(filled.error());
    if (filled) events = *std::move(filled);
  }
  const auto read = co_await reader_.read(room, events, std::span<const Json>(), batch);
  if (!read && !reader_.shouldSkip(room, read.error())) co_return read;
  co_return CallResult<void>();
}

}  // namespace turnpike::channels::matrix

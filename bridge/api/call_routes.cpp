#include <optional>
#include <string>
#include <utility>

#include "agents/common/outcomes.hpp"
#include "base/async/waiting.hpp"
#include "base/crypto.hpp"
#include "base/text/strings.hpp"
#include "base/text/unicode.hpp"
#include "bridge/api/routes.hpp"
#include "bridge/gate/call.hpp"
#include "bridge/gate/disk.hpp"
#include "bridge/runner/registry.hpp"
#include "sessions/model/involved.hpp"
#include "sessions/policy/decision.hpp"

// The calls of agents that we do not run, as `turnpike mcp` and `turnpike hook` put them.
namespace turnpike::api {
namespace {

namespace event = sessions::event;

constexpr std::size_t kMaxCallFieldBytes = 255;  // Of a name or a key. A longer one gets a 400.

// A session's first card waits for the root of its thread. Past this, it goes to the top of the room.
constexpr Duration kRootWait = 6s;
constexpr Duration kRootCheckInterval = 20ms;

struct CallBody {
  std::string channel;
  std::string conversation;
  event::OutsideCall event;
};

OrProblem<std::string> requiredName(const Call& call, std::string_view key) {
  auto text = call.text(key, kMaxCallFieldBytes);
  if (text && (trim(*text).empty() || repairUtf8(*text) != *text)) return refuse(400, "{} is required, as text.", key);
  return text;
}

OrProblem<event::Attempt> readAttempt(const Call& call) {
  return requiredName(call, "key").map([&](const std::string& key) {
    return event::Attempt{sha256Hex(call.actor().text() + "\n" + key), flagAt(call.body, "reports_outcome")};
  });
}

OrProblem<CallBody> readCallBody(const Call& call) {
  for (const auto name : sessions::names("channel", "to", "session", "scope", "agent")) {
    if (const auto text = requiredName(call, name); !text) return tl::unexpected(text.error());
  }
  const auto text = [&](std::string_view name) { return stringAt(call.body, name); };
  if (!call.services.channels.contains(text("channel"))) {
    return refuse(400, "channel must name one of the channels in the config file.");
  }
  const auto attempt = readAttempt(call);
  if (!attempt) return tl::unexpected(attempt.error());
  const auto described = gate::callFrom(member(call.body, "call"));
  if (!described) return refuse(400, described.error());

  event::OutsideCall event{.from = {call.actingIn(text("channel")), sessions::Place::topOf(text("to"))},
                           .interaction = {"int_" + attempt->key.substr(0, 32)},
                           .agent = gate::agentLabel(text("agent")),
                           .request = gate::requestOf(*described),
                           .attempt = *attempt};
  if (sessions::isTooLongToJudge(event.request)) {
    return refuse(413, "The command is over {} KiB, which is too long to show. Work in smaller steps.",
                  sessions::kMaxRequestBytes >> 10U);
  }
  for (const Json& preset : arrayAt(call.body, "presets")) {
    if (preset != "read-only") return refuse(400, "presets can hold only read-only.");
    event.presets = {sessions::Preset::readOnly};
  }
  if (call.body.contains("disk")) event.request.disk = gate::diskFactsFrom(member(call.body, "disk"));
  const auto digestOf = [&](const Json& more) {
    return sha256Hex(toText(Json::array({call.actor().text(), text("channel"), text("to"), more})));
  };
  const sessions::Request& request = event.request;
  event.token = digestOf(Json::array(
      {text("scope"), request.tool, request.kind, request.cwd, request.input, request.paths, request.diff}));
  return CallBody{text("channel"), text("to") + "/gate:" + digestOf(text("session")).substr(0, 32), std::move(event)};
}

std::string_view stateFor(const sessions::Interaction& row, const event::Attempt& attempt) {
  if (row.pending()) return gate::state::kWaiting;
  if (row.status == sessions::Status::answered && row.handover == sessions::Handover::owed) {
    return gate::state::kAnswered;
  }
  if (!row.approved()) return gate::state::kRefused;
  const bool unused = !row.outcome || row.outcome == sessions::Outcome::handedOver;
  return row.claim == attempt.key && unused ? gate::state::kGranted : gate::state::kSpent;
}

net::Response callState(const Call& call, const sessions::Interaction& row, const event::Attempt& attempt) {
  std::string words = withNames(settlementOf(row), row, row.channel).plain();
  if (!row.reason.empty()) words += " Reason: " + row.reason;
  return jsonResponse({{"state", stateFor(row, attempt)},
                       {"id", row.id.text},
                       {"session_id", row.session.text},
                       {"code", row.code},
                       {"verdict", call.services.masker.mask(words)}});
}

/// The row that this attempt has made, or else the one that an earlier attempt at the same call left open.
Task<OrProblem<std::optional<sessions::Interaction>>> findCall(const Call& call, const event::OutsideCall& event) {
  const sessions::query::InteractionById own{event.interaction};
  auto row = co_await call.read(own);
  if (row && *row && (*row)->token != event.token) {
    co_return refuse(409, "That key was used for another call. Use a new key.");
  }
  if (!row || *row) co_return row;
  const sessions::query::UnclaimedCall earlier{event.token};
  co_return co_await call.read(earlier);
}

/// A new session's id follows from the last one's, so that two calls at once go to the same one.
Task<OrProblem<sessions::Session>> outsideSession(const Call& call, const CallBody& body) {
  const sessions::query::LastSession query{body.channel, body.conversation};
  const auto last = co_await call.read(query);
  if (!last) co_return tl::unexpected(last.error());
  if (*last && (*last)->state == sessions::SessionState::open) co_return **last;
  sessions::Session session = call.services.dispatcher.draft(body.channel, body.conversation, {}, call.actor());
  session.id.text = "ses_" + sha256Hex(body.conversation + (*last ? (*last)->id.text : "")).substr(0, 32);
  co_return session;
}

sessions::DiskQuery lookupFor(const Call& call, const CallBody& body, const sessions::Session& session) {
  if (call.body.contains("disk")) return {};
  const sessions::AgentConfig withPresets{.presets = body.event.presets};
  const sessions::ChannelConfig& channel = call.services.dispatcher.registry().config(body.channel, {}).channel;
  return sessions::diskQueryFor(body.event.request, {channel, withPresets}, session.grants);
}

/// Nothing if the root is not posted in time.
Task<std::optional<sessions::Place>> awaitThread(const Call& call, sessions::SessionId id) {
  const sessions::query::SessionById owner{std::move(id)};
  const auto session = co_await call.find(owner, "session");
  if (!session || !session->outside) co_return std::nullopt;
  const sessions::query::OutputByKey query{session->outside->firstTurn.text, sessions::kActivityIndex};
  Executor& executor = call.services.executor;
  for (const Instant end = executor.steadyNow() + kRootWait; executor.steadyNow() < end;) {
    const auto root = co_await call.find(query, "output");
    if (root && !root->parts.empty()) {
      co_return sessions::Place::inThread(root->output.place.room, root->parts.front().message);
    }
    if (!root || root->output.progress.dead) break;
    co_await sleep(executor, kRootCheckInterval);
  }
  co_return std::nullopt;
}

/// Nothing if the call needs a card and waits for its thread, or if its session has just closed.
Task<OrProblem<std::optional<sessions::Interaction>>> submitCall(const Call& call, Task<runner::SubmitResult> submitted,
                                                                 const event::OutsideCall& event) {
  const runner::SubmitResult result = co_await submitted;
  if (!result) co_return refuse(503, result.error());
  co_return co_await findCall(call, event);
}

Task<OrProblem<sessions::Interaction>> ownCall(const Call& call) {
  auto row = co_await findInteraction(call);
  if (row && (row->outsideAgent.empty() || row->requester != call.actor())) {
    co_return refuse(403, "Only the token that put a call through /v1/calls can claim it or report on it.");
  }
  co_return row;
}

}  // namespace

Task<net::Response> createCall(Call call) {
  auto body = readCallBody(call);
  if (!body) co_return body.error();
  event::OutsideCall& event = body->event;
  auto row = co_await findCall(call, event);
  if (!row) co_return row.error();
  if (*row) co_return callState(call, **row, event.attempt);

  const auto session = co_await outsideSession(call, *body);
  if (!session) co_return session.error();
  if (const sessions::DiskQuery lookup = lookupFor(call, *body, *session); !lookup.empty()) {
    co_return jsonResponse({{"state", gate::state::kLookUp}, {"lookup", gate::toJson(lookup)}});
  }
  runner::Dispatcher& dispatcher = call.services.dispatcher;
  const auto platform = dispatcher.registry().platform(body->channel);
  if (!platform || !platform->abilities().threads) event.thread = event.from.place;
  event.waitsForThread = true;
  row = co_await submitCall(call, dispatcher.submit(*session, event), event);
  if (row && !*row) {
    event.thread = co_await awaitThread(call, session->id);
    event.waitsForThread = false;
    row = co_await submitCall(call, dispatcher.submit(session->id, event), event);
  }
  if (!row) co_return row.error();
  co_return *row ? callState(call, **row, event.attempt) : problem(503, "Its session has just closed. Try again.");
}

Task<net::Response> claimCall(Call call) {
  const auto attempt = readAttempt(call);
  if (!attempt) co_return attempt.error();
  auto row = co_await ownCall(call);
  if (!row) co_return row.error();
  const event::Claim claim{row->id, *attempt};
  const auto done = accepted(co_await call.services.dispatcher.submit(row->session, claim));
  if (!done) co_return done.error();
  row = co_await ownCall(call);
  co_return row ? callState(call, *row, *attempt) : row.error();
}

Task<net::Response> reportOutcome(Call call) {
  const auto attempt = readAttempt(call);
  if (!attempt) co_return attempt.error();
  const auto outcome = sessions::named<sessions::Outcome>(stringAt(call.body, "outcome"));
  if (!outcome || outcome == sessions::Outcome::handedOver) {
    co_return problem(400, "outcome must be ran, failed, unused or unknown.");
  }
  const auto output = call.text("output");
  if (!output) co_return output.error();
  auto row = co_await ownCall(call);
  if (!row) co_return row.error();
  event::CallEnded ended{row->id, attempt->key, *outcome};
  if (!trim(*output).empty()) ended.result = agents::callResult(std::nullopt, *output);
  const auto done = accepted(co_await call.services.dispatcher.submit(row->session, ended));
  if (!done) co_return done.error();
  row = co_await ownCall(call);
  co_return row ? callState(call, *row, *attempt) : row.error();
}

}  // namespace turnpike::api

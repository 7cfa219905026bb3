#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <variant>

#include "base/overloaded.hpp"
#include "sessions/policy/call_type.hpp"
#include "sessions/policy/decision.hpp"
#include "sessions/rules/step.hpp"

// An agent that we do not run has a gate session with one long turn. Nothing can be sent to such an agent, so its gate
// comes for each answer: a row stays live until one attempt has claimed it.
namespace turnpike::sessions::rules {
namespace {

constexpr Duration kOutsideIdleLife = 24h;     // The session then closes, with its grants and unclaimed answers.
constexpr Duration kLineInterval = 1min;       // Where drafts are not shown, the line of activity lags by this much.
constexpr std::size_t kMaxSettledCalls = 128;  // Unclaimed, or with no outcome yet. Past it, the oldest is given up.

/// The mention makes the token's person follow the thread.
RichText headingOf(const Step& step, const event::OutsideCall& call) {
  RichText words(call.agent + " is working");
  if (!call.request.cwd.empty()) words.say(" in ").code(call.request.cwd);
  const Person person = step.personOf(call.from.who.identity);
  const Identity* account = person.accountIn(step.snapshot.session.channel);
  return words.say(", for ").actor(account != nullptr ? account->actor : call.from.who.actor()).say(".");
}

/// A stop or a restore ends the turn but not the agent, so its next call begins another.
Turn& turnFor(Step& step, const event::OutsideCall& call) {
  if (Turn* open = step.head()) return *open;
  OutsideSession& outside = *step.snapshot.session.outside;
  Turn& turn = enqueue(step, {.origin = Origin::api,
                              .requester = call.from.who.actor(),
                              .place = outside.thread.value_or(call.from.place),
                              .prompt = fmt::format("Calls by {} in {}", call.agent, call.request.cwd)});
  turn.startedAt = step.now;
  if (outside.firstTurn.empty()) {
    outside.firstTurn = turn.id;
    step.show(OutputKind::activity, turn.id.text, kActivityIndex, turn.place).words = headingOf(step, call);
  }
  return turn;
}

void giveAnswer(Interaction& row, const event::Attempt& attempt) {
  row.claim = attempt.key;
  row.handover = Handover::done;
  if (row.approved() && attempt.reportsOutcome) row.outcome = Outcome::handedOver;
}

void countOnLine(Step& step, Turn& turn, const Interaction& row) {
  countDecision(step, turn, row);
  showActivity(step, turn);
  std::optional<Time>& due = step.snapshot.session.outside->lineDueAt;
  if (!due) due = step.now + kLineInterval;
}

std::optional<std::string> whyNoCard(const Step& step, const Request& request) {
  if (shownBytes(request) > kMaxRequestBytes) {
    return fmt::format("It is too long to show, as a card holds {} KiB. Work in smaller steps.",
                       kMaxRequestBytes >> 10U);
  }
  const auto pending = std::ranges::count_if(step.snapshot.interactions, &Interaction::pending);
  if (static_cast<std::size_t>(pending) < kMaxPendingRequests) return std::nullopt;
  return fmt::format("{} requests are waiting already. Ask again once some are answered.", kMaxPendingRequests);
}

Interaction* liveRow(Step& step, const InteractionId& id) {
  Interaction* const row = step.interaction(id);
  return row != nullptr && row->live() ? row : nullptr;
}

/// Only an answer is worth claiming, and a gate that was killed never comes back for one.
void finishUnclaimable(Step& step) {
  std::size_t kept = 0;
  for (Interaction& row : std::views::reverse(step.snapshot.interactions)) {
    if (row.pending() || !row.live()) continue;
    if (row.status == Status::answered && ++kept <= kMaxSettledCalls) continue;
    if (row.outcome == Outcome::handedOver) row.outcome = Outcome::unknown;
    if (row.unspent()) row.outcome = Outcome::unused;
    row.handover = Handover::done;
  }
}

}  // namespace

Verdict checkOutside(const Step& step, const event::Any& event) {
  const auto& outside = step.snapshot.session.outside;
  if (!outside) return {};
  if (holdsOneOf<event::Cancel>(event) && !anyPending(step)) {
    return refuse(RichText(outside->agent + " runs elsewhere, so only its requests can be stopped, and none waits."));
  }
  const auto* close = std::get_if<event::Close>(&event);
  const bool needsAgent =
      holdsOneOf<event::Message, event::Continue, event::SetMode, event::SetModel, event::SetGoal, event::ChangeGoal,
                 event::SetLoop, event::ChangeLoop, event::UseCheckout, event::ChooseRepo, event::Recover>(event);
  if (!needsAgent && (close == nullptr || !close->reopen)) return {};
  return refuse(RichText(outside->agent + " runs elsewhere, so that did not reach it. Here you can answer its cards, ")
                    .say("and say ")
                    .code("!status")
                    .say(", ")
                    .code("!forget")
                    .say(" or ")
                    .code("!close")
                    .say("."));
}

Verdict on(Step& step, const event::OutsideCall& call) {
  Session& session = step.snapshot.session;
  if (session.state == SessionState::closed) return refuseAsClosed();
  session.kind = SessionKind::gate;
  if (!session.outside) session.outside = OutsideSession{.agent = call.agent};
  OutsideSession& outside = *session.outside;
  outside.endsAt = step.now + kOutsideIdleLife;
  if (!outside.thread) outside.thread = call.thread;
  Turn& turn = turnFor(step, call);
  const auto isSame = [&](const Interaction& row) { return row.token == call.token && row.handover == Handover::owed; };
  if (std::ranges::any_of(step.snapshot.interactions, isSame)) return {};

  Interaction row = rowFor(step, turn, {call.token, call.request}, call.interaction);
  row.outsideAgent = outside.agent;
  row.origin = outside.thread.value_or(turn.place);
  const AgentConfig withPresets{.presets = call.presets};
  if (const auto automatic = automaticDecision(row, {step.config.channel, withPresets}, session.grants)) {
    decideRow(step, row, automatic->decision, {automatic->by});
    row.reason = automatic->reason;
    giveAnswer(row, call.attempt);
    countOnLine(step, turn, row);
  } else if (const auto why = whyNoCard(step, row.request)) {
    retire(step, row, *why);
  } else if (!outside.thread && call.waitsForThread) {
    return {};
  } else {
    issue(step, row);
    row.routing.pointer = !contains(row.cards, row.originAddress());
  }
  step.record(turn, RecordType::interaction).interaction = row.id;
  step.snapshot.interactions.push_back(std::move(row));
  return {};
}

/// The row then says who has the answer, so a claim that comes too late is no error.
Verdict on(Step& step, const event::Claim& claim) {
  Interaction* row = liveRow(step, claim.interaction);
  if (row == nullptr || row->status != Status::answered || row->handover != Handover::owed) return {};
  if (row->approved() && !stillApproved(*row, step.config, step.snapshot.session.grants)) {
    retire(step, *row, "The policy changed after it was approved.");
  } else {
    giveAnswer(*row, claim.attempt);
  }
  return {};
}

Verdict on(Step& step, const event::CallEnded& ended) {
  Interaction* row = liveRow(step, ended.interaction);
  if (row == nullptr || row->outcome != Outcome::handedOver || row->claim != ended.key) {
    return refuse(RichText("That call is not running under this key."));
  }
  row->outcome = ended.outcome;
  // What a file tool gives back is the file, which belongs neither in the chat nor in the store.
  if (ended.outcome != Outcome::ran || typeOf(row->request) != CallType::files) row->result = ended.result;
  return {};
}

void settleOutside(Step& step) {
  Session& session = step.snapshot.session;
  OutsideSession& outside = *session.outside;
  finishUnclaimable(step);
  Turn* turn = step.head();
  const bool waits = anyPending(step);
  if (turn != nullptr && turn->state != (waits ? TurnState::parked : TurnState::running)) {
    setWorking(step, *turn, !waits);
    outside.endsAt = step.now + kOutsideIdleLife;
  }
  if (turn != nullptr && outside.lineDueAt && *outside.lineDueAt <= step.now) {
    step.show(OutputKind::activity, turn->id.text, kActivityIndex, turn->place);
    outside.lineDueAt.reset();
  }
  if (turn == nullptr) outside.lineDueAt.reset();
  if (!waits && outside.endsAt <= step.now) closeSettledGate(step);
  dropEndings(step);
}

std::optional<Time> nextOutsideWake(const SessionSnapshot& snapshot) {
  const auto& outside = snapshot.session.outside;
  if (!outside || snapshot.session.state == SessionState::closed) return std::nullopt;
  if (outside->lineDueAt || std::ranges::any_of(snapshot.interactions, &Interaction::pending))
    return outside->lineDueAt;
  return outside->endsAt;
}

}  // namespace turnpike::sessions::rules

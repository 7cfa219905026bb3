#include <algorithm>

#include "base/invariant.hpp"
#include "sessions/model/display.hpp"
#include "sessions/rules/step.hpp"

// How a turn ends, and what that settles.
namespace turnpike::sessions::rules {
namespace {

/// Finishes a live row of a turn that has ended.
void finishRow(Step& step, Turn& turn, Interaction& row) {
  if (row.pending() && turn.provenance) {
    row.status = Status::cancelled;
    row.settledAt = step.now;
  } else if (row.pending()) {
    retire(step, row, "The agent ended its turn without waiting for an answer.");
  } else if (row.outcome == Outcome::handedOver) {
    row.outcome = Outcome::unknown;
    if (turn.state != TurnState::completed) {
      addRemark(turn, fmt::format("It is unknown whether request {} ran; it was not retried.", row.code));
    }
  } else if (row.unspent()) {
    row.outcome = Outcome::unused;
  }
  row.provenance = turn.provenance;
  row.handover = Handover::done;
}

void cancelAll(Step& step, const Provenance& provenance) {
  clearRecoverable(step);
  while (Turn* turn = step.head()) cancelTurn(step, *turn, provenance);
}

/// A person's stop that comes just after an interruption still means that the work should not go on.
bool stopInterrupted(Step& step, const event::Cancel& cancel) {
  const auto turn = std::ranges::find_if(step.snapshot.turns, &Turn::recoverable);
  const Provenance& provenance = cancel.provenance;
  // A token is in `allow` only where someone chats through it.
  const bool byPerson = !provenance.actor.isToken() || step.allows(provenance.actor);
  if (turn == step.snapshot.turns.end() || !cancel.turn.empty() || provenance.cause != Cause::userStop || !byPerson) {
    return false;
  }
  clearRecoverable(step);
  step.tell(turn->place, RichText("Nothing was running. The last turn will not be taken up again."));
  return true;
}

/// An asker who may have looked away is told when their turn ends, unless they ended it themselves.
bool notifiesAsker(const Step& step, const Turn& turn) {
  constexpr Duration kLongTurn = 30s;
  if (turn.origin == Origin::loop || turn.origin == Origin::goal || !turn.requester.isUser()) return false;
  if (turn.provenance && turn.provenance->actor == turn.requester) return false;
  if (turn.origin == Origin::agent && turn.replyBytes == 0 && turn.state == TurnState::completed) return false;
  const auto goesNext = [](const Turn& each) { return each.state == TurnState::queued && each.urgent; };
  const bool reasonFollows = turn.justDenied || std::ranges::any_of(step.snapshot.turns, goesNext);
  if (reasonFollows && turn.remark.empty() && !turn.provenance) return false;
  const bool parked = std::ranges::any_of(
      step.snapshot.interactions, [&](const Interaction& row) { return row.turn == turn.id && row.hasCards(); });
  return parked || turn.origin == Origin::agent || turn.state == TurnState::interrupted ||
         std::max(step.now - turn.createdAt, turn.worked) >= kLongTurn;
}

/// The first line of a notification: the person, where the work is, and how it ended.
RichText addressOf(const Step& step, const Turn& turn) {
  const auto& rows = step.snapshot.interactions;
  const std::string folder = rows.empty() ? "" : folderNameOf(rows.back().request);
  return RichText()
      .actor(turn.requester)
      .say(" · ")
      .code(folder.empty() ? step.snapshot.session.agent : folder)
      .say(" · ")
      .say(turn.state == TurnState::completed ? "finished" : nameOf(turn.state));
}

/// Shows the rest of the reply and, if there is more to say, an ending.
void showEnd(Step& step, Turn& turn) {
  const RichText address = notifiesAsker(step, turn) ? addressOf(step, turn) : RichText();
  // Someone who sent a message gets an ending if the agent said nothing.
  const bool sent = turn.origin != Origin::loop && turn.origin != Origin::goal && turn.origin != Origin::agent;
  const bool silent = sent && turn.replyBytes == 0 && turn.filesShared == 0 && !turn.justDenied;
  const bool needsEnding = turn.state != TurnState::completed || !turn.remark.empty() || silent;
  const bool replyAddresses = !needsEnding && turn.unshown;
  showReply(step, turn);
  if (replyAddresses) {
    step.changes.outputs.back().words = address;
  } else if (needsEnding || !address.pieces.empty()) {
    step.show(OutputKind::ending, turn.id.text, 0, turn.place).words = address;
  }
}

/// Opens the next session of this conversation. Loops from the config file move to it.
void openSuccessor(Step& step, const event::Close& close) {
  const Session& closed = step.snapshot.session;
  SessionSnapshot next{.session = {.id = close.successor ? *close.successor : SessionId{step.mint("ses")},
                                   .channel = closed.channel,
                                   .conversation = closed.conversation,
                                   .agent = closed.agent,
                                   .starter = close.reopen ? close.from.who.actor() : Actor(),
                                   .version = 1,
                                   .createdAt = step.now,
                                   .updatedAt = step.now,
                                   .kind = closed.kind,
                                   .workspace = {.repo = closed.workspace.repo}}};
  for (Loop& loop : step.snapshot.loops) {
    if (loop.state == LoopState::deleted) continue;
    loop.session = next.session.id;
    next.loops.push_back(loop);
  }
  next.session.wakeAt = nextWake(next);
  step.changes.sessions.push_back(next.session);
}

}  // namespace

void addRemark(Turn& turn, std::string_view sentence) {
  if (!sentence.empty()) turn.remark.append(turn.remark.empty() ? "" : " ").append(sentence);
}

void finishTurn(Step& step, Turn& turn, TurnState state) {
  turn.latestWords.clear();
  invariant(turn.open() && state < TurnState::queued, "a turn ends once");
  invariant(turn.provenance.has_value() == (state == TurnState::cancelled || state == TurnState::interrupted),
            "a turn has a cause exactly when it ends early");
  setWorking(step, turn, false);
  turn.state = state;
  turn.endedAt = step.now;
  // Its ending would quote the deleted text, and it has disturbed nothing else.
  if (turn.withdrawn && !turn.startedAt) {
    step.record(turn, RecordType::ending);
    return;
  }
  step.snapshot.session.lastTurn = turn.id;
  for (Interaction& row : step.snapshot.interactions) {
    if (row.turn == turn.id && row.live()) finishRow(step, turn, row);
  }
  updateGoal(step, turn);
  showActivity(step, turn);
  showEnd(step, turn);
  step.record(turn, RecordType::ending, turn.remark);
  updateLoop(step, turn);
}

void cancelTurn(Step& step, Turn& turn, const Provenance& provenance) {
  Link& link = step.snapshot.link;
  if (&turn == step.head() && (link == Link::attaching || link == Link::prompted)) {
    link = Link::ending;
    step.effects.emplace_back(provenance);
  }
  Session& session = step.snapshot.session;
  if (turn.startedAt) session.lastCause = provenance.cause;
  if (session.suspends && turn.state == TurnState::parked) session.owesDismissal = true;
  if (turn.startedAt || !turn.withdrawn) clearRecoverable(step);
  turn.provenance = provenance;
  turn.recoverable = stateAfter(provenance.cause) == TurnState::interrupted && !turn.withdrawn;
  finishTurn(step, turn, stateAfter(provenance.cause));
}

Verdict on(Step& step, const event::Cancel& cancel) {
  const auto meant = [&](const Turn& turn) { return turn.open() && (cancel.turn.empty() || turn.id == cancel.turn); };
  const auto turn = std::ranges::find_if(step.snapshot.turns, meant);
  if (turn == step.snapshot.turns.end()) {
    if (stopInterrupted(step, cancel)) return {};
    return refuse(RichText(cancel.turn.empty() ? "Nothing is running here." : "That turn is not open."));
  }
  if (&*turn == step.head() && meaningOf(cancel.provenance.cause).userIntent) {
    cancelAll(step, cancel.provenance);
  } else {
    cancelTurn(step, *turn, cancel.provenance);
  }
  return Accepted{.turn = turn->id};
}

Verdict on(Step& step, const event::Close& close) {
  Session& session = step.snapshot.session;
  if (session.state == SessionState::closed) return refuse(RichText("This session is already closed."));
  if (!close.turn.empty() && close.turn != (step.head() ? step.head()->id : session.lastTurn)) {
    return refuse(RichText("The session has moved on from that turn."));
  }
  const auto& [who, place] = close.from;
  session.state = SessionState::closed;
  if (Goal* goal = activeGoal(step)) pauseGoal(*goal, meaningOf(Cause::userClose).pauseReason);
  cancelAll(step, Provenance(Cause::userClose, who.actor()));
  step.audit(AuditType::close, who.actor(), {});
  step.effects.emplace_back(effect::Release{});
  removeCheckout(step, close.from);

  RichText words(close.reopen ? "This is a new session: the agent starts afresh." : "This session is closed.");
  for (Loop& loop : step.snapshot.loops) {
    if (loop.fromFile()) continue;
    loop.state = LoopState::deleted;
    loop.nextAt.reset();
    words.say(" Loop ").code(loop.name).say(" is deleted.");
  }
  step.tell(place, words);
  if (close.reopen || std::ranges::any_of(step.snapshot.loops, &Loop::fromFile)) openSuccessor(step, close);
  return {};
}

Verdict on(Step& step, const event::Recover& /*recover*/) {
  Turn* head = step.head();
  if (head && head->state == TurnState::running && step.snapshot.link == Link::none) {
    cancelTurn(step, *head, Provenance(Cause::crash));
  }
  return {};
}

Verdict on(Step& step, const event::Teardown& /*teardown*/) {
  Turn* head = step.head();
  if (head && head->state == TurnState::running && step.snapshot.link == Link::prompted) {
    cancelTurn(step, *head, Provenance(Cause::teardown));
  }
  return {};
}

/// A prompt whose message was deleted does not reach the agent from then on.
Verdict on(Step& step, const event::Withdraw& withdraw) {
  if (withdraw.messageKey.empty()) return {};
  if (auto& goal = step.snapshot.session.goal; goal && step.snapshot.session.goalMessageKey == withdraw.messageKey) {
    step.tell(goal->place, RichText("The goal is cleared, as its message was deleted."));
    goal.reset();
  }
  for (Loop& loop : step.snapshot.loops) {
    if (loop.messageKey != withdraw.messageKey) continue;
    step.tell(loop.place, RichText("Loop ").code(loop.name).say(" is deleted, as its message was."));
    loop.state = LoopState::deleted;
    loop.nextAt.reset();
  }
  for (Turn& turn : step.snapshot.turns) {
    if (turn.messageKey != withdraw.messageKey || turn.withdrawn) continue;
    turn.withdrawn = true;
    if (turn.state == TurnState::queued) {
      cancelTurn(step, turn, Provenance(Cause::messageDeleted, withdraw.by));
    } else if (turn.open()) {
      // Moderators and retention policies delete messages too, so work that is under way is left to a person's stop.
      step.tell(turn.place,
                RichText("The message that started this turn was deleted, but the agent already has it. Say ")
                    .code("!stop")
                    .say(" to end the turn."));
    } else if (turn.recoverable) {
      clearRecoverable(step);
    }
  }
  return {};
}

}  // namespace turnpike::sessions::rules

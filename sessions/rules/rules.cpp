#include "sessions/rules/rules.hpp"

#include <algorithm>

#include "sessions/rules/step.hpp"

namespace turnpike::sessions {
namespace rules {
namespace {

/// Finished rows stay a little while, in case the agent reports a late result or turns out never to have heard.
constexpr std::size_t kFinishedRowsKept = kMaxPendingRequests;

bool isBusy(Step& step) {
  const auto handedOver = [](const Interaction& row) { return row.outcome == Outcome::handedOver; };
  const Turn* head = step.head();
  if (step.live.session.owesDismissal) return true;
  if (!head) return step.live.session.goal && step.live.session.goal->state == GoalState::active;
  const bool waitsForPeople = head->state == TurnState::parked && anyPending(step) && step.live.session.reloadable;
  return !waitsForPeople || std::ranges::any_of(step.live.interactions, handedOver);
}

template <class Collection, class Row>
void collectChanged(const Collection& before, const Collection& after, std::vector<Row>& changed) {
  for (const Row& row : after) {
    const auto old = std::ranges::find(before, row.id, &Row::id);
    if (old == before.end() || *old != row) changed.push_back(row);
  }
}

/// This is where a card comes from: each change to a row that has one wants it posted, or edited.
void showChangedCards(Step& step) {
  for (const Interaction& row : step.changes.interactions) {
    if (row.place.room.empty()) continue;
    step.show(OutputKind::card, row.id.text, 0, row.place);
    if (row.place != row.origin) step.show(OutputKind::pointer, row.id.text, 1, row.origin);
  }
}

void collectChanges(const Live& before, Step& step) {
  Live& live = step.live;
  Changes& changes = step.changes;
  collectChanged(before.turns, live.turns, changes.turns);
  collectChanged(before.interactions, live.interactions, changes.interactions);
  collectChanged(before.loops, live.loops, changes.loops);
  showChangedCards(step);
  auditChanges(before, step);

  if (live.memory != before.memory) changes.memories.push_back({live.session.id, *live.memory});
  noteHolder(step);
  live.session.busy = isBusy(step);
  live.session.wakeAt = nextWake(live);
  if (live.session == before.session && changes.turns.empty() && changes.loops.empty() && changes.outputs.empty() &&
      changes.memories.empty() && changes.interactions.empty()) {
    return;
  }
  ++live.session.version;
  live.session.updatedAt = step.now;
  changes.sessions.insert(changes.sessions.begin(), live.session);  // It closes before its successor opens.
}

/// Gives our agent the answers that other nodes have taken.
void passOnOwed(Step& step) {
  if (step.self.id.empty()) return;
  for (Interaction& row : step.live.interactions) {
    if (row.turn == step.live.linkedTurn && !row.pending() && row.handover == Handover::owed) passOn(step, row);
  }
}

void forgetFinished(Live& live) {
  std::erase_if(live.turns, [](const Turn& turn) { return !turn.open() && !turn.recoverable; });
  std::erase_if(live.loops,
                [&](const Loop& loop) { return loop.state == LoopState::deleted || loop.session != live.session.id; });
  // The next exchange may use their tokens for other calls.
  const std::size_t kept = live.link == Link::none || live.link == Link::attaching ? 0 : kFinishedRowsKept;
  auto finished = live.interactions.size() - std::ranges::count_if(live.interactions, &Interaction::live);
  std::erase_if(live.interactions, [&](const Interaction& row) { return !row.live() && finished-- > kept; });
}

}  // namespace
}  // namespace rules

Transition decide(const Live& live, const event::Any& event, const Context& context,
                  std::span<const agent::Event> reports) {
  rules::Step step(live, context);
  rules::catchUp(step);
  rules::fireTimers(step);
  // An agent's event follows the answers that it is owed. Any other comes first, as it may be a stop.
  const bool fromAgent = std::holds_alternative<agent::Event>(event);
  if (fromAgent) rules::passOnOwed(step);
  for (const agent::Event& report : reports) rules::on(step, report);
  Verdict verdict = std::visit([&](const auto& happened) { return rules::on(step, happened); }, event);
  if (!fromAgent) rules::passOnOwed(step);
  // An agent must not be able to have all its requests matched afresh with each thing that it sends.
  rules::retireHopeless(step, fromAgent ? context.now : Time::min());
  if (step.live.session.agent.empty()) {
    rules::concludeAsk(step);
  } else {
    rules::advance(step);
  }
  rules::collectChanges(live, step);
  rules::forgetFinished(step.live);
  return {std::move(step.live), std::move(step.changes), std::move(step.effects), std::move(verdict)};
}

std::string mintId(std::string_view prefix, Time now, std::uint64_t random) {
  return fmt::format("{}_{:011x}{:016x}", prefix, now.time_since_epoch().count(), random);
}

}  // namespace turnpike::sessions

#include "sessions/rules/step.hpp"

#include <algorithm>

#include "sessions/model/involved.hpp"
#include "sessions/policy/approvers.hpp"

namespace turnpike::sessions::rules {

Step::Step(SessionSnapshot before, const Context& context)
    : snapshot(std::move(before)),
      config(context.config),
      now(context.now),
      steadyNow(context.steadyNow),
      stopping(context.stopping),
      newTurns(context.newTurns),
      self(context.self),
      costToday(context.costToday),
      random_(context.seed) {}

Turn* Step::head() {
  const auto first = std::ranges::find_if(snapshot.turns, &Turn::open);
  return first == snapshot.turns.end() ? nullptr : &*first;
}

Interaction* Step::interaction(const InteractionId& id) {
  const auto row = std::ranges::find(snapshot.interactions, id, &Interaction::id);
  return row == snapshot.interactions.end() ? nullptr : &*row;
}

bool Step::allows(const Actor& actor) const {
  return inAllow(config.channel, {identityOf(actor)}) || (actor.isUser() && allowIsIncomplete(config.channel));
}

Person Step::personOf(const Identity& identity) const {
  Participant who{identity};
  for (const Author& author : snapshot.session.workspace.authors) {
    if (identityOf(author.actor) == identity) who.name = author.name;
  }
  if (sender && sender->identity == identity && !sender->name.empty()) who.name = sender->name;
  return config.channel.people.personOf(who);
}

Record& Step::record(const Turn& turn, RecordType type, std::string text) {
  return changes.records.emplace_back(Record{.id = {mint("rec")},
                                             .session = turn.session,
                                             .turn = turn.id,
                                             .type = type,
                                             .text = std::move(text),
                                             .createdAt = now});
}

Output& Step::show(OutputKind kind, const std::string& owner, int index, const Place& place) {
  return changes.outputs.emplace_back(Output{.owner = owner,
                                             .index = index,
                                             .kind = kind,
                                             .session = snapshot.session.id,
                                             .channel = snapshot.session.channel,
                                             .place = place,
                                             .createdAt = now});
}

AuditEvent& Step::audit(AuditType type, Actor actor, std::string detail, const Interaction* row) {
  return changes.events.emplace_back(AuditEvent{.at = now,
                                                .type = type,
                                                .actor = std::move(actor),
                                                .session = snapshot.session.id,
                                                .turn = row ? row->turn : TurnId(),
                                                .interaction = row ? row->id : InteractionId(),
                                                .detail = std::move(detail)});
}

void Step::tell(const Place& place, RichText words) {
  if (!place.room.empty()) show(OutputKind::notice, mint("note"), 0, place).words = std::move(words);
}

void Step::tellAt(const Address& address, const Interaction& row, const RichText& words) {
  Output& notice = show(OutputKind::notice, mint("note"), 0, address.place);
  notice.channel = address.channel;
  notice.words = withNames(words, row, address.channel);
}

void Step::tellAtCards(const Interaction& row, const RichText& words) {
  std::vector<Address> skipped = row.routing.lostCards;
  for (const Recipient& each : row.routing.recipients) {
    const auto isTheirs = [&](const Vote& vote) { return personIn(row, each.account).has(vote.by.identity); };
    if (std::ranges::any_of(row.votes, isTheirs)) skipped.push_back({each.account.channel, Place::topOf(each.room)});
  }
  for (const Address& card : row.cards) {
    if (!contains(skipped, card)) tellAt(card, row, words);
  }
}

}  // namespace turnpike::sessions::rules

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "outbox/render/cards.hpp"
#include "sessions/model/involved.hpp"

// What the asker's conversation shows of a request whose cards went elsewhere.
namespace turnpike::outbox {
namespace {

using sessions::Interaction;
using sessions::RichText;

RichText someOf(std::vector<sessions::Actor> people) {
  const std::size_t more = people.size() - std::min(people.size(), kMostPeopleNamed);
  people.resize(people.size() - more);
  RichText words;
  words.actors(people);
  return more > 0 ? words.say(fmt::format(" and {} more", more)) : words;
}

RichText destinationOf(const Interaction& row, const RenderContext& context) {
  const sessions::Policy& policy = row.policy;
  if (policy.postTo == sessions::kDirectly) return RichText("went to its approvers directly");
  const sessions::Address room{policy.postChannel.empty() ? row.channel : policy.postChannel,
                               policy.postTo.empty() ? row.origin : sessions::Place::topOf(policy.postTo)};
  if (room == row.originAddress()) return RichText("has its card here");
  RichText words("went to its approvers in ");
  const std::string url = context.link ? context.link(room) : "";
  if (url.empty()) words.code(room.place.room);
  words.link("their channel", url);
  return room.channel == row.channel ? words : words.say(" on ").code(room.channel);
}

}  // namespace

RichText unreachedWords(const Interaction& row) {
  RichText words;
  if (!row.pending()) return words;
  std::map<std::string, std::vector<sessions::Actor>> byProblem;
  for (const sessions::Recipient& each : unreachedBy(row)) byProblem[each.problem].push_back(each.account.actor);
  for (const auto& [problem, people] : byProblem) {
    words.say(words.pieces.empty() ? "" : "\n").say("⚠️ Could not reach ").say(someOf(people));
    words.say(" directly: ").code(problem);
  }
  if (!row.routing.lostCards.empty() && row.policy.postTo != sessions::kDirectly && !row.policy.postTo.empty() &&
      std::ranges::count(row.routing.lostCards, sessions::Place::topOf(row.policy.postTo), &sessions::Address::place)) {
    words.say(words.pieces.empty() ? "" : "\n").say("⚠️ Could not post its card in ").code(row.policy.postTo);
  }
  return words;
}

channels::Message renderPointer(const Interaction& row, const RenderContext& context) {
  const CardView view{row, context, row.originAddress()};
  RichText words("Request ");
  const RichText subject = row.request.forAccess ? RichText("access") : RichText().code(briefOf(row.request));
  words.code(row.code).say(" for ").say(subject).say(" ").say(destinationOf(row, context)).say(".\n");
  words.say(row.pending() ? waitingWords(row).say(".") : RichText(settledMark(row)).say(standingOf(row)));
  if (const auto awaited = awaitedBy(row); !awaited.empty()) words.say(" It waits for ").say(someOf(awaited)).say(".");
  channels::Message pointer{.blocks = {view.block(words)}};
  if (const RichText unreached = unreachedWords(row); !unreached.pieces.empty()) {
    pointer.blocks.push_back(view.block(unreached));
  }
  return pointer;
}

}  // namespace turnpike::outbox

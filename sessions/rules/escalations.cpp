#include <fmt/format.h>

#include <algorithm>

#include "base/text/strings.hpp"
#include "sessions/model/involved.hpp"
#include "sessions/policy/approvers.hpp"
#include "sessions/rules/step.hpp"

// The two ways in which a waiting request gains approvers.
namespace turnpike::sessions::rules {
namespace {

constexpr std::size_t kMostNamedInNotice = 20;  // The rest may approve too, but are not mentioned.

RichText endWithPeople(RichText words, std::string_view lead, std::vector<Actor> people) {
  people.resize(std::min(people.size(), kMostNamedInNotice));
  if (!people.empty()) words.say(lead).actors(people);
  return words.say(".");
}

/// A format 3 row has no `agentsExpiry`, so an expiry that the policy did not set is taken as the agent's.
std::optional<Time> agentsExpiryOf(const Interaction& row) {
  const auto& wait = row.policy.expireAfter;
  return wait && row.expiresAt == row.issuedAt() + *wait ? row.routing.agentsExpiry : row.expiresAt;
}

}  // namespace

void escalate(Step& step, Interaction& row) {
  Routing& routing = row.routing;
  const Escalation next = row.policy.escalate.at(static_cast<std::size_t>(routing.escalations++));
  const std::vector<Actor> before = awaitedBy(row);
  const std::vector<std::string> names = step.config.channel.people.flatten(next.to);
  routing.escalatedTo.insert(routing.escalatedTo.end(), names.begin(), names.end());
  sendDirectCards(step, row, names);

  const std::string waited = formatDuration(next.after);
  step.audit(AuditType::escalation, {},
             fmt::format("step {}, after {}: {}", routing.escalations, waited, join(next.to, ", ")), &row);
  std::vector<Actor> added = awaitedBy(row);
  std::erase_if(added, [&](const Actor& each) { return contains(before, each); });
  const RichText words = RichText("Request ").code(row.code).say(" has waited " + waited + ", so it is escalated");
  step.tellAt(row.originAddress(), row, endWithPeople(words, " to ", std::move(added)));
}

Verdict on(Step& step, const event::Reissue& request) {
  Interaction* const row = step.interaction(request.interaction);
  if (row == nullptr) return refuse(RichText("That request is already settled."));
  if (!row->pending()) return refuse(tooLate(*row));

  const std::size_t dropped = std::exchange(row->votes, {}).size();
  Routing& routing = row->routing;
  routing.agentsExpiry = agentsExpiryOf(*row);
  routing.reissuedAt = step.now;
  routing.escalations = 0;
  routing.escalatedTo.clear();
  row->policy = policyFor(*row, step.config);
  std::erase_if(row->people, [&](const Person& each) { return !askedFor(*row, each); });

  // An edit notifies nobody, so the cards that are there already get a notice.
  const std::vector<Address> earlier = row->cards;
  issue(step, *row);
  const std::string approvers = row->policy.approvers.empty() ? "whoever asked" : join(row->policy.approvers, ", ");
  step.audit(AuditType::reissue, request.by.actor(),
             fmt::format("{} of {}; votes dropped: {}", row->policy.quorum, approvers, dropped), row);
  RichText words = RichText("Request ").code(row->code).say(" was reissued under today's policy by ");
  words.actor(request.by.actor()).say(dropped > 0 ? ", and its earlier votes no longer count" : "");
  words = endWithPeople(std::move(words), ". It waits for ", awaitedBy(*row));
  for (const Address& card : earlier) {
    if (!contains(routing.lostCards, card)) step.tellAt(card, *row, words);
  }
  return {};
}

}  // namespace turnpike::sessions::rules

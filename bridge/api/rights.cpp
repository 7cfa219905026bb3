#include "bridge/api/rights.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/text/strings.hpp"
#include "bridge/api/access.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/people_views.hpp"
#include "bridge/runner/registry.hpp"
#include "sessions/model/involved.hpp"
#include "sessions/policy/approvers.hpp"
#include "sessions/policy/decision.hpp"

namespace turnpike::api {
namespace {

/// Groups come from a recent lookup, since an open console would otherwise use up the platform's rate limit.
Task<sessions::Participant> callerAsVoter(const Call& call, std::string channel) {
  if (call.person) co_return *call.person;
  co_return co_await withKnownGroups(call.services, call.actingIn(channel));
}

Rights rightsOfVoter(const sessions::Participant& voter, const sessions::Interaction& row,
                     const sessions::EffectiveConfig& config) {
  Rights rights;
  const auto whyNot = whyNotVote(row, config, voter, sessions::Decision::approve);
  rights.deny = !whyNot || !whyNotVote(row, config, voter, sessions::Decision::deny);
  if (whyNot) {
    const bool unknown = voter.groupsUnknown && !rights.deny;
    rights.whyNot = unknown ? "Your groups could not be looked up, so you cannot answer yet." : whyNot->plain();
    return rights;
  }
  rights.voted = hasApproved(row, config, voter);
  // Once a raised quorum is lowered again, a repeated vote settles it.
  rights.answerable = !rights.voted || approvalStands(row, config);
  rights.approve = rights.answerable && row.kind != sessions::Kind::unknown && row.request.form.unsupported.empty();
  rights.always = rights.approve && mayGrant(row, config, voter);
  return rights;
}

/// The row as it would be under today's policy, with the people that this names.
sessions::Interaction underPolicy(sessions::Interaction row, sessions::Policy policy, const sessions::People& people) {
  row.policy = std::move(policy);
  for (const std::string& name : row.policy.flatApprovers()) {
    auto person = people.named(row.channel, name);
    if (person && !person->key.empty()) row.people.push_back(*std::move(person));
  }
  return row;
}

/// Those whom either policy waits for, and both admit.
std::vector<sessions::Actor> awaitedUnderBoth(const sessions::Interaction& row, const sessions::Interaction& today,
                                              const sessions::EffectiveConfig& config) {
  std::vector<sessions::Actor> awaited;
  std::vector<sessions::Identity> seen;
  for (const sessions::Interaction* each : {&row, &today}) {
    for (const sessions::Actor& actor : awaitedBy(*each)) {
      const sessions::Person person = personIn(*each, actor);
      const auto account = std::ranges::find(person.identities, actor, &sessions::Identity::actor);
      if (account == person.identities.end() || person.hasAnyOf(seen)) continue;
      seen.push_back(*account);
      if (!whyNotVote(row, config, {*account}, sessions::Decision::approve)) awaited.push_back(actor);
    }
  }
  return awaited;
}

bool admitsAnyoneAllowed(const sessions::Policy& policy, const sessions::Interaction& row) {
  if (!policy.approvers.empty()) return contains(policy.approvers, "*");
  return row.sessionKind == sessions::SessionKind::gate || row.requester.isNobody();
}

/// Where no approvers are named, the person whose token put an outside agent's call decides it, if they can.
std::optional<sessions::Identity> decidingOwner(const sessions::Interaction& row, const sessions::Policy& today,
                                                const sessions::EffectiveConfig& config) {
  const bool byDefault = row.policy.approvers.empty() || today.approvers.empty();
  if (row.outsideAgent.empty() || !row.policy.allowSelf || !byDefault) return std::nullopt;
  const sessions::Person owner =
      config.channel.people.personOf(sessions::Identity::named(row.channel, row.requester.text()));
  const sessions::Identity* account = owner.accountIn(row.channel);
  if (account == nullptr || !account->actor.isUser()) return std::nullopt;
  if (whyNotVote(row, config, {*account}, sessions::Decision::deny)) return std::nullopt;
  return *account;
}

Json textsOf(const std::vector<sessions::Actor>& actors) {
  Json texts = Json::array();
  for (const sessions::Actor& actor : actors) texts.push_back(actor.text());
  return texts;
}

}  // namespace

Task<Rights> rightsIn(const Call& call, const sessions::Interaction& row) {
  if (!row.pending() || !hasScope(call.token, Scope::respond)) co_return Rights();
  const sessions::Participant voter = co_await callerAsVoter(call, row.channel);
  co_return rightsOfVoter(voter, row, call.services.dispatcher.registry().configFor(row));
}

Task<Json> viewFor(const Call& call, const sessions::Interaction& row) {
  const Rights rights = co_await rightsIn(call, row);
  Json whole = view(row, call.services);
  if (!row.pending()) co_return whole;
  const bool admin = hasScope(call.token, Scope::admin);
  const bool ownGate = row.sessionKind == sessions::SessionKind::gate && row.requester == call.actor();
  whole["you"] = {{"answerable", rights.answerable},
                  {"voted", rights.voted},
                  {"approve", rights.approve},
                  {"always", rights.always},
                  {"deny", rights.deny},
                  {"reissue", admin && call.services.channels.contains(row.channel)},
                  {"retire", admin || (ownGate && hasScope(call.token, Scope::ask))},
                  {"why_not", orNull(rights.whyNot)}};
  co_return whole;
}

Json tallyView(const sessions::Interaction& row, const Services& services, Json& names) {
  if (!row.pending()) return {};
  const sessions::EffectiveConfig config = services.dispatcher.registry().configFor(row);
  const sessions::Policy policy = policyFor(row, config);
  const bool changed = policy.flatApprovers() != row.policy.flatApprovers() || policy.quorum != row.policy.quorum ||
                       policy.allowSelf != row.policy.allowSelf;
  std::vector<sessions::Actor> awaited = awaitedBy(row);
  if (changed) {
    const sessions::Interaction today = underPolicy(row, policy, config.channel.people);
    awaited = awaitedUnderBoth(row, today, config);
    for (const sessions::Actor& actor : awaited) {
      const sessions::Person person = personIn(today, actor);
      if (!person.displayName().empty()) names.emplace(actor.text(), personView(person, services));
    }
  }
  const auto owner = decidingOwner(row, policy, config);
  if (owner && !contains(awaited, owner->actor) && !hasApproved(row, config, {*owner})) {
    awaited.insert(awaited.begin(), owner->actor);
    const sessions::Person person = config.channel.people.personOf(*owner);
    if (!person.displayName().empty()) names.emplace(owner->actor.text(), personView(person, services));
  }
  return {{"needed", std::max(policy.quorum, row.policy.quorum)},
          {"counted", textsOf(countedApprovers(row, config))},
          {"awaited", textsOf(awaited)},
          {"anyone", !owner && admitsAnyoneAllowed(row.policy, row) && admitsAnyoneAllowed(policy, row)},
          {"policy_changed", changed}};
}

}  // namespace turnpike::api

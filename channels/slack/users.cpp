#include "channels/slack/users.hpp"

#include <functional>

#include "base/async/within.hpp"
#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "channels/common/api_calls.hpp"
#include "channels/slack/events.hpp"
#include "channels/slack/slack.hpp"

namespace turnpike::channels::slack {
namespace {

/// Later messages in the conversation wait behind the one that needs a lookup.
constexpr Duration kUserLookupTimeout = 2s;
constexpr Duration kGroupLookupTimeout = 5s;

/// Past this, all are forgotten and looked up afresh.
constexpr std::size_t kMaxKnownUsers = 2'000;

constexpr int kMaxWorkspaces = 1'000;  // Of an organisation. A group in a further one is not found.

/// On Enterprise Grid a colleague's `team_id` may be any of the organisation's workspaces.
bool isInOurOrganisation(const Json& user, const BotAccount& us) {
  const std::string team = stringAt(user, "team_id");
  if (!team.empty() && (team == us.team || team == us.enterprise)) return true;
  return !us.enterprise.empty() && stringAt(member(user, "enterprise_user"), "enterprise_id") == us.enterprise;
}

User readUser(const Json& json, const BotAccount& us) {
  User user{.name = nameIn(member(json, "profile")), .teams = stringsAt(member(json, "enterprise_user"), "teams")};
  if (user.name.empty()) user.name = nameIn(json);
  if (user.name.empty()) user.name = stringAt(json, "name");
  user.guest = flagAt(json, "is_restricted") || flagAt(json, "is_ultra_restricted") || flagAt(json, "is_stranger") ||
               flagAt(json, "is_bot") || !isInOurOrganisation(json, us);
  user.deactivated = flagAt(json, "deleted");
  const std::string team = stringAt(json, "team_id");
  if (!team.empty() && !contains(user.teams, team)) user.teams.push_back(team);
  return user;
}

Result<bool> listsMember(const std::optional<CallResult<>>& reply, const std::string& user) {
  if (!reply) return fail("Slack did not answer usergroups.users.list in time");
  if (!*reply) return fail(Error{reply->error().why});
  if (!member(**reply, "users").is_array()) return fail("Slack gave no list of its members; check api_url");
  return contains(member(**reply, "users"), Json(user));
}

Task<CallResult<>> callForMembers(Api& api, const std::string& group, const std::string& team) {
  net::Fields arguments{{"usergroup", group}};
  if (!team.empty()) arguments.emplace_back("team_id", team);
  return api.call("usergroups.users.list", std::move(arguments));
}

bool mayBeInAnotherTeam(const CallResult<>& reply) {
  if (reply || reply.error().code.empty()) return false;
  return reply.error().status != Sent::Status::retry && reply.error().status != Sent::Status::blocked;
}

}  // namespace

std::shared_ptr<const Users::Lookup> Users::lookUp(const std::string& id, MaxAge maxAge) {
  if (const auto found = lookups_.find(id); found != lookups_.end()) {
    const auto& [user, ended] = *found->second;
    if (!user || executor_.steadyNow() - ended < (*user ? maxAge.answer : maxAge.failure)) return found->second;
  } else if (lookups_.size() == kMaxKnownUsers) {
    lookups_.clear();
  }
  const auto lookup = std::make_shared<Lookup>();
  lookups_[id] = lookup;
  scope_.spawn(fill(id, lookup));
  return lookup;
}

Task<Result<User>> Users::wait(std::shared_ptr<const Lookup> lookup, Duration timeout) {
  const std::function<bool()> hasEnded = [&lookup] { return lookup->user.has_value(); };
  if (!hasEnded()) co_await ended_.until(hasEnded, timeout);
  if (!lookup->user) co_return fail("Slack did not answer users.info in time");
  co_return *lookup->user;
}

Task<Result<User>> Users::find(std::string id) { return wait(lookUp(id, kForAccess), kUserLookupTimeout); }

bool Users::isGuest(const User& user, bool otherTeam) const {
  // Only on Enterprise Grid can another team be a part of our organisation.
  return user.guest || (otherTeam && api_.identity().value_or(BotAccount()).enterprise.empty());
}

bool Users::isKnownMember(const std::string& id) const {
  const auto found = lookups_.find(id);
  return found != lookups_.end() && !found->second->user.value_or(User()).value_or(User()).guest;
}

std::string Users::knownName(const std::string& id) const {
  const auto found = lookups_.find(id);
  return found == lookups_.end() ? "" : found->second->user.value_or(User()).value_or(User()).name;
}

Task<> Users::fill(std::string id, std::shared_ptr<Lookup> lookup) {
  auto user = co_await within(executor_, kUserLookupTimeout, fetch(std::move(id)));
  if (!user) user.emplace(fail("Slack did not answer users.info in time"));
  *lookup = {std::move(user), executor_.steadyNow()};
  ended_.notify();
}

Task<Result<User>> Users::fetch(std::string id) {
  if (executor_.steadyNow() < limitedUntil_) co_return fail("Slack's rate limit for users.info has been reached");
  // A node that does not hold the socket has not yet asked who we are.
  const auto us = co_await api_.identify();
  if (!us) co_return fail(Error{us.error().why});
  net::Fields arguments{{"user", std::move(id)}};
  const auto reply = co_await api_.call("users.info", std::move(arguments));
  if (!reply && reply.error().retryAfter) limitedUntil_ = executor_.steadyNow() + *reply.error().retryAfter;
  if (!reply) co_return fail(Error{reply.error().why});
  if (!member(*reply, "user").is_object()) co_return fail("Slack's users.info gave no user; check api_url");
  co_return readUser(member(*reply, "user"), *us);
}

/// An org-wide token must name the group's workspace. If `user` is in the group, that is one of theirs.
Task<CallResult<>> Users::listMembers(std::string group, std::string user) {
  const auto us = co_await api_.identify();
  if (!us) co_return tl::unexpected(us.error());
  if (!us->orgWide) co_return co_await callForMembers(api_, group, "");
  if (teams_.contains(group)) {
    auto reply = co_await callForMembers(api_, group, teams_.at(group));
    if (!mayBeInAnotherTeam(reply)) co_return reply;
  }
  auto teams = co_await workspacesOf(std::move(user));
  if (!teams) co_return tl::unexpected(teams.error());
  if (!contains(*teams, us->enterprise)) teams->push_back(us->enterprise);  // For the organisation's own.
  CallResult<> reply;
  for (const std::string& team : *teams) {
    reply = co_await callForMembers(api_, group, team);
    if (reply) teams_[group] = team;
    if (!mayBeInAnotherTeam(reply)) break;
  }
  co_return reply;
}

/// With no user, all that the app is installed in.
Task<CallResult<std::vector<std::string>>> Users::workspacesOf(std::string user) {
  if (!user.empty()) {
    const Result<User> found = co_await find(std::move(user));
    if (!found) co_return tl::unexpected(CallFailure{.why = found.error().message});
    co_return found->teams;
  }
  net::Fields arguments{{"limit", std::to_string(kMaxWorkspaces)}};
  const auto reply = co_await api_.call("auth.teams.list", std::move(arguments));
  if (!reply) co_return tl::unexpected(reply.error());
  std::vector<std::string> teams;
  for (const Json& team : arrayAt(*reply, "teams")) teams.push_back(stringAt(team, "id"));
  co_return teams;
}

Task<LookupResult<std::vector<std::string>>> Users::membersOf(std::string group) {
  const auto reply = co_await listMembers(std::move(group), "");
  if (!reply && lacksScope(reply.error())) co_return refusedLookup(reply.error().why);
  if (!reply) co_return tl::unexpected(reply.error().sent());
  if (!member(*reply, "users").is_array()) co_return refusedLookup("Slack gave no list of its members; check api_url");
  co_return stringsAt(*reply, "users");
}

Task<> Users::checkGroup(std::string group, std::string user, Promise<Result<bool>> isMember) {
  const auto reply = co_await within(executor_, kGroupLookupTimeout, listMembers(std::move(group), user));
  isMember.set(listsMember(reply, user));
}

Task<Result<std::vector<std::string>>> Users::groupsOf(std::string user, std::vector<std::string> names) {
  Scope lookups;
  std::map<std::string, Promise<Result<bool>>> memberships;
  for (const std::string& name : names) {
    if (!isGroup(name) || memberships.contains(name)) continue;
    lookups.spawn(checkGroup(name, user, memberships.try_emplace(name, executor_).first->second));
  }

  std::vector<std::string> confirmed;
  std::vector<std::string> failures;
  for (const auto& membership : memberships) {
    const std::string& group = membership.first;
    const Result<bool> isMember = co_await membership.second.wait();
    if (!isMember) failures.push_back(fmt::format("user group {}: {}", group, isMember.error().message));
    if (isMember.value_or(false)) confirmed.push_back(group);
  }
  co_return confirmedGroups(std::move(confirmed), failures);
}

}  // namespace turnpike::channels::slack

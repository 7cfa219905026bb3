#include "channels/teams/roster.hpp"

#include <utility>

#include "base/async/within.hpp"
#include "base/text/strings.hpp"
#include "channels/common/api_calls.hpp"
#include "channels/teams/ids.hpp"
#include "channels/teams/teams.hpp"
#include "net/http/url.hpp"

namespace turnpike::channels::teams {
namespace {

constexpr Duration kPersonLookupTimeout = 2s;
constexpr Duration kGroupLookupTimeout = 5s;
constexpr Duration kLookupLife = 5min;
constexpr std::size_t kMaxKnownPeople = 2'000;  // Past this, all are forgotten and looked up afresh.
constexpr int kRosterPageSize = 500;
constexpr int kMaxRosterPages = 50;  // A team has at most 25,000 members.

std::string objectIdOf(const Json& member) {
  return lowercase(stringAt(member, member.contains("aadObjectId") ? "aadObjectId" : "objectId"));
}

}  // namespace

Roster::Person& Roster::personOf(const std::string& user) {
  if (people_.size() >= kMaxKnownPeople && !people_.contains(user)) people_.clear();
  return people_[user];
}

void Roster::note(const Json& account) {
  const std::string user = objectIdOf(account);
  if (user.empty()) return;
  Account& known = personOf(user).account;
  if (std::string id = stringAt(account, "id"); !id.empty()) known.id = std::move(id);
  if (std::string name = stringAt(account, "name"); !name.empty()) known.name = std::move(name);
}

/// A guest has an account in our tenant, which only its role and its principal name give away.
bool Roster::isOutsider(const Json& member) const {
  const std::string role = lowercase(stringAt(member, "userRole"));
  return role == "guest" || role == "anonymous" || lowercase(stringAt(member, "tenantId")) != settings_.tenantId ||
         lowercase(stringAt(member, "userPrincipalName")).find("#ext#") != std::string::npos;
}

Task<CallResult<bool>> Roster::lookUp(std::string room, std::string user) {
  if (room.empty()) {
    const auto direct = co_await directRoom(user);
    if (!direct) co_return tl::unexpected(CallFailure{direct.error().status, direct.error().why});
    room = *direct;
  }
  const auto found = co_await connector_.call("GET", conversationPath(room) + "/members/" + net::urlEncode(user));
  if (!found) co_return tl::unexpected(found.error());
  if (objectIdOf(*found) != user) co_return tl::unexpected(CallFailure{.why = "Teams did not describe that member"});
  note(*found);
  Person& person = personOf(user);
  person.guest = isOutsider(*found);
  person.lookedUpUntil = executor_.steadyNow() + kLookupLife;
  co_return person.guest;
}

Task<bool> Roster::lookUpNames(std::string room, std::vector<std::string> users) {
  for (const std::string& user : users) {
    Person& person = personOf(user);
    if (!person.account.name.empty() || executor_.steadyNow() < person.missingUntil || !isGuid(user)) continue;
    person.missingUntil = executor_.steadyNow() + kLookupLife;
    auto found = co_await lookUp(room, user);
    if (!found && !room.empty() && found.error().status == Sent::Status::refused) found = co_await lookUp("", user);
    if (!found) log::debug("{}", found.error().why);
  }
  co_return true;
}

Task<Accounts> Roster::accountsOf(std::string room, std::vector<std::string> users) {
  if (!users.empty()) co_await within(executor_, kPersonLookupTimeout, lookUpNames(std::move(room), users));
  Accounts accounts;
  for (const std::string& user : users) {
    const Account& known = personOf(user).account;
    accounts[user] = {known.id.empty() ? user : known.id, known.name.empty() ? user : known.name};
  }
  co_return accounts;
}

Task<Result<bool>> Roster::isGuest(std::string room, std::string user) {
  if (const Person& known = personOf(user); executor_.steadyNow() < known.lookedUpUntil) co_return known.guest;
  const auto guest = co_await within(executor_, kPersonLookupTimeout, lookUp(std::move(room), std::move(user)));
  if (!guest) co_return fail("Teams did not describe that member in time");
  if (!*guest) co_return fail("{}", guest->error().why);
  co_return **guest;
}

Task<LookupResult<std::string>> Roster::directRoom(std::string user) {
  const Person known = personOf(user);
  if (!known.directRoom.empty()) co_return known.directRoom;
  Json chat{{"isGroup", false}, {"tenantId", settings_.tenantId}};
  chat["bot"]["id"] = "28:" + settings_.appId;
  chat["members"][0]["id"] = known.account.id.empty() ? user : known.account.id;
  chat["channelData"]["tenant"]["id"] = settings_.tenantId;
  const auto opened = co_await connector_.call("POST", "/v3/conversations", std::move(chat));
  if (!opened) co_return tl::unexpected(repeatable(opened.error().sent()));
  std::string room = stringAt(*opened, "id");
  if (room.empty()) co_return refusedLookup("Teams named no chat with that person");
  personOf(user).directRoom = room;
  co_return room;
}

Task<LookupResult<std::vector<std::string>>> Roster::membersOf(std::string group) {
  std::vector<std::string> users;
  std::string next;
  for (int pages = 0; pages < kMaxRosterPages; ++pages) {
    std::string path = fmt::format("{}/pagedmembers?pageSize={}", conversationPath(group), kRosterPageSize);
    if (!next.empty()) path += "&continuationToken=" + net::urlEncode(next);
    const auto page = co_await connector_.call("GET", std::move(path));
    if (!page) co_return tl::unexpected(repeatable(page.error().sent()));
    if (!member(*page, "members").is_array()) co_return refusedLookup("Teams gave no list of its members");
    for (const Json& each : arrayAt(*page, "members")) {
      if (isOutsider(each) || objectIdOf(each).empty()) continue;
      note(each);  // An object id opens a chat only with someone who has added the app for themselves.
      users.push_back(objectIdOf(each));
    }
    next = stringAt(*page, "continuationToken");
    if (next.empty()) co_return users;
  }
  co_return refusedLookup(fmt::format("it has more than {} pages of members", kMaxRosterPages));
}

Task<Result<std::vector<std::string>>> Roster::groupsOf(std::string user, std::vector<std::string> names) {
  std::vector<std::string> confirmed;
  std::vector<std::string> failures;
  for (const std::string& name : names) {
    if (!isGroup(name) || contains(confirmed, name)) continue;
    const auto guest = co_await within(executor_, kGroupLookupTimeout, lookUp(name, user));
    if (!guest) {
      failures.push_back(name + ": Teams did not answer in time");
    } else if (*guest) {
      if (!**guest) confirmed.push_back(name);
    } else if (guest->error().code != "MemberNotFoundInConversation") {
      failures.push_back(name + ": " + guest->error().why);
    }
  }
  co_return confirmedGroups(std::move(confirmed), failures);
}

}  // namespace turnpike::channels::teams

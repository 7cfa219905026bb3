#include "channels/mattermost/directory.hpp"

#include <set>

#include "base/async/within.hpp"
#include "base/text/strings.hpp"
#include "channels/common/api_calls.hpp"
#include "channels/mattermost/mattermost.hpp"

namespace turnpike::channels::mattermost {
namespace {

constexpr Duration kUserLife = 1min;
constexpr Duration kGroupsTimeout = 5s;  // For all the groups that one answer needs.

/// Past these, all are forgotten and looked up afresh.
constexpr std::size_t kMaxKnownUsers = 2'000;
constexpr std::size_t kMaxKnownRooms = 20'000;

constexpr std::size_t kMembersPerPage = 200;
constexpr std::size_t kMaxMembers = 5'000;

User readUser(const Json& json) {
  User user{.username = stringAt(json, "username"),
            .name = std::string(trim(stringAt(json, "first_name") + " " + stringAt(json, "last_name")))};
  if (user.name.empty()) user.name = stringAt(json, "nickname");
  if (user.name.empty()) user.name = user.username;
  const std::string roles = stringAt(json, "roles");
  user.guest =
      contains(split(roles, ' '), "system_guest") || flagAt(json, "is_bot") || !stringAt(json, "remote_id").empty();
  user.deactivated = millisAt(json, "delete_at") > 0;
  return user;
}

}  // namespace

bool isGroup(std::string_view id) { return id.starts_with(kGroupMark) && isId(id.substr(kGroupMark.size())); }

Task<CallResult<Users>> Directory::users(std::vector<std::string> ids, Duration timeout) {
  Users found;
  std::set<std::string> missing;
  for (const std::string& id : ids) {
    if (const auto known = users_.find(id); known != users_.end() && executor_.steadyNow() < known->second.expiry) {
      found[id] = known->second.user;
    } else if (isId(id)) {
      missing.insert(id);
    }
  }
  if (missing.empty()) co_return found;

  const Json wanted = missing;
  const auto reply = co_await api_.post("/users/ids", wanted, timeout);
  if (!reply) co_return tl::unexpected(reply.error());
  if (users_.size() >= kMaxKnownUsers) users_.clear();
  for (const Json& each : *reply) {
    const std::string id = stringAt(each, "id");
    if (!missing.contains(id)) continue;
    found[id] = readUser(each);
    users_[id] = {found[id], executor_.steadyNow() + kUserLife};
  }
  co_return found;
}

Task<Result<User>> Directory::user(std::string id, Duration timeout) {
  const auto found = co_await users(std::vector<std::string>(1, id), timeout);
  if (!found) co_return fail(Error{found.error().why});
  if (!found->contains(id)) co_return fail("Mattermost shows the bot no such user");
  co_return found->at(id);
}

Task<CallResult<std::map<std::string, std::string>>> Directory::mentionNames(std::vector<std::string> ids) {
  std::map<std::string, std::string> names;
  const auto found = co_await users(ids, kCallTimeout);
  if (!found && found.error().status != Sent::Status::refused) co_return tl::unexpected(found.error());
  for (const auto& [id, user] : found.value_or(Users())) names[id] = user.username;
  for (const std::string& id : ids) {
    if (!isGroup(id) || names.contains(id)) continue;
    const auto group = co_await fetchGroup(id);
    if (group) names[id] = stringAt(*group, "name");
  }
  co_return names;
}

Task<CallResult<>> Directory::fetchGroup(std::string_view group) {
  return api_.get(fmt::format("/groups/{}", group.substr(kGroupMark.size())), kConnectTimeout);
}

Task<CallResult<void>> Directory::checkCustomGroupsAreClosed() {
  const Json everyone = Json::array({"system_user", "system_guest"});
  const auto roles = co_await api_.post("/roles/names", everyone, kConnectTimeout);
  if (!roles) co_return tl::unexpected(roles.error());
  if (!roles->is_array() || roles->empty()) co_return refusedCall("Mattermost does not say who may change it");
  for (const Json& role : *roles) {
    const std::vector<std::string> granted = stringsAt(role, "permissions");
    // Restoring a deleted group brings back its members.
    if (contains(granted, "manage_custom_group_members") || contains(granted, "restore_custom_group")) {
      co_return refusedCall(
          "anyone may join or restore a custom group, so nobody counts as its member; in the System Console, under "
          "Permissions, take Manage members and Restore under Custom Groups away from All Members");
    }
  }
  co_return CallResult<void>();
}

Task<CallResult<std::vector<std::string>>> Directory::membersOf(std::string group) {
  if (!isGroup(group)) co_return refusedCall("that is not the id of a group");
  const auto about = co_await fetchGroup(group);
  if (!about) co_return tl::unexpected(about.error());
  std::vector<std::string> members;
  if (millisAt(*about, "delete_at") > 0) co_return members;
  if (stringAt(*about, "source") == "custom") {
    const auto closed = co_await checkCustomGroupsAreClosed();
    if (!closed) co_return tl::unexpected(closed.error());
  }

  for (std::size_t page = 0; page * kMembersPerPage <= kMaxMembers; ++page) {
    const auto reply = co_await api_.get(
        fmt::format("/users?in_group={}&page={}&per_page={}", group.substr(kGroupMark.size()), page, kMembersPerPage));
    if (!reply) co_return tl::unexpected(reply.error());
    if (!reply->is_array()) co_return refusedCall("Mattermost gave no list of its members");
    for (const Json& each : *reply) {
      if (!readUser(each).deactivated) members.push_back(stringAt(each, "id"));
    }
    if (reply->size() < kMembersPerPage && members.size() <= kMaxMembers) co_return members;
  }
  co_return refusedCall(fmt::format("it has more than the limit of {} members", kMaxMembers));
}

Task<Result<std::vector<std::string>>> Directory::groupsOf(std::string user, std::vector<std::string> names) {
  const Instant deadline = executor_.steadyNow() + kGroupsTimeout;
  std::vector<std::string> confirmed;
  std::vector<std::string> failures;
  for (const std::string& name : names) {
    if (!isGroup(name) || contains(confirmed, name)) continue;
    const auto members = co_await within(executor_, deadline - executor_.steadyNow(), membersOf(name));
    if (!members || !*members) {
      failures.push_back(name + ": " + (members ? members->error().why : "Mattermost did not answer in time"));
    } else if (contains(**members, user)) {
      confirmed.push_back(name);
    }
  }
  co_return confirmedGroups(std::move(confirmed), failures);
}

void Directory::noteRoom(const std::string& room, std::string_view type) {
  if (type.empty()) return;
  if (direct_.size() >= kMaxKnownRooms) direct_.clear();
  direct_[room] = type == "D";
}

Task<CallResult<bool>> Directory::isDirect(std::string room) {
  if (const auto known = direct_.find(room); known != direct_.end()) co_return known->second;
  const auto reply = co_await api_.get("/channels/" + room, kConnectTimeout);
  if (!reply && reply.error().status == Sent::Status::refused) co_return false;  // We have left it.
  if (!reply) co_return tl::unexpected(reply.error());
  noteRoom(room, stringAt(*reply, "type"));
  co_return stringAt(*reply, "type") == "D";
}

Task<CallResult<std::string>> Directory::directRoom(std::string user) {
  if (!isId(user)) co_return refusedCall("that is not the id of a Mattermost user");
  const auto us = co_await api_.account();
  if (!us) co_return tl::unexpected(us.error());
  const Json pair = Json::array({us->id, user});
  const auto reply = co_await api_.post("/channels/direct", pair);
  if (!reply) co_return tl::unexpected(reply.error());
  std::string room = stringAt(*reply, "id");
  if (!isId(room)) co_return refusedCall("Mattermost gave the direct chat no id");
  noteRoom(room, "D");
  co_return room;
}

}  // namespace turnpike::channels::mattermost

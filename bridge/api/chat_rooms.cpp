#include "bridge/api/chat_rooms.hpp"

#include "base/crypto.hpp"
#include "base/text/strings.hpp"
#include "bridge/api/access.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/routes.hpp"
#include "bridge/runner/registry.hpp"
#include "channels/common/stored_chat.hpp"
#include "sessions/policy/approvers.hpp"

namespace turnpike::api {
namespace {

// A longer field gets a 400.
constexpr std::size_t kMaxChatTextBytes = 64'000;
constexpr std::size_t kMaxChatNameBytes = 255;
constexpr int kMaxListedRooms = 200;  // The others can be opened by name.

OrProblem<std::string> chatRoom(const Call& call, std::string given) {
  if (chatNamedBy(call) == nullptr) return tl::unexpected(noSuchChat());
  if (given.empty()) return call.actor().text();
  if (channels::isRoomName(given)) return given;
  return refuse(400, "A room's name has up to 64 letters, digits, _ and -, with no spaces.");
}

bool mayInstruct(const Call& call, const std::string& channel) {
  const sessions::EffectiveConfig config = call.services.dispatcher.registry().config(channel, {});
  return hasScope(call.token, Scope::respond) && sessions::inAllow(config.channel, call.actingIn(channel));
}

}  // namespace

const ChannelInfo* chatNamedBy(const Call& call) {
  const auto found = call.services.channels.find(call.id);
  const bool isChat = found != call.services.channels.end() && found->second.channel->abilities().console;
  return isChat ? &found->second : nullptr;
}

net::Response noSuchChat() { return problem(404, "There is no channel of that name with type: web."); }

bool isAnothersRoom(std::string_view room, const Call& call) {
  return channels::isDirectRoom(room) && room != call.actor().text();
}

net::Response notYourRoom() { return problem(403, "That room is someone else's own."); }

bool isShownTo(const sessions::StoredChatMessage& stored, const Call& call) {
  return stored.whisperTo.empty() || stored.whisperTo == call.actor().text();
}

OrProblem<std::string> roomToRead(const Call& call) {
  auto room = chatRoom(call, call.parameter("room"));
  if (room && !call.mayReadRoom(*room)) return tl::unexpected(notYourRoom());
  return room;
}

OrProblem<std::string> roomToWriteIn(const Call& call, std::initializer_list<std::string_view> required) {
  for (const auto name : sessions::names("room", "key", "text", "reply_to", "message", "action", "value", "turn_id")) {
    const auto text = call.text(name, name == "text" ? kMaxChatTextBytes : kMaxChatNameBytes);
    if (!text) return tl::unexpected(text.error());
    if (contains(required, name) && trim(*text).empty()) return refuse(400, "{} is required.", name);
  }
  auto room = chatRoom(call, stringAt(call.body, "room"));
  if (room && isAnothersRoom(*room, call)) return tl::unexpected(notYourRoom());
  return room;
}

OrProblem<void> checkMayInstruct(const Call& call) {
  if (mayInstruct(call, call.id)) return {};
  return refuse(403, "You are not allowed to use this chat. An admin can add {} to its allow list.",
                call.actor().text());
}

std::string digestOfKey(const Call& call, const std::string& room, const std::string& key) {
  const Json identity = Json::array({call.actor().text(), room, key.empty() ? secureRandomHex(16) : key});
  return sha256Hex(toText(identity)).substr(0, 32);
}

Task<net::Response> listChats(Call call) {
  Json chats = Json::array();
  for (const auto& [name, info] : call.services.channels) {
    if (!info.channel->abilities().console) continue;
    chats.push_back({{"channel", name},
                     {"agent", info.agent},
                     {"own_room", call.actor().text()},
                     {"may_instruct", mayInstruct(call, name)}});
  }
  co_return jsonResponse({{"chats", std::move(chats)}});
}

Task<net::Response> listChatRooms(Call call) {
  if (chatNamedBy(call) == nullptr) co_return noSuchChat();
  const sessions::query::ChatRooms query{call.id, channels::fileRoomOf(""), kMaxListedRooms};
  const auto found = co_await call.read(query);
  if (!found) co_return found.error();
  Json rooms = Json::array();
  for (const auto& [name, lastAt, waiting, session] : *found) {
    if (!call.mayReadRoom(name)) continue;
    rooms.push_back(
        {{"name", name}, {"last_at", formatTime(lastAt)}, {"waiting", waiting}, {"session_id", orNull(session.text)}});
  }
  co_return jsonResponse({{"rooms", std::move(rooms)}});
}

/// A channel may choose its own words for a stop, so the console cannot say one.
Task<net::Response> stopChatTurn(Call call) {
  const auto room = roomToWriteIn(call, {});
  if (!room) co_return room.error();
  if (const auto allowed = checkMayInstruct(call); !allowed) co_return allowed.error();
  const sessions::query::OpenSession query{call.id, *room};
  const auto session = co_await call.read(query);
  if (!session) co_return session.error();
  if (!*session) co_return problem(409, "Nothing is running here.");
  const sessions::Provenance provenance(sessions::Cause::userStop, call.actor());
  const sessions::TurnId turn{stringAt(call.body, "turn_id")};
  co_return co_await turnResponse(call.services.dispatcher.cancelSession((*session)->id, provenance, turn));
}

}  // namespace turnpike::api

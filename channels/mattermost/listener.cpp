#include "channels/mattermost/listener.hpp"

#include <algorithm>

#include "base/async/within.hpp"

namespace turnpike::channels::mattermost {
namespace {

/// A socket whose token is revoked stays open, and only falls silent. The API's own ping shows that.
constexpr Duration kPingInterval = 30s;

Disconnect socketEnded(std::string_view why) { return {fmt::format("the WebSocket to Mattermost ended: {}", why)}; }

}  // namespace

Task<> Listener::run() {
  return reconnector_.run([this] { return connectAndListen(); });
}

Task<Disconnect> Listener::connectAndListen() {
  const auto us = co_await api_.identify();
  if (!us) co_return Disconnect::after(us.error());
  const auto socket = co_await api_.openSocket(executor_);
  if (!socket) co_return Disconnect::after(socket.error());
  const auto cursor = co_await backfill_.run(*us);
  if (!cursor) co_return Disconnect::after(cursor.error());
  committed_ = cursor_ = *cursor;
  reconnector_.connected();
  co_return co_await listen(**socket, *us);
}

Task<Disconnect> Listener::listen(net::WebSocket& socket, Account us) {
  std::int64_t pings = 0;
  bool heard = true;  // Since the last ping.
  std::int64_t sequence = 0;
  Instant nextPing = executor_.steadyNow() + kPingInterval;
  while (true) {
    if (executor_.steadyNow() >= nextPing) {
      if (!std::exchange(heard, false)) co_return socketEnded("it did not answer a ping");
      const auto saved = co_await commit(std::vector<Inbound>(), cursor_.last != committed_.last);
      if (!saved) co_return Disconnect::after(saved.error());
      socket.send(toText({{"seq", ++pings}, {"action", "ping"}}));
      nextPing = executor_.steadyNow() + kPingInterval;
    }
    const auto text = co_await within(executor_, nextPing - executor_.steadyNow(), socket.receive());
    if (!text) continue;
    if (!*text) co_return socketEnded(text->error().message);
    heard = true;

    Json frame = parseJson(**text).value_or(Json());
    if (stringAt(frame, "status") == "FAIL") co_return socketEnded("the server no longer takes bot_token");
    const auto number = integerAt(frame, "seq");
    if (!number) continue;
    if (*number != ++sequence) co_return socketEnded("an event was skipped");
    const auto received = co_await receive(std::move(frame), us);
    if (!received) co_return Disconnect::after(received.error());
  }
}

Task<CallResult<void>> Listener::receive(Json frame, Account us) {
  const std::string event = stringAt(frame, "event");
  const bool isReaction = event == "reaction_added";
  if (!isReaction && event != "posted" && event != "post_edited" && event != "post_deleted")
    co_return CallResult<void>();

  // Each is JSON inside a string.
  const Json& data = member(frame, "data");
  const Json subject = parseJson(stringAt(data, isReaction ? "reaction" : "post")).value_or(Json());
  const std::string room = stringAt(isReaction ? member(frame, "broadcast") : subject, "channel_id");
  if (!isId(room) || !subject.is_object()) {
    log::warn("dropped a malformed {} event from Mattermost", event);
    co_return CallResult<void>();
  }
  directory_.noteRoom(room, stringAt(data, "channel_type"));
  const auto direct = co_await directory_.isDirect(room);
  if (!direct) co_return tl::unexpected(direct.error());

  RoomEvents read(room, *direct, std::move(us));
  if (event == "posted") read.addPost(subject);
  if (event == "post_edited") read.addEdit(subject);
  if (event == "post_deleted") read.addDeletion(subject);
  if (isReaction) read.addReaction(subject);
  for (const Ignored& each : read.ignored) inbox_.ignored(each);

  if (event == "posted") cursor_.advance(millisAt(subject, "create_at"), executor_.now());
  // Chatter is not worth a write, but a backfill must know which mentions we have had.
  const bool addressed = std::ranges::any_of(read.events, &Inbound::addressed);
  co_return co_await commit(std::move(read.events), addressed);
}

Task<CallResult<void>> Listener::commit(std::vector<Inbound> events, bool withCursor) {
  if (events.empty() && !withCursor) co_return CallResult<void>();
  Checkpoint checkpoint;
  if (withCursor) checkpoint.cursor = cursor_.toString();
  const auto stored = co_await inbox_.commit(std::move(events), std::move(checkpoint));
  if (!stored) co_return tl::unexpected(notStored("Mattermost", stored.error()));
  if (withCursor) committed_ = cursor_;
  co_return CallResult<void>();
}

}  // namespace turnpike::channels::mattermost

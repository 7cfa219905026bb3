#include "channels/matrix/receiver.hpp"

#include <algorithm>
#include <iterator>

#include "base/log.hpp"
#include "channels/matrix/timeline.hpp"

namespace turnpike::channels::matrix {
namespace {

constexpr Duration kLongPoll = 30s;
constexpr Duration kSyncTimeout = 60s;

const Json::object_t& roomsIn(const Json& batch, std::string_view section) {
  static const Json::object_t kNone;
  const Json& rooms = member(member(batch, "rooms"), section);
  return rooms.is_object() ? rooms.get_ref<const Json::object_t&>() : kNone;
}

const Json::array_t& eventsIn(const Json& update, std::string_view part) {
  return arrayAt(member(update, part), "events");
}

Invite inviteIn(const Json& update, std::string_view us) {
  Invite invite;
  for (const Json& event : eventsIn(update, "invite_state")) {
    const Json& content = member(event, "content");
    if (stringAt(event, "type") != "m.room.member" || stringAt(event, "state_key") != us) continue;
    if (stringAt(content, "membership") == "invite") invite = {stringAt(event, "sender"), flagAt(content, "is_direct")};
  }
  return invite;
}

}  // namespace

Receiver::Receiver(Executor& executor, Api& api, Rooms& rooms, HealthRecord& health, Inbox& inbox)
    : executor_(executor), api_(api), rooms_(rooms), health_(health), reader_(executor, api, rooms, inbox) {}

Task<> Receiver::run() {
  bool connected = false;
  while (true) {
    // Health waits for an answer, so only a connection that is known to work may wait for news.
    const auto synced = co_await syncOnce(connected);
    connected = synced.has_value();
    if (connected) {
      health_.connected();
    } else {
      co_await sleep(executor_, health_.failed(synced.error()));
    }
  }
}

Task<Called<void>> Receiver::syncOnce(bool longPoll) {
  const auto us = co_await api_.identify();
  if (!us) co_return tl::unexpected(us.error());
  const auto loaded = co_await reader_.load(us->user);
  if (!loaded) co_return loaded;

  const Time asked = executor_.now();
  const auto batch = co_await fetchBatch(longPoll);
  if (!batch) co_return tl::unexpected(batch.error());
  auto acts = co_await readBatch(*batch);
  if (!acts) co_return tl::unexpected(acts.error());

  const bool idle = stringAt(*batch, "next_batch") == reader_.cursor().since;
  const auto committed = co_await reader_.commit(*std::move(acts), cursorAfter(*batch));
  if (!committed) co_return committed;
  if (longPoll && idle && executor_.now() - asked < kMinIdlePoll) co_await sleep(executor_, kMinIdlePoll);
  co_return Called<void>();
}

Task<Called<>> Receiver::fetchBatch(bool longPoll) {
  const bool first = reader_.cursor().since.empty();
  net::Fields query{{"filter", first ? firstSyncFilter(executor_.now()) : syncFilter()},
                    {"timeout", std::to_string(longPoll ? kLongPoll.count() : 0)}};
  if (!first) query.emplace_back("since", reader_.cursor().since);
  auto batch = co_await api_.get("/sync", std::move(query), kSyncTimeout);
  if (batch && stringAt(*batch, "next_batch").empty()) {
    co_return tl::unexpected(CallFailure{Sent::Status::retry, "Matrix's sync had no next_batch; check homeserver"});
  }
  const bool unreadable = !batch && batch.error().status == Sent::Status::refused &&
                          (batch.error().code == "M_UNKNOWN" || batch.error().code == "M_INVALID_PARAM");
  if (unreadable && !first) {
    log::warn("the Matrix homeserver no longer knows our place in its history, so we start again from the present");
    reader_.rewind();
  }
  co_return batch;
}

Cursor Receiver::cursorAfter(const Json& batch) const {
  Cursor next = reader_.nextCursor();
  next.since = stringAt(batch, "next_batch");
  std::erase_if(next.invites, [&](const auto& entry) {
    return roomsIn(batch, "join").contains(entry.first) || roomsIn(batch, "leave").contains(entry.first);
  });
  for (const auto& [room, update] : roomsIn(batch, "invite")) {
    Invite invite = inviteIn(update, next.user);
    invite.old = reader_.cursor().since.empty();
    reader_.admit(next, room, std::move(invite));
  }
  return next;
}

Task<Called<std::vector<Inbound>>> Receiver::readBatch(const Json& batch) {
  if (!eventsIn(batch, "account_data").empty()) rooms_.forgetSeats();
  for (const auto& left : roomsIn(batch, "leave")) rooms_.forget(left.first);

  std::vector<Inbound> acts;
  for (const auto& joined : roomsIn(batch, "join")) {
    const std::string& room = joined.first;
    const auto events = co_await wholeTimeline(room, member(joined.second, "timeline"));
    if (!events) co_return tl::unexpected(events.error());
    reader_.noticeChanges(room, eventsIn(joined.second, "state"));
    reader_.noticeChanges(room, *events);
    if (reader_.cursor().since.empty()) {
      reader_.passOver(room, *events, "history, from before the first start");
      continue;
    }
    auto more = co_await reader_.actsIn(room, *events, eventsIn(joined.second, "state"));
    if (!more && !reader_.givesUp(room, more.error())) co_return more;
    if (more) std::ranges::move(*more, std::back_inserter(acts));
  }
  co_return acts;
}

Task<Called<Json::array_t>> Receiver::wholeTimeline(const std::string& room, const Json& timeline) {
  if (reader_.cursor().since.empty()) co_return arrayAt(timeline, "events");
  if (flagAt(timeline, "limited")) rooms_.forgetSeat(room);
  auto gap = co_await fetchGap(api_, room, reader_.cursor().since, timeline);
  if (!gap && !reader_.givesUp(room, gap.error())) co_return gap;
  Json::array_t events = std::move(gap).value_or(Json::array_t());
  std::ranges::copy(arrayAt(timeline, "events"), std::back_inserter(events));
  co_return events;
}

}  // namespace turnpike::channels::matrix

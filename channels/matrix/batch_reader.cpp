#include "channels/matrix/batch_reader.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "base/log.hpp"

namespace turnpike::channels::matrix {
namespace {

constexpr int kMaxBatchFailures = 8;             // Then the failing room's events are skipped, with a warning.
constexpr std::size_t kMaxPendingInvites = 500;  // Further ones are ignored, with a warning.

}  // namespace

BatchReader::BatchReader(const Parts& parts, Inbox& inbox)
    : rooms_(parts.rooms),
      upgrades_(parts.upgrades),
      inbox_(inbox),
      roomTasks_(parts.executor, parts.api, parts.rooms),
      decryptor_(parts.executor, parts.encryption, parts.rooms, parts.sender, inbox,
                 std::bind_front(&BatchReader::inboundInDecrypted, this)) {}

Task<CallResult<void>> BatchReader::load(std::string us) {
  auto stored = co_await loadCursor(inbox_, std::move(us));
  if (!stored) co_return tl::unexpected(notStored("Matrix", stored.error()));
  cursor_ = *std::move(stored);
  roomTasks_.dropUnlisted(cursor_);
  co_return co_await upgrades_.load();
}

Cursor BatchReader::nextCursor() const {
  Cursor next = cursor_;
  std::erase_if(next.invites, [&](const auto& entry) {
    return roomTasks_.gaveUpOn(entry.first) || !inbox_.welcomes(entry.second.inviter, false);
  });
  return next;
}

void BatchReader::addInvite(Cursor& next, const std::string& room, Invite invite) const {
  upgrades_.invitedTo(room);
  if (invite.inviter.empty() || !inbox_.welcomes(invite.inviter, false)) {
    log::info("ignored an invite to {} from {}, who is in neither allow nor approvers", room, invite.inviter);
    inbox_.ignored({room, "", invite.inviter, "an invite from someone who is in neither allow nor approvers"});
  } else if (next.invites.size() >= kMaxPendingInvites) {
    log::warn("ignored an invite to {}, since {} others are still waiting", room, kMaxPendingInvites);
  } else {
    next.invites[room] = std::move(invite);
  }
}

Task<CallResult<void>> BatchReader::noticeChanges(const std::string& room, std::span<const Json> events) {
  if (std::ranges::any_of(events, startsEncryption)) {
    const auto marked = co_await rooms_.markEncrypted(room);
    if (!marked) co_return marked;
  }
  for (const Json& event : events) {
    if (stringAt(event, "type") != "m.room.member" || !event.contains("state_key")) continue;
    rooms_.forgetView(room);
    rooms_.noteName(room, stringAt(event, "state_key"), member(event, "content"));
  }
  co_return co_await upgrades_.notice(room, events);
}

Task<CallResult<void>> BatchReader::noticeLeaving(const std::string& room) {
  rooms_.forget(room);
  return upgrades_.left(room);
}

Task<CallResult<void>> BatchReader::read(const std::string& room, std::span<const Json> events,
                                         std::span<const Json> state, Batch& batch) {
  const std::string& us = cursor_.user;
  const auto invite = cursor_.invites.find(room);
  const auto fresh = sinceWeJoined(events, us, invite != cursor_.invites.end() && !invite->second.old);
  noteIgnored(room, events.first(events.size() - fresh.size()), "history, from before the bot joined");
  for (const Json& event : fresh) {
    if (auto deletion = deletionIn(event, room, us)) batch.inbounds.push_back(*std::move(deletion));
  }
  const bool anyFromPeople = std::ranges::any_of(fresh, [&](const Json& event) {
    return isFromPerson(event, us) ||
           (!whyIgnored(event, us).empty() && inbox_.welcomes(stringAt(event, "sender"), false));
  });
  if (!anyFromPeople && std::ranges::none_of(events, showsEncryption) && std::ranges::none_of(state, showsEncryption)) {
    noteIgnored(room, fresh, "");
    co_return CallResult<void>();
  }

  // A room that turns out to replace an encrypted one is encrypted too.
  const auto confirmed = co_await upgrades_.formerIdsOf(room);
  if (!confirmed) co_return tl::unexpected(confirmed.error());
  const auto encrypted = co_await rooms_.encrypted(room);
  if (!encrypted) co_return tl::unexpected(encrypted.error());
  if (*encrypted) {
    for (const Json& event : fresh) {
      if (isSealed(event, us)) {
        batch.sealed.push_back({room, event});
      } else if (isFromPerson(event, us) || !whyIgnored(event, us).empty()) {
        note(room, event, "sent in the clear, in an encrypted room");
      }
    }
    co_return CallResult<void>();
  }
  noteIgnored(room, fresh, "");
  if (!anyFromPeople) co_return CallResult<void>();
  auto inbounds = co_await inboundIn(room, fresh);
  if (!inbounds) co_return tl::unexpected(inbounds.error());
  std::ranges::move(*inbounds, std::back_inserter(batch.inbounds));
  co_return CallResult<void>();
}

Task<CallResult<std::vector<Inbound>>> BatchReader::inboundIn(const std::string& room, std::span<const Json> events) {
  const std::string& us = cursor_.user;
  const auto view = co_await rooms_.view(room, us);
  if (!view) co_return tl::unexpected(view.error());
  const auto formerRooms = co_await upgrades_.formerIdsOf(room);
  if (!formerRooms) co_return tl::unexpected(formerRooms.error());
  co_await upgrades_.awaitCopies(room);
  std::vector<Inbound> inbounds;
  for (const Json& event : events) {
    auto read = isFromPerson(event, us) ? readInbound(event, room, *view) : unheededIn(event, room, *view);
    if (!read) continue;
    Inbound& inbound = inbounds.emplace_back(*std::move(read));
    inbound.formerRooms = *formerRooms;
    inbound.thread = upgrades_.originalOf(inbound.thread);
    inbound.target = upgrades_.originalOf(inbound.target);
    inbound.userName = rooms_.knownName(room, inbound.user).value_or("");
  }
  co_return inbounds;
}

Task<CallResult<std::vector<Inbound>>> BatchReader::inboundInDecrypted(std::string room, Json event) {
  const std::span<const Json> alone(&event, 1);
  noteIgnored(room, alone, "");
  auto inbounds = co_await inboundIn(room, alone);
  if (!inbounds && shouldSkip(room, inbounds.error())) co_return std::vector<Inbound>();
  co_return inbounds;
}

void BatchReader::noteIgnored(const std::string& room, std::span<const Json> events, std::string_view why) {
  for (const Json& event : events) {
    note(room, event, isFromPerson(event, cursor_.user) ? why : whyIgnored(event, cursor_.user));
  }
}

void BatchReader::note(const std::string& room, const Json& event, std::string_view why) {
  if (!why.empty()) inbox_.ignored({room, stringAt(event, "event_id"), stringAt(event, "sender"), std::string(why)});
}

bool BatchReader::shouldSkip(const std::string& room, const CallFailure& failure) {
  const bool tooOften = failure.status == Sent::Status::unknown && ++failures_ > kMaxBatchFailures;
  if (failure.status != Sent::Status::refused && !tooOften) return false;
  log::warn("skipped some events of {}: {}", room, failure.why);
  return true;
}

Task<CallResult<void>> BatchReader::commit(Batch batch, const Json& delivery, Cursor next) {
  const auto stored = co_await decryptor_.commit(std::move(batch), delivery, changesBetween(cursor_, next));
  if (!stored) co_return stored;
  cursor_ = std::move(next);
  failures_ = 0;
  roomTasks_.acceptInvites(cursor_);
  co_return CallResult<void>();
}

}  // namespace turnpike::channels::matrix

#include "bridge/intake/inbound_context.hpp"

#include "base/async/within.hpp"
#include "base/crypto.hpp"
#include "base/log.hpp"
#include "bridge/intake/inbox.hpp"
#include "bridge/runner/voters.hpp"
#include "sessions/model/involved.hpp"
#include "sessions/policy/approvers.hpp"

namespace turnpike::intake {
namespace {

constexpr Duration kReceiptWait = 10s;  // After that, its author is asked to answer again.
constexpr int kLatestCards = 10;        // A late answer to a card before these is told that no card has its code.
constexpr Duration kNameWait = 300ms;   // Past it, the author goes by their id.

}  // namespace

InboundContext::InboundContext(Services& shared, Lanes& allLanes, const ChannelContext& ofChannel,
                               sessions::InboxEntry stored)
    : services(shared),
      lanes(allLanes),
      channel(ofChannel),
      entry(std::move(stored)),
      inbound(fromPayload(entry.payload)),
      person(channel.participant(inbound.user, inbound.guest)),
      place(placeOf(inbound)),
      replyPlace(replyPlaceOf(inbound, channel)) {
  person.name = inbound.userName;
}

Task<> InboundContext::lookUpName() {
  if (!person.name.empty()) co_return;
  const auto name = co_await within(services.executor, kNameWait, channel.platform->nameOf(inbound));
  person.name = name.value_or("");
}

Task<sessions::Participant> InboundContext::asVoter(sessions::Interaction row) {
  co_await lookUpName();
  co_return co_await runner::asVoter(services.registry, person, std::move(row));
}

Task<Result<>> InboundContext::locate() {
  if (auto found = co_await locateOurMessage(inbound.target, false); !found) co_return found;
  const sessions::query::OpenSession query{channel.name, replyPlace.conversation};
  auto open = co_await services.store.read(query);
  if (!open) co_return fail(open.error());
  if (*open && !(session && session->outside)) session = *std::move(open);
  if (session && !inbound.direct) co_return Result<>();
  co_return co_await locateOurMessage(inbound.thread, true);
}

/// `message` is the entry's target or its thread's root. If we posted it, it may tell the card and the session.
Task<Result<>> InboundContext::locateOurMessage(const std::string& message, bool isRoot) {
  if (message.empty()) co_return Result<>();
  const sessions::query::OutputAt query{channel.name, inbound.room, message};
  const auto found = co_await services.store.read(query);
  if (!found) co_return fail(found.error());
  if (!*found) co_return Result<>();
  const sessions::PostedOutput& posted = **found;

  pointsAtOurs = true;
  const sessions::Output& output = posted.output;
  // A reaction, or a reply from a client without threads, belongs where its target is.
  if (inbound.thread.empty()) place = replyPlace = output.place;
  if (output.kind == sessions::OutputKind::pointer && !isRoot) cardElsewhere = {output.owner};
  if (posted.card) {
    if (!card) card = Card{*posted.card, output.progress};
    underCard = underCard || (!inbound.direct && output.place.thread.empty() && channel.abilities.threads);
  }
  // The thread of an agent that we do not run hangs from its line of activity, even in a direct chat.
  if (posted.session && posted.session->outside && output.kind == sessions::OutputKind::activity) {
    if (isRoot) place = replyPlace = sessions::Place::inThread(inbound.room, message);
    if (posted.session->state == sessions::SessionState::open) session = posted.session;
  }
  // A loop from the config file has no thread of its own, so its session is reached through what it posted.
  if (!session && (isRoot || output.place.thread.empty()) && posted.session) {
    const sessions::Session& owner = *posted.session;
    const bool ofLoop = owner.kind == sessions::SessionKind::loop && owner.conversation.starts_with(inbound.room + "/");
    if (ofLoop && owner.state == sessions::SessionState::open) session = owner;
  }
  co_return Result<>();
}

Task<Result<std::vector<Card>>> InboundContext::cardsHere() {
  const sessions::query::Cards query{channel.name, place.conversation, kLatestCards};
  const auto rows = co_await services.store.read(query);
  if (!rows) co_return fail(rows.error());
  std::vector<Card> cards;
  for (const auto& [row, output] : *rows) cards.push_back({row, output.progress});
  co_return cards;
}

Task<Result<std::vector<sessions::Loop>>> InboundContext::fileLoopsHere() {
  const auto all = co_await services.store.read(sessions::query::FileLoops());
  if (!all) co_return fail(all.error());
  std::vector<sessions::Loop> here;
  for (const auto& [loop, owner] : *all) {
    if (owner.channel == channel.name && loop.place.conversation == place.conversation) here.push_back(loop);
  }
  co_return here;
}

Task<> InboundContext::makeRoomForFiles(std::optional<std::size_t> bytes) {
  const std::size_t wanted = std::min(bytes.value_or(kMaxFileBytes), kMaxFileBytes);
  if (!fileRoom_) fileRoom_ = co_await services.downloads.acquire(wanted);
  fileRoom_->resize(wanted);
}

bool InboundContext::mayInstruct() const { return sessions::inAllow(config().channel, person); }

/// The entry may be from another process, so this is on the wall clock. A step either way ends the wait.
bool InboundContext::mayWaitForReceipt() const {
  return std::chrono::abs(services.executor.now() - entry.receivedAt) < kReceiptWait;
}

void InboundContext::noteIgnored(std::string_view why) {
  services.metrics.ignore(services.executor.now(), channel.name,
                          {inbound.room, inbound.message, inbound.user, std::string(why)});
}

Task<Handling> InboundContext::ignore(std::string_view why) {
  noteIgnored(why);
  return finish();
}

Task<Handling> InboundContext::commit(sessions::Changes changes) {
  if (const auto committed = co_await services.store.commit(changes); !committed) co_return fail(committed.error());
  co_return Handled::yes;
}

Task<Handling> InboundContext::finish(sessions::Changes changes) {
  changes.handled.push_back({.channel = entry.channel, .key = entry.key});
  return commit(std::move(changes));
}

Task<Handling> InboundContext::finishWith(sessions::Output output) {
  sessions::Changes changes;
  changes.outputs.push_back(std::move(output));
  return finish(std::move(changes));
}

Task<Handling> InboundContext::say(RichText words) {
  return finishWith(notice(replyKey(), std::move(words), Audience::everyone));
}

Task<Handling> InboundContext::whisper(RichText words) {
  if (guestUnknown)
    words.say("\nYour account could not be looked up, so you count as a guest. Try again, or tell an admin.");
  return finishWith(notice(replyKey(), std::move(words), Audience::author));
}

Task<> InboundContext::alsoWhisper(RichText words) {
  sessions::Changes changes;
  changes.outputs.push_back(notice("remark\n" + replyKey(), std::move(words), Audience::author));
  const Handling committed = co_await commit(std::move(changes));
  if (!committed) log::warn("channel={} a notice was lost: {}", channel.name, committed.error().message);
}

sessions::Output InboundContext::notice(const std::string& key, RichText words, Audience audience) const {
  const bool toAuthor = audience == Audience::author && !inbound.direct;
  const bool whispered = toAuthor && channel.abilities.whispers;
  if (toAuthor && !whispered) words = RichText().actor(person.actor()).say(": ").say(words);
  return {.owner = "note_" + sha256Hex(channel.name + "\n" + key).substr(0, 32),
          .channel = channel.name,
          .place = whispered ? place : replyPlace,  // A whisper cannot start a thread.
          .whisperTo = whispered ? person.id() : "",
          .words = std::move(words),
          .createdAt = services.executor.now()};
}

std::string InboundContext::hourlyKey(std::string_view topic) const {
  const auto hour = std::chrono::floor<std::chrono::hours>(services.executor.now()).time_since_epoch().count();
  return fmt::format("{}\n{}\n{}\n{}", topic, inbound.room, inbound.user, hour);
}

std::optional<sessions::SessionId> InboundContext::reserveSpare() const {
  const auto serving = services.dispatcher.agent(session->agent);
  return serving && session->workspace.repo.empty() ? serving->reserveSpare() : std::nullopt;
}

Task<Handling> InboundContext::submit(sessions::event::Any event) {
  if (!session) {
    session = services.dispatcher.draft(channel.name, replyPlace.conversation, agent(), person.actor());
    if (std::holds_alternative<sessions::event::Message>(event)) session->id = reserveSpare().value_or(session->id);
  }
  return whisperRefusal(services.dispatcher.submit(*session, std::move(event), &entry));
}

Task<Handling> InboundContext::submitTo(sessions::SessionId id, sessions::event::Any event) {
  return whisperRefusal(services.dispatcher.submit(id, std::move(event), &entry));
}

Task<Handling> InboundContext::tooLate(sessions::Interaction row) {
  const sessions::event::Respond attempt{.interaction = row.id, .by = person};
  if (const runner::SubmitResult result = co_await services.dispatcher.submit(row.session, attempt); !result) {
    co_return fail(result.error());
  }
  co_return co_await whisper(withNames(sessions::tooLate(row), row, channel.name));
}

Task<Handling> InboundContext::whisperRefusal(Task<runner::SubmitResult> submitted) {
  const runner::SubmitResult result = co_await submitted;
  if (!result) co_return fail(result.error());
  if (*result) co_return Handled::yes;
  co_return co_await whisper(result->error().why);
}

}  // namespace turnpike::intake

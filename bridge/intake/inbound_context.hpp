#pragma once

#include <optional>
#include <string>

#include "bridge/intake/answers/card_choice.hpp"
#include "bridge/intake/channel_context.hpp"

namespace turnpike::intake {

enum class Handled {
  yes,
  notYet,  // It waits for a card's receipt or for another entry, and is tried again shortly.
};

/// An error comes from the store. The entry then stays in the inbox, and is tried again.
using Handling = sessions::StoreResult<Handled>;

enum class Audience {
  everyone,
  author,  // Shown to them alone where the channel can do that, and otherwise addressed to them.
};

/// One inbox entry while it is handled: who wrote it, where, and the ways to finish with it.
class InboundContext {
 public:
  InboundContext(Services& shared, Lanes& allLanes, const ChannelContext& ofChannel, sessions::InboxEntry stored);

  /// Finds the session and the card that the entry belongs to.
  Task<Result<>> locate();
  /// The conversation's pending and latest cards, oldest first.
  Task<Result<std::vector<Card>>> cardsHere();
  /// The config file's loops that post in this conversation.
  Task<Result<std::vector<sessions::Loop>>> fileLoopsHere();

  /// Waits until there is room in memory for `bytes` of files, or for the most if their size is not known. The room is
  /// kept until the entry is handled. Only the first call waits.
  Task<> makeRoomForFiles(std::optional<std::size_t> bytes);

  // Each of these marks the entry as handled, in the same commit as what it causes.
  Task<Handling> finish(sessions::Changes changes);
  /// Not a default argument, which g++ 12 would free twice inside a `co_await`.
  Task<Handling> finish() { return finish(sessions::Changes()); }
  Task<Handling> finishWith(sessions::Output output);
  /// `why` is for an admin who looks it up.
  Task<Handling> ignore(std::string_view why);
  Task<Handling> say(RichText words);
  Task<Handling> whisper(RichText words);
  /// The id with which a new session like `session` gets a spare, whose checkout and branch are named after it.
  std::optional<sessions::SessionId> reserveSpare() const;
  /// Applies the event to the conversation's session, starting one if need be. A refusal is whispered.
  Task<Handling> submit(sessions::event::Any event);
  Task<Handling> submitTo(sessions::SessionId id, sessions::event::Any event);
  /// Records an answer to a settled row in the audit trail, and says why it changed nothing.
  Task<Handling> tooLate(sessions::Interaction row);

  // These do not.
  Task<Handling> commit(sessions::Changes changes);
  /// A remark on an entry that is already handled. It is lost if the store fails just then.
  Task<> alsoWhisper(RichText words);
  void noteIgnored(std::string_view why);

  /// Only the first notice with a given key is ever posted.
  sessions::Output notice(const std::string& key, RichText words, Audience audience) const;
  /// A key for one notice an hour to this person in this room, so that a backlog cannot flood it.
  std::string hourlyKey(std::string_view topic) const;

  sessions::event::From from() const { return {person, replyPlace}; }
  const std::string& agent() const { return session ? session->agent : channel.agentIn(inbound.room); }
  sessions::EffectiveConfig config() const { return services.registry.config(channel.name, agent()); }
  sessions::EffectiveConfig configFor(const sessions::Interaction& row) const {
    return services.registry.configFor(row);
  }
  /// The author, with their name and the groups that a vote on `row` depends on.
  Task<sessions::Participant> asVoter(sessions::Interaction row);
  /// Asks the platform for the author's name, unless the event has it.
  Task<> lookUpName();
  bool isReaction() const { return inbound.as<channels::inbound::Reaction>() != nullptr; }
  bool byStarter() const { return session && session->starter == person.actor(); }
  /// Whether the author is in the channel's `allow` list. An approver need not be.
  bool mayInstruct() const;
  /// An answer can arrive before the receipt of the card that it answers. It then waits a little, as Handled::notYet.
  bool mayWaitForReceipt() const;
  Time writtenAt() const { return std::min(inbound.sentAt.value_or(entry.receivedAt), entry.receivedAt); }
  bool isOld() const { return services.executor.now() - writtenAt() > kMaxMessageAge; }

  Services& services;
  Lanes& lanes;
  const ChannelContext& channel;
  const sessions::InboxEntry entry;
  const channels::Inbound inbound;
  sessions::Participant person;
  bool guestUnknown = false;   // They count as a guest only because the lookup failed. Each whisper says so.
  sessions::Place place;       // Where it was written.
  sessions::Place replyPlace;  // Where it is answered, and where its session lives.

  // Set by locate().
  std::optional<sessions::Session> session;  // The open one.
  std::optional<Card> card;                  // The one replied or reacted to, or that is this thread's root.
  sessions::InteractionId cardElsewhere;     // If it replies or reacts to our pointer to that card.
  bool underCard = false;                    // The thread hangs from a card, so no session starts in it.
  bool pointsAtOurs = false;                 // Its target or its thread's root is a message of ours.

 private:
  Task<Result<>> locateOurMessage(const std::string& message, bool isRoot);
  std::string replyKey() const { return isOld() ? hourlyKey("reply") : entry.key; }
  Task<Handling> whisperRefusal(Task<runner::SubmitResult> submitted);

  std::shared_ptr<FileBudget::Share> fileRoom_;
};

}  // namespace turnpike::intake

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sessions/model/changes.hpp"
#include "sessions/model/exchange.hpp"

namespace turnpike::sessions {

/// All that can happen to a session.
namespace event {

/// Who sent an event, and where to answer them. The place is empty for the API.
struct From {
  Participant who;
  Place place;
};

struct Message {
  From from;
  std::string text;
  bool steer = false;  // Supersedes the open turn.
  std::string preface;
  std::vector<File> files;
  std::string messageKey;  // See Turn.
  std::string authorName;  // For commits, where the platform gives one.
};

/// The chat message with this inbox key has been deleted.
struct Withdraw {
  std::string messageKey;
  Actor by;  // Empty if the platform does not say.
};

/// A vote on a request.
struct Respond {
  InteractionId interaction;
  Participant by;
  Decision decision = Decision::deny;
  std::string reason;
  std::optional<Content> content;  // For a question: all its answers, in place of those gathered so far.
  bool always = false;
  std::string messageKey;  // For the turn that the reason becomes.
  bool wider = false;      // With `always`: the wider form that the card offers.
};

/// One step through a question, as it was typed or clicked.
struct Enter {
  InteractionId interaction;
  Participant by;
  std::string text;

  // If the text is also one of the channel's words for yes or no.
  std::optional<Decision> says;
  bool casual = false;
  std::string reason;
  std::string messageKey;
};

struct Cancel {
  Provenance provenance;
  TurnId turn;  // Empty for the open one. A timer or a button names its turn, so that it cannot end a later one.
};

/// Settles pending requests with no decision.
struct Retire {
  std::vector<InteractionId> interactions;
  std::string reason;
  Actor actor;
};

/// Puts a pending request under today's policy, with no votes.
struct Reissue {
  InteractionId interaction;
  Participant by;
};

/// A channel has answered for one of a request's recipients.
struct LookedUp {
  InteractionId interaction;
  Lookup lookup;
};

/// One of a request's cards can never be posted.
struct CardLost {
  InteractionId interaction;
  Address card;
  std::string why;
  Provenance provenance;  // For its turn, if that leaves nobody able to answer.
};

/// A request from outside, such as a script's. It is the first event of a gate session.
struct Ask {
  From from;
  InteractionId interaction;
  Request request;
  std::optional<Time> restoredAt;  // Set if it replaces an approval that a restore from a backup has voided.
};

/// One try at a call by an agent that we do not run. An answer is given to one attempt alone.
struct Attempt {
  std::string key;              // A digest.
  bool reportsOutcome = false;  // A CallEnded will follow an approval.
};

/// A call by an agent that we do not run. The first one opens its gate session.
struct OutsideCall {
  From from;
  InteractionId interaction;
  std::string agent;
  std::string token;  // The same for a repeat of the call.
  Request request;
  std::vector<Preset> presets;
  Attempt attempt;
  std::optional<Place> thread;  // Given once the session's first message has been posted.
  bool waitsForThread = false;  // Until then, a call that needs a card gets no row.
};

/// Takes the answer that people have given to such a call.
struct Claim {
  InteractionId interaction;
  Attempt attempt;
};

/// What came of such a call.
struct CallEnded {
  InteractionId interaction;
  std::string key;  // Of the attempt that was approved.
  Outcome outcome = Outcome::unknown;
  std::optional<CallResult> result;
};

/// Takes back an "Always allow".
struct Forget {
  From from;
  std::string code;  // Of the request that was always allowed. Empty for all.
};

struct Continue {
  From from;
  TurnId turn;            // Empty for the recoverable one.
  bool onlyLast = false;  // Refuse if another turn has come since.
};

struct Close {
  From from;
  bool reopen = false;
  TurnId turn;                         // If set, refuse unless it is the open turn or, with none open, the last.
  std::optional<SessionId> successor;  // The id that the next session must have, to get a spare.
};

struct SetMode {
  From from;
  std::string mode;
};

struct SetModel {
  From from;
  std::string model;
};

struct UseCheckout {
  CheckoutTask task;
};

/// The node that has the checkout has done the task.
struct CheckoutUsed {
  CheckoutTask task;
  CheckoutReply reply;
};

/// Sets the repository of a session that has not begun, and replaces one that has.
struct ChooseRepo {
  From from;
  std::string repo;
  std::string folder;
};

struct SetGoal {
  From from;
  std::string objective;
  std::string messageKey;
};

struct ChangeGoal {
  enum class To { pause, resume, clear };
  From from;
  To to = To::pause;
};

/// Adds a loop, or redefines the one of that name.
struct SetLoop {
  Loop loop;
  std::string creatorName;  // As their platform shows it. May be empty.
};

struct ChangeLoop {
  std::optional<From> from;  // Nothing if the config file made the change.
  LoopId loop;
  LoopState to = LoopState::paused;
};

/// The agent has begun work by itself, which follows from the session's latest turn.
struct AgentBegan {
  Turn latest;
};

/// The platform keeps refusing this session's messages at a place.
struct PlaceGone {
  Place place;
  std::string why;
  bool canWriteDirectly = false;  // The channel can reach a user without a room.
};

/// The session's time to wake has come, or another node has changed its rows.
struct Wake {};

/// Turnpike has started, and has applied the messages that it acknowledged before it stopped.
struct Recover {};

/// Turnpike is shutting down.
struct Teardown {};

using Any =
    std::variant<Message, Withdraw, Respond, Enter, Cancel, Retire, Ask, Forget, Continue, Close, SetMode, SetModel,
                 SetGoal, ChangeGoal, SetLoop, ChangeLoop, PlaceGone, AgentBegan, Wake, Recover, Teardown, UseCheckout,
                 CheckoutUsed, ChooseRepo, Reissue, LookedUp, CardLost, OutsideCall, Claim, CallEnded, agent::Event>;

}  // namespace event

/// What to tell the agent, once the changes have committed.
namespace effect {

/// Answers a request that the agent still waits on.
struct Resolve {
  std::string token;
  Answer answer = Answer::cancel;
  Content content;
};

/// A prompt to which the runner must first add the turn's stored files.
struct PromptWithFiles {
  Prompt prompt;
  TurnId turn;
};

/// The session is closed, so the agent may let go of it.
struct Release {};

struct UseCheckout {
  Checkout checkout;
  CheckoutTask task;
};

/// An Attachment starts an exchange, and a Provenance cancels it.
using Any = std::variant<Attachment, Prompt, PromptWithFiles, Resolve, Provenance, Release, UseCheckout>;

}  // namespace effect

struct Accepted {
  TurnId turn;  // The one that was made or ended, if any.
  std::vector<InteractionId> retired;
};

struct Refusal {
  enum class Kind { conflict, forbidden, invalid };

  Kind kind = Kind::conflict;
  RichText why;
};

/// What the rules tell whoever submitted the event.
using Verdict = tl::expected<Accepted, Refusal>;

inline tl::unexpected<Refusal> refuse(RichText why, Refusal::Kind kind = Refusal::Kind::conflict) {
  return tl::unexpected(Refusal{kind, std::move(why)});
}

}  // namespace turnpike::sessions

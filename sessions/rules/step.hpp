#pragma once

#include <random>

#include "sessions/model/mint_id.hpp"
#include "sessions/rules/rules.hpp"

/// What decide() is made of. Each event has an on(). A message takes these steps to its card, one decide() each:
///
/// 1. on(Message) queues a turn, and advance() attaches the agent.
/// 2. The agent is Ready, and on(agent::Event) prompts it.
/// 3. The agent has Asked, and raise() adds a row and parks the turn. decide() shows each changed row on its card.
/// 4. on(Respond) settles the row, and handOverIfAttached() answers the agent.
namespace turnpike::sessions::rules {

/// A transition in the making. The rules edit `snapshot`; the rows that differ afterwards are the ones stored.
class Step {
 public:
  Step(SessionSnapshot before, const Context& context);

  /// The turn that has the agent, or will have it next.
  Turn* head();
  /// Null if the snapshot does not hold that row.
  Interaction* interaction(const InteractionId& id);

  /// The identity of a user or a token in this session's channel.
  Identity identityOf(const Actor& actor) const { return Identity::named(snapshot.session.channel, actor.text()); }
  /// Whether that user or token, who was once let in, is not known to have left the channel's `allow` list.
  bool allows(const Actor& actor) const;
  /// With their platform's name, if the event or the session has it.
  Person personOf(const Identity& identity) const;

  std::uint64_t random() { return random_(); }
  std::string mint(std::string_view prefix) { return mintId(prefix, now, random()); }

  Record& record(const Turn& turn, RecordType type, std::string text = {});

  /// Wants an output posted, or edited to match its rows.
  Output& show(OutputKind kind, const std::string& owner, int index, const Place& place);

  AuditEvent& audit(AuditType type, Actor actor, std::string detail, const Interaction* row = nullptr);

  /// Posts a notice, unless the place is empty.
  void tell(const Place& place, RichText words);
  /// Posts a notice about a row, in which its people are named for the readers there.
  void tellAt(const Address& address, const Interaction& row, const RichText& words);
  /// The same at each of the row's cards, but for those that were refused and the direct ones of its voters.
  void tellAtCards(const Interaction& row, const RichText& words);

  SessionSnapshot snapshot;
  Changes changes;
  std::vector<effect::Any> effects;
  Actor retiredBy;                    // For the audit trail, if someone asked for it.
  std::optional<Participant> sender;  // Of the event, if it has one.
  const EffectiveConfig config;
  const Time now;
  const Instant steadyNow;
  const bool stopping;
  const NewTurns newTurns;
  const std::optional<Member>& self;
  Money costToday;  // As in Context, with what this step has added.

 private:
  std::mt19937_64 random_;
};

// turns.cpp
Verdict on(Step& step, const event::Message& message);
Verdict on(Step& step, const event::Continue& request);
Verdict on(Step& step, const event::AgentBegan& began);
Turn& enqueue(Step& step, Turn turn);
Verdict refuseAsClosed();
/// From now on, `who` counts as an asker of the turn's requests.
void addSteerer(const Step& step, Turn& turn, const Identity& who);
/// Its requester, if it has one, and its steerers.
std::vector<Identity> askersOf(const Step& step, const Turn& turn);
/// The agent gets the turn's prompt, so deleting its message no longer withdraws its goal or its loop.
void markStarted(Step& step, Turn& turn);
/// Makes the turn `running` or `parked`. Only running counts towards its deadline.
void setWorking(Step& step, Turn& turn, bool working);
/// The interrupted turn, if there is one, can no longer be continued.
void clearRecoverable(Step& step);
/// Attaches the agent if a turn can start or resume.
void advance(Step& step);

// cluster.cpp
/// Cancels this node's exchange if another node has ended its turn.
void cancelStaleExchange(Step& step);
/// Whether it needs nothing that is on its node's disk.
bool canMove(const Step& step);
bool runsHere(const Step& step);
/// Tells the chat, once, that the turn waits for a node that is down.
void reportNodeDown(Step& step, const Turn& turn);
void recordHolder(Step& step);

// drain.cpp
bool waitsForDrain(const Step& step, const Turn& turn);
/// Gives up an exchange whose turn has yet to begin. The turn stays queued.
void cancelAttachForDrain(Step& step);
/// Frees the session for another node, if one can take it.
void leaveToOthers(Step& step);
/// Tells the chat if a message there will wait for the next start.
void reportDrain(Step& step, const Place& place);

// checkouts.cpp
Verdict on(Step& step, const event::UseCheckout& request);
Verdict on(Step& step, const event::CheckoutUsed& used);
Verdict on(Step& step, const event::ChooseRepo& request);
void noteAuthor(Step& step, const Actor& actor, const std::string& name);
TurnWorkspace workspaceFor(const Step& step, const Turn& turn);
/// Has the checkout of a closed session saved and removed.
void removeCheckout(Step& step, const event::From& from);
/// Turns the waiting tasks into effects, on the node that has the checkout.
void startCheckoutTasks(Step& step);

// restore.cpp
/// Comes before anything else is decided. Does nothing unless the session is `restored`.
void applyRestore(Step& step);

// modes.cpp
Verdict on(Step& step, const event::SetMode& request);
/// Drops the chosen mode if whoever chose it could not choose it today. True if it did.
bool dropLapsedMode(Step& step);
/// If the row approves a plan, the session leaves plan mode.
void leavePlanMode(Step& step, const Interaction& row);

// denials.cpp
/// For a turn whose agent has finished: queues it again to pass on the rules' denials, and is then true.
bool followUpDenials(Step& step, Turn& turn);

// models.cpp
Verdict on(Step& step, const event::SetModel& request);

// spending.cpp
/// Records the usage, and ends the agent's turn if that takes it past a limit.
void charge(Step& step, const agent::Spent& spent);
bool dailyLimitReached(const Step& step);
/// Ends the turns that would start now, if the day's limit is reached.
void refuseOverBudget(Step& step);

// turn_endings.cpp
Verdict on(Step& step, const event::Cancel& cancel);
Verdict on(Step& step, const event::Close& close);
Verdict on(Step& step, const event::Withdraw& withdraw);
Verdict on(Step& step, const event::Recover& recover);
Verdict on(Step& step, const event::Teardown& teardown);
/// The one way to end a turn early.
void cancelTurn(Step& step, Turn& turn, const Provenance& provenance);
void finishTurn(Step& step, Turn& turn, TurnState state);
void addRemark(Turn& turn, std::string_view sentence);

// agent_events.cpp
Verdict on(Step& step, const agent::Event& event);
/// Updates a parked turn whose agent is gone. It is safe to repeat.
void detach(Step& step, Turn& turn);
/// Ends the reply's current segment, so that what follows is posted below it.
void showReply(Step& step, Turn& turn);
/// Shows the turn's activity, if it has had any. That is a draft while the turn is open.
void showActivity(Step& step, const Turn& turn);

// unasked_calls.cpp
/// Adds its row, and stops the turn if a deny or ask rule is for it.
void recordUnasked(Step& step, const agent::Unasked& call);

// new_requests.cpp
/// How much of the request a card would show.
std::size_t shownBytes(const Request& request);
/// Pending, with no card yet. `id` is minted if empty.
Interaction rowFor(Step& step, const Turn& turn, const agent::Asked& asked, InteractionId id);
/// Answers the request from an earlier row, a rule or a grant, or else puts it on a card. `id` is minted if empty.
void raise(Step& step, Turn& turn, const agent::Asked& asked, InteractionId id = {});
/// Starts the row's wait under its policy: its cards, its timers and what it offers.
void issue(Step& step, Interaction& row);

// routing.cpp
Verdict on(Step& step, const event::LookedUp& answer);
Verdict on(Step& step, const event::CardLost& lost);
/// Keeps that identity's person in the row.
void involve(const Step& step, Interaction& row, const Identity& identity);
/// Gives the row whichever of its policy's cards it lacks.
void sendCards(Step& step, Interaction& row);
/// Sends a card of their own to each of `names` who may approve the row and has none.
void sendDirectCards(Step& step, Interaction& row, const std::vector<std::string>& names);

// escalations.cpp
Verdict on(Step& step, const event::Reissue& request);
/// Takes the row's next step.
void escalate(Step& step, Interaction& row);

// decided_calls.cpp
/// Notes, on the turn's line of activity, a row that a rule, a grant or a preset has just decided.
void countDecision(Step& step, Turn& turn, const Interaction& row);

// answers.cpp
Verdict on(Step& step, const event::Respond& response);
Verdict on(Step& step, const event::Forget& request);
Verdict on(Step& step, const event::Retire& request);
/// The row, if it is pending and this person may answer it so.
tl::expected<Interaction*, Refusal> findAnswerable(Step& step, const InteractionId& id, const Participant& by,
                                                   Decision decision);
bool anyPending(const Step& step);
/// Whether the turn has a request that is pending, or decided and still live.
bool anyUnfinished(const Step& step);
void decideRow(Step& step, Interaction& row, Decision decision, std::vector<Actor> by);
void retire(Step& step, Interaction& row, std::string reason);
/// Answers the agent's live request. The commit that says so comes first, so an allow is never sent twice.
void handOver(Step& step, Interaction& row);
/// Hands a settled row over if the agent is attached. Otherwise the turn resumes once all are settled.
void handOverIfAttached(Step& step, Interaction& row);
/// Retires the pending rows that can never be approved.
void retireUnsatisfiable(Step& step, Time raisedSince);

// gate.cpp
Verdict on(Step& step, const event::Ask& ask);
/// Ends the turn and the session once the request is settled.
void closeSettledGate(Step& step);
/// A gate's cards show how things ended, and its turn cannot be continued.
void dropEndings(Step& step);

// outside_agents.cpp
Verdict on(Step& step, const event::OutsideCall& call);
Verdict on(Step& step, const event::Claim& claim);
Verdict on(Step& step, const event::CallEnded& ended);
/// Refuses what only an agent of our own could do.
Verdict checkOutside(const Step& step, const event::Any& event);
/// Ends each step of such a session, in place of advance().
void settleOutside(Step& step);
std::optional<Time> nextOutsideWake(const SessionSnapshot& snapshot);

// admissions.cpp
/// Records where the asker of each changed request for access now stands, and welcomes one who is let in.
void recordAdmissions(const SessionSnapshot& before, Step& step);

// audit.cpp
void auditChanges(const SessionSnapshot& before, Step& step);

// questions.cpp
Verdict on(Step& step, const event::Enter& input);
std::optional<RichText> whyIncomplete(const Interaction& row, const Content& content);

// goals.cpp
Verdict on(Step& step, const event::SetGoal& request);
Verdict on(Step& step, const event::ChangeGoal& request);
Goal* activeGoal(Step& step);
void pauseGoal(Goal& goal, std::string_view reason);
/// With no turn open: queues the next for an active goal, or pauses it.
void continueGoal(Step& step);
/// Pauses an active goal, and says why.
void interruptGoal(Step& step, Cause cause);
/// Marks the goal met, or pauses it after a turn that did not complete.
void updateGoal(Step& step, Turn& ended);

// loops.cpp
Verdict on(Step& step, const event::SetLoop& request);
Verdict on(Step& step, const event::ChangeLoop& request);
void tick(Step& step, Loop& loop);
void skipMissedTick(const Step& step, Loop& loop);
Verdict on(Step& step, const event::PlaceGone& gone);
/// Counts a loop's failed runs, and pauses it after several in a row.
void updateLoop(Step& step, const Turn& ended);
/// For a clock that has stepped back since the session was last written.
void bringTickForward(const Step& step, Loop& loop);
/// Heads the replies and endings of loops' turns with the loop's name.
void labelLoopOutputs(Step& step);

// timers.cpp
Verdict on(Step& step, const event::Wake& wake);
/// Applies the deadlines and expiries whose time has come, and allows for a clock that has stepped back.
void fireTimers(Step& step);
std::optional<Time> nextWake(const SessionSnapshot& snapshot);

}  // namespace turnpike::sessions::rules

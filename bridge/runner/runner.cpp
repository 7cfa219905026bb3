#include "bridge/runner/runner.hpp"

#include "base/log.hpp"
#include "base/overloaded.hpp"
#include "base/text/strings.hpp"
#include "bridge/runner/change_log.hpp"
#include "sessions/policy/decision.hpp"

namespace turnpike::runner {
namespace {

namespace agent = sessions::agent;

constexpr Duration kCommitRetry = 1s;
constexpr int kMaxRaces = 20;

bool empty(const sessions::Changes& changes) {
  return changes.sessions.empty() && changes.handled.empty() && changes.events.empty();
}

/// The files and the memory may be megabytes, and only the store needs them, so those are moved.
sessions::Changes copyForCommit(sessions::Changes& changes) {
  auto files = std::exchange(changes.files, {});
  auto memories = std::exchange(changes.memories, {});
  sessions::Changes copy = changes;
  copy.files = std::move(files);
  copy.memories = std::move(memories);
  return copy;
}

sessions::SessionSnapshot snapshotOf(sessions::OpenWork live, const std::optional<sessions::Member>& self) {
  sessions::SessionSnapshot snapshot{.session = std::move(live.session),
                                     .turns = {live.turns.begin(), live.turns.end()},
                                     .interactions = std::move(live.interactions),
                                     .loops = std::move(live.loops),
                                     .home = std::move(live.home)};
  if (live.memory) snapshot.memory = std::make_shared<const std::string>(std::move(live.memory->state));
  if (snapshot.home && snapshot.home->id == snapshot.session.attachedMember && snapshot.home != self)
    snapshot.link = sessions::Link::elsewhere;
  return snapshot;
}

int callsOfOpenTurn(const sessions::SessionSnapshot& snapshot) {
  const auto turn = std::ranges::find_if(snapshot.turns, &sessions::Turn::open);
  return turn != snapshot.turns.end() && turn->activity ? turn->activity->calls : 0;
}

}  // namespace

Runner::Runner(RunnerContext& context, sessions::SessionId id, std::optional<sessions::Session> fresh)
    : context_(context),
      id_(std::move(id)),
      fresh_(std::move(fresh)),
      progress_(context.executor, [this](agent::Event event) { enqueue({.event = std::move(event)}); }),
      presence_(context.showPresence),
      filePrompter_(context.executor, context.store, context.promptFiles, id_),
      inspector_(context.executor, id_, std::bind_front(&Runner::onAgentEvent, this)) {}

/// Retention may remove a closed session's rows before its agent has obeyed the cancel.
bool Runner::linked() const {
  if (!snapshot_) return agent_ != nullptr;
  return snapshot_->link != sessions::Link::none && snapshot_->link != sessions::Link::elsewhere;
}

bool Runner::quiet() const {
  const bool asking = snapshot_ && std::ranges::any_of(snapshot_->interactions, &sessions::Interaction::pending);
  return !serving_ && (!linked() || asking);
}

void Runner::abandon(const Error& why) {
  presence_.abandon();
  queue_.failAwaited(fail(why));
}

void Runner::post(QueuedEvent queued) {
  progress_.flushText(true);
  enqueue(std::move(queued));
}

/// It outlives this runner, since the agent may begin work by itself long after its exchange.
agents::Listener Runner::listener() {
  return
      [&context = context_, id = id_](agent::Event event) { context.runnerOf(id).inspectIfNeeded(std::move(event)); };
}

void Runner::inspectIfNeeded(agent::Event event) {
  filePrompter_.onAgentEvent();
  auto* asked = std::get_if<agent::Asked>(&event);
  if (asked && asked->request.disk.state == sessions::DiskState::unknown && snapshot_) {
    const sessions::Session& session = snapshot_->session;
    const auto config = context_.registry.config(session.channel, session.agent);
    sessions::DiskQuery query = sessions::diskQueryFor(asked->request, config, session.grants);
    if (!query.empty() || !asked->request.diff.empty()) {
      return inspector_.inspect(std::move(*asked), agent_, std::move(query));
    }
  }
  inspector_.pass(std::move(event));
}

void Runner::onAgentEvent(agent::Event event) {
  if (std::holds_alternative<agent::Began>(event)) return post({.event = sessions::event::AgentBegan{}});
  if (const auto* said = std::get_if<agent::Said>(&event)) return progress_.hold(*said);
  if (auto* worked = std::get_if<agent::Worked>(&event)) return progress_.hold(std::move(*worked));
  if (auto* spent = std::get_if<agent::Spent>(&event); spent && linked()) return progress_.hold(std::move(*spent));
  enqueueAgentEvent(std::move(event));
}

void Runner::enqueueAgentEvent(agent::Event event) {
  // One file over the limit goes through, for the rules to say so.
  if (std::holds_alternative<agent::Shared>(event) && filesOfExchange_++ > kMaxFiles) return;
  const bool last = agent::endsExchange(event);
  if (last || std::holds_alternative<agent::Asked>(event)) progress_.flushAtPause();
  if (!queue_.full() || last) {
    progress_.flushText(!std::holds_alternative<agent::Shared>(event));
    enqueue({.event = std::move(event)});
  } else if (!queue_.endsWithCancel()) {
    post({.event = sessions::event::Cancel{sessions::Provenance(sessions::Cause::undeliverable)}});
  }
}

void Runner::enqueue(QueuedEvent queued) {
  queue_.push(std::move(queued));
  if (!std::exchange(serving_, true)) context_.scope.spawn(serve());
}

Task<> Runner::serve() {
  // Lets whoever posted finish first: an agent may be in the middle of a call.
  co_await sleep(context_.executor, 0ms);
  while (!queue_.empty()) {
    QueuedEvent& queued = queue_.next();
    SubmitResult result = co_await handle(queued);
    // A lost race says nothing of the store, so the events behind it go on.
    if (result || (result.error().raced && queued.reply)) {
      queue_.pop(std::move(result));
      continue;
    }
    if (!result.error().raced) log::error("session={} {}", id_.text, result.error().message);
    queue_.failAwaited(result);
    if (!queue_.empty()) co_await sleep(context_.executor, kCommitRetry);
  }
  serving_ = false;
  context_.onIdle(sessions::SessionId(id_));
}

/// Other nodes write these rows too. A commit that loses to one of them is decided again, on what they left.
Task<SubmitResult> Runner::handle(QueuedEvent& queued) {
  if (context_.self && !std::holds_alternative<agent::Event>(queued.event)) stale_ = true;
  if (const auto loaded = co_await load(); !loaded) co_return fail(loaded.error());
  for (int races = 0;; ++races) {
    if (auto verdict = adoptIfLanded(queued)) co_return SubmitResult(*std::move(verdict));
    if (!snapshot_) {
      const auto* fromAgent = std::get_if<agent::Event>(&queued.event);
      if (fromAgent && agent::endsExchange(*fromAgent)) agent_.reset();
      co_return SubmitResult(sessions::refuse(sessions::RichText("There is no such session.")));
    }
    const std::int64_t version = snapshot_->session.version;
    SubmitResult result = co_await attempt(queued);
    if (result || !result.error().raced || races == kMaxRaces) co_return result;
    if (const auto loaded = co_await load(); !loaded) co_return fail(loaded.error());
    if (snapshot_ && snapshot_->session.version == version) co_return result;
  }
}

Task<SubmitResult> Runner::attempt(QueuedEvent& queued) {
  if (const auto loaded = co_await loadLatestTurn(queued.event); !loaded) co_return fail(loaded.error());
  auto cost = co_await costToday();
  if (!cost) co_return fail(cost.error());
  const sessions::Context context{
      .config = context_.registry.config(snapshot_->session.channel, snapshot_->session.agent),
      .now = context_.executor.now(),
      .steadyNow = context_.executor.steadyNow(),
      .seed = context_.random(),
      .stopping = context_.stopping,
      .self = context_.self,
      .costToday = *std::move(cost),
      .newTurns = context_.newTurns};
  sessions::Transition next = sessions::decide(*snapshot_, queued.event, context, queued.reports);
  sessions::Changes& changes = next.changes;
  if (next.verdict && queued.handled) changes.handled.push_back(*queued.handled);
  // Taking the next version either shows that the commit in doubt has landed, or makes sure that it never will.
  if (uncertain_ && changes.sessions.empty() && next.snapshot.session.version > 0) {
    ++next.snapshot.session.version;
    changes.sessions.push_back(next.snapshot.session);
  }
  if (!empty(changes)) {
    auto committing = context_.store.commit(copyForCommit(changes));
    if (const auto committed = co_await committing; !committed) {
      stale_ = true;
      if (committed.error().inDoubt && !changes.sessions.empty()) {
        queued.mayHaveLanded = true;
        uncertain_ = std::move(next);
      }
      co_return fail(committed.error());
    }
  }
  if (!changes.sessions.empty()) uncertain_.reset();
  adopt(std::move(next.snapshot), changes, std::move(next.effects));
  co_return SubmitResult(std::move(next.verdict));
}

void Runner::adopt(sessions::SessionSnapshot next, const sessions::Changes& changes,
                   std::vector<sessions::effect::Any> effects) {
  if (!empty(changes)) {
    if (!changes.sessions.empty()) fresh_.reset();
    logChanges(changes);
    context_.metrics.count(changes);
  }
  snapshot_ = std::move(next);
  for (auto& effect : effects) perform(std::move(effect));
  if (!linked()) {
    filePrompter_.cancel();
    agent_.reset();
  }
  setDeadlineTimer();
  presence_.update(*snapshot_, changes, linked());
}

void Runner::setDeadlineTimer() {
  const std::optional<Instant> deadline = sessions::deadlineOf(*snapshot_);
  if (std::exchange(deadline_, deadline) == deadline) return;
  deadlineTimer_.reset();
  if (!deadline) return;
  deadlineTimer_ = context_.executor.after(*deadline - context_.executor.steadyNow(), [this] {
    deadline_.reset();
    post({.event = sessions::event::Wake{}});
  });
}

/// A commit in doubt can land for as long as the stored version is the one that it started from. Once it has landed,
/// its effects are owed. Gives its verdict if it was `queued`'s own.
std::optional<sessions::Verdict> Runner::adoptIfLanded(QueuedEvent& queued) {
  if (!uncertain_ || (snapshot_ && snapshot_->session.version < uncertain_->snapshot.session.version)) return {};
  sessions::Transition uncertain = *std::exchange(uncertain_, std::nullopt);
  const bool own = std::exchange(queued.mayHaveLanded, false);
  if (!landed(uncertain)) return {};
  snapshot_->link = uncertain.snapshot.link;
  snapshot_->linkedTurn = uncertain.snapshot.linkedTurn;
  snapshot_->workingSince = uncertain.snapshot.workingSince;
  context_.changes.publish(notificationOf(uncertain.changes));
  adopt(*snapshot_, uncertain.changes, std::move(uncertain.effects));
  if (!own) return {};
  return std::move(uncertain.verdict);
}

/// Rows hold times and random ids, so one that is stored just as we would have left it is ours.
bool Runner::landed(const sessions::Transition& uncertain) const {
  if (!snapshot_) return false;
  const auto stored = [&](const sessions::Interaction& row) { return contains(snapshot_->interactions, row); };
  return snapshot_->session == uncertain.snapshot.session ||
         std::ranges::any_of(uncertain.changes.interactions, stored);
}

Task<Result<>> Runner::load() {
  if (!stale_) co_return Result<>();
  std::optional<sessions::OpenWork> live;
  if (snapshot_ || !fresh_) {
    const sessions::query::OpenWorkOf query{id_};
    auto read = co_await context_.store.read(query);
    if (!read) co_return fail(read.error());
    live = *std::move(read);
  }
  if (!live && fresh_) live = sessions::OpenWork{*fresh_};
  if (!live) {
    // Another node closed it, and the rows that said why are gone.
    if (snapshot_ && linked() && snapshot_->link != sessions::Link::ending) {
      perform(sessions::Provenance(sessions::Cause::unknown));
      perform(sessions::effect::Release{});
    }
    snapshot_.reset();
    co_return Result<>();
  }
  sessions::SessionSnapshot stored = snapshotOf(*std::move(live), context_.self);
  if (snapshot_ && linked()) {
    if (const auto recalled = co_await recallFinished(stored); !recalled) co_return recalled;
    stored.link = snapshot_->link;
    stored.linkedTurn = snapshot_->linkedTurn;
    stored.workingSince = snapshot_->workingSince;
  }
  snapshot_ = std::move(stored);
  stale_ = false;
  co_return Result<>();
}

/// The store gives only live rows, but our agent may yet report on one that has finished.
Task<Result<>> Runner::recallFinished(sessions::SessionSnapshot& stored) {
  std::vector<sessions::Interaction> all;
  for (const sessions::Interaction& known : snapshot_->interactions) {
    const auto found = std::ranges::find(stored.interactions, known.id, &sessions::Interaction::id);
    if (found != stored.interactions.end()) {
      all.push_back(std::move(*found));
      stored.interactions.erase(found);
    } else if (known.live()) {
      const sessions::query::InteractionById query{known.id};
      const auto row = co_await context_.store.read(query);
      if (!row) co_return fail(row.error());
      if (*row) all.push_back(**row);
    } else {
      all.push_back(known);
    }
  }
  stored.interactions.insert(stored.interactions.begin(), all.begin(), all.end());
  co_return Result<>();
}

Task<Result<>> Runner::loadLatestTurn(sessions::event::Any& event) {
  auto* began = std::get_if<sessions::event::AgentBegan>(&event);
  if (!began) co_return Result<>();
  const sessions::query::Turns query{id_, {.limit = 1, .newestFirst = true}};
  const auto turns = co_await context_.store.read(query);
  if (!turns) co_return fail(turns.error());
  if (!turns->empty()) began->latest = turns->front();
  co_return Result<>();
}

Task<Result<sessions::Money>> Runner::costToday() {
  const sessions::Session& session = snapshot_->session;
  if (!context_.registry.config(session.channel, session.agent).agent.spendLimit.perDay) co_return sessions::Money();
  const sessions::query::CostOfDay query{sessions::startOfDay(context_.executor.now()), session.agent};
  co_return co_await context_.store.read(query);
}

Task<> Runner::useCheckout(std::shared_ptr<agents::Agent> agent, sessions::effect::UseCheckout use) {
  sessions::event::CheckoutUsed used{use.task};
  ++checkoutTasks_;
  if (agents::Checkouts* checkouts = agent ? agent->checkouts() : nullptr) {
    used.reply = co_await checkouts->perform(id_, use.checkout, use.task);
  } else {
    used.reply.words.say("The agent is no longer configured, so its checkout stays as it is in ")
        .code(use.checkout.tree);
  }
  --checkoutTasks_;
  post({.event = std::move(used)});
}

void Runner::perform(sessions::effect::Any effect) {
  const std::string& name = snapshot_->session.agent;
  if (auto* use = std::get_if<sessions::effect::UseCheckout>(&effect)) {
    return context_.scope.spawn(useCheckout(agent_ ? agent_ : context_.registry.agent(name), std::move(*use)));
  }
  if (!agent_ || std::holds_alternative<sessions::Attachment>(effect)) agent_ = context_.registry.agent(name);
  agents::Agent* agent = agent_.get();
  if (!agent) {
    if (!std::holds_alternative<sessions::Attachment>(effect)) return;
    return onAgentEvent(
        agent::Failed{fmt::format("The agent {} is no longer configured. Say !new to start afresh.", name)});
  }
  std::visit(
      Overloaded{
          [&](sessions::Attachment& attachment) {
            filePrompter_.cancel();
            filesOfExchange_ = 0;
            progress_.beginExchange(callsOfOpenTurn(*snapshot_));
            agent->attach(id_, std::move(attachment), listener());
          },
          [&](sessions::Prompt& prompt) { agent->prompt(id_, std::move(prompt)); },
          [&](sessions::effect::PromptWithFiles& prompt) { filePrompter_.send(agent_, std::move(prompt)); },
          [&](sessions::effect::Resolve& reply) { agent->answer(id_, reply.token, reply.answer, reply.content); },
          [&](sessions::Provenance& provenance) {
            filePrompter_.cancel();
            agent->cancelSession(id_, provenance);
          },
          [](sessions::effect::UseCheckout& /*done above*/) {},
          [&](sessions::effect::Release& /*release*/) { agent->release(id_); }},
      effect);
}

}  // namespace turnpike::runner

#include "base/crypto.hpp"
#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "bridge/runner/background_work.hpp"

namespace turnpike::runner {
namespace {

constexpr Duration kFirstCheckoutSweep = 1s;
constexpr Duration kCheckoutSweepPause = 1h;

/// A store that does not know the session may not be the only one on this account, so then the files' times decide.
Task<bool> isFinishedWith(sessions::Store& store, std::optional<sessions::Session> session, bool filesIdle, Time now) {
  if (!session) co_return filesIdle;
  if (session->state == sessions::SessionState::closed) co_return true;
  if (session->updatedAt + agents::kCheckoutIdleLife > now) co_return false;
  const sessions::query::OpenWorkOf query{session->id};
  const auto live = co_await store.read(query);
  co_return live && *live&& std::ranges::none_of((*live)->turns, &sessions::Turn::open);
}

/// No later turn names these commits, since it finds them saved.
Task<Result<>> announceSaved(sessions::Store& store, sessions::Session session, sessions::RichText saved, Time now) {
  const sessions::query::Turns query{session.id, {.limit = 1, .newestFirst = true}};
  const auto turns = co_await store.read(query);
  if (!turns) co_return fail(turns.error());
  if (turns->empty() || turns->front().place.room.empty()) co_return Result<>();
  sessions::Changes changes;
  changes.outputs.push_back({.owner = "note_" + secureRandomHex(16),
                             .session = session.id,
                             .channel = session.channel,
                             .place = turns->front().place,
                             .words = sessions::RichText("The agent made commits before the restart. ").say(saved),
                             .createdAt = now});
  if (const auto committed = co_await store.commit(std::move(changes)); !committed) co_return fail(committed.error());
  co_return Result<>();
}

Task<Result<>> tidyCheckout(Executor& executor, sessions::Store& store, agents::Checkouts& checkouts, std::string agent,
                            agents::Checkouts::Found found, bool justStarted) {
  const sessions::query::SessionById query{found.session};
  const auto read = co_await store.read(query);
  if (!read) co_return fail(read.error());
  const std::optional<sessions::Session>& session = *read;
  if (session && session->agent != agent) co_return Result<>();
  if (session && session->workspace.checkout) found.checkout = *session->workspace.checkout;

  if (co_await isFinishedWith(store, session, found.idle, executor.now())) {
    const auto removed = co_await checkouts.remove(found.session, found.checkout);
    if (!removed) co_return fail(removed.error());
  } else if (justStarted && session && session->workspace.checkout) {
    // A crash may have cut off a turn that had made commits.
    const auto saved = co_await checkouts.save(found.session, found.checkout);
    if (!saved) co_return fail(saved.error());
    if (saved->pieces.empty()) co_return Result<>();
    const auto told = co_await announceSaved(store, *session, *saved, executor.now());
    if (!told) log::warn("session={} a notice was lost: {}", found.session.text, told.error().message);
  }
  co_return Result<>();
}

Task<> sweepCheckouts(Executor& executor, sessions::Store& store, std::shared_ptr<agents::Agent> agent,
                      std::string name, bool justStarted) {
  agents::Checkouts* checkouts = agent ? agent->checkouts() : nullptr;
  if (checkouts == nullptr) co_return;
  const auto all = co_await checkouts->list();
  if (!all) {
    log::warn("agent {} cannot list its checkouts: {}", name, all.error().message);
    co_return;
  }
  for (const agents::Checkouts::Found& found : *all) {
    const auto done = co_await tidyCheckout(executor, store, *checkouts, name, found, justStarted);
    if (done) continue;
    log::warn("session={} the work in {} is not saved, so that stays: {}", found.session.text, found.checkout.tree,
              done.error().message);
  }
}

}  // namespace

Task<> keepSweepingCheckouts(Executor& executor, sessions::Store& store, const Registry& registry) {
  for (bool first = true;; first = false) {
    co_await sleep(executor, first ? kFirstCheckoutSweep : kCheckoutSweepPause);
    for (const std::string& name : keysOf(registry.agents)) {
      co_await sweepCheckouts(executor, store, registry.agent(name), name, first);
    }
  }
}

}  // namespace turnpike::runner

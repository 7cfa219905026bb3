#include "agents/acp/spares.hpp"

#include <algorithm>
#include <utility>
#include <variant>

#include "base/overloaded.hpp"

namespace turnpike::agents::acp {
namespace {

/// A stale spare is replaced after at most this long. One is also checked as it is taken.
constexpr Duration kSpareCheckPause = 1min;

}  // namespace

Listener Spares::observing(Listener listener) {
  return [this, next = std::move(listener), started = false, works = false](sessions::agent::Event event) mutable {
    namespace is = sessions::agent;
    if (holdsOneOf<is::Ready>(event)) {
      started = true;
      failed_ = false;
    }
    const bool firstSign = holdsOneOf<is::Said, is::Worked, is::Asked>(event) && !std::exchange(works, true);
    if (started && (firstSign || holdsOneOf<is::Finished>(event))) onUsed();
    next(std::move(event));
  };
}

void Spares::onUsed() {
  if (stopped_ || context_.settings.spares == 0) return;
  inUse_ = true;
  if (const auto& idleAfter = context_.settings.idleAfter) {
    idle_ = context_.executor.after(*idleAfter, [this] { onIdle(); });
  }
  refill_ = context_.executor.after(0ms, [this] { refill(); });
  if (checking_.empty()) checking_.spawn(keepCurrent());
}

void Spares::onIdle() {
  inUse_ = false;
  checking_.cancel();
  for (const Shared& spare : spares_) {
    if (spare->isFree()) spare->end("the agent is idle");
  }
}

/// They are prepared one at a time, which leaves the processor to the turns.
void Spares::refill() {
  const auto preparing = [](const Shared& spare) { return spare->stage() == Spare::Stage::preparing; };
  const auto free = static_cast<std::size_t>(std::ranges::count_if(spares_, &Spare::isFree));
  if (!inUse_ || failed_ || free >= context_.settings.spares || std::ranges::any_of(spares_, preparing)) return;
  if (!context_.pool->hasRoom() || context_.pool->hasRoomInProcess(context_.settings)) return;
  const auto onStage = [this](const Spare& spare) {
    failed_ = failed_ || spare.failed();
    if (spare.stage() == Spare::Stage::ready) refill_ = context_.executor.after(0ms, [this] { refill(); });
  };
  keeping_.spawn(keep(spares_.emplace_back(std::make_shared<Spare>(context_, onStage))));
}

Task<> Spares::keep(Shared spare) {
  co_await spare->run();
  spares_.remove(spare);
  removed_.notify();
}

Task<> Spares::keepCurrent() {
  while (true) {
    co_await sleep(context_.executor, kSpareCheckPause);
    const std::list<Shared> all = spares_;
    for (const Shared& spare : all) {
      if (spare->isFree() && spare->stage() == Spare::Stage::ready) co_await spare->endIfStale();
    }
    refill();
  }
}

std::optional<sessions::SessionId> Spares::reserve() {
  const auto found =
      std::ranges::find_if(spares_, [](const Shared& each) { return each->isFree() && each->hasCheckout(); });
  if (found == spares_.end()) return std::nullopt;
  return (*found)->reserve();
}

Spares::Shared Spares::reservedFor(const sessions::SessionId& session) const {
  const auto found = std::ranges::find_if(spares_, [&](const Shared& each) { return each->isFor(session); });
  return found == spares_.end() ? nullptr : *found;
}

Task<std::optional<Git::Report>> Spares::takeCheckout(sessions::SessionId session, sessions::Checkout wanted) {
  const Shared spare = reservedFor(session);
  if (!spare) co_return std::nullopt;
  co_return co_await spare->takeCheckout(std::move(wanted));
}

void Spares::attach(const sessions::SessionId& session, sessions::Attachment attachment, Listener listener) {
  Shared spare = reservedFor(session);
  const sessions::TurnWorkspace& workspace = attachment.workspace;
  // An exchange with no turn is there to try a start.
  if (!spare && !workspace.checkout && !workspace.turn.empty() && !context_.pool->hasRoomInProcess(context_.settings)) {
    const auto fits = [](const Shared& each) { return each->isFree() && each->hasProcess() && !each->hasCheckout(); };
    if (const auto found = std::ranges::find_if(spares_, fits); found != spares_.end()) spare = *found;
  }
  if (spare) return spare->takeProcess(session, std::move(attachment), std::move(listener));
  context_.pool->enqueue(context_.settings, session, std::move(attachment), std::move(listener));
}

void Spares::release(const sessions::SessionId& session) {
  if (const Shared spare = reservedFor(session)) spare->end("its session no longer needs it");
}

void Spares::stop() {
  stopped_ = true;
  inUse_ = false;
  checking_.cancel();
  for (const Shared& spare : spares_) spare->end("the agent gets no new sessions");
}

Task<> Spares::finishRemoving(Instant deadline) {
  const std::function<bool()> removed = [this] { return spares_.empty(); };
  co_await removed_.until(removed, std::max<Duration>(deadline - context_.executor.steadyNow(), 0ms));
}

std::size_t Spares::ready() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(spares_, [](const Shared& spare) { return spare->isFree() && spare->isWarm(); }));
}

}  // namespace turnpike::agents::acp

#include "agents/acp/spare.hpp"

#include <filesystem>
#include <utility>

#include "agents/acp/sandbox_settings.hpp"
#include "base/crypto.hpp"
#include "base/log.hpp"
#include "process/stamp.hpp"
#include "sessions/model/mint_id.hpp"

namespace turnpike::agents::acp {
namespace {

/// Time to write the message that follows `!new`. That may never come, or its turn may run on another node.
constexpr Duration kReservationLife = 5min;

}  // namespace

Spare::Spare(const Context& context, std::function<void(const Spare&)> changed)
    : context_(context),
      changed_(std::move(changed)),
      progress_(context.executor),
      id_{sessions::mintId("ses", context.executor.now(), secureRandom())} {}

Task<> Spare::run() {
  {
    // Leaving this block kills whatever git or `setup` is still doing.
    Scope working;
    working.spawn(prepareAndServe());
    while (stage_ != Stage::over) co_await progress_.wait(24h);
  }
  if (process_ != nullptr) {
    process_->putToUse();
    std::exchange(process_, nullptr)->connection().closeGracefully();
  }
  if (!checkout_) co_return;
  access_->spare = false;
  if (!claimed_) co_await context_.keeper.discardSpare(std::filesystem::path(checkout_->tree).parent_path());
}

Task<> Spare::prepareAndServe() {
  if (const Result<> prepared = co_await prepare(); !prepared) endWithFailure(prepared.error().message);
  if (stage_ == Stage::over) co_return;
  log::info("agent {} has a spare ready", context_.settings.name);
  enter(Stage::ready);

  while (!taker_) co_await progress_.wait(24h);
  const bool current = co_await isProcessCurrent();
  if (!current) end("its sandbox or its settings have changed");
  if (stage_ != Stage::over) handOver();
}

Task<Result<>> Spare::prepare() {
  const auto located = co_await locate();
  if (!located) co_return fail(located.error());
  if (*located && stage_ != Stage::over) {
    checkout_ = *located;
    if (auto made = co_await makeCheckout(); !made) co_return made;
  }
  if (!context_.pool->hasRoom()) end("the agent is at its max_processes");
  if (!checkout_ && context_.pool->hasRoomInProcess(context_.settings)) end("a running process has room");
  if (stage_ == Stage::over) co_return Result<>();

  launch();
  if (checkout_) openSession();
  const auto stamped = co_await stamp();
  if (!stamped) co_return fail(stamped.error());
  stamp_ = *stamped;
  while (checkout_ && !opened_) co_await progress_.wait(24h);
  co_return Result<>();
}

Task<Result<std::optional<sessions::Checkout>>> Spare::locate() {
  using Kind = WorkspaceSettings::Kind;
  const Settings& settings = context_.settings;
  if (settings.workspace.kind == Kind::shared) co_return std::nullopt;
  const auto located = co_await context_.git.locate(settings.cwd);
  if (!located) co_return fail(located.error());
  if (*located) co_return (*located)->checkoutFor(id_);
  if (settings.workspace.kind == Kind::checkout) co_return fail("No git repository tracks {}.", settings.cwd);
  co_return std::nullopt;
}

Task<Result<>> Spare::makeCheckout() {
  access_ = context_.keeper.accessTo(id_);
  access_->spare = true;
  auto made = co_await context_.git.createSpare(id_, *checkout_, context_.keeper.spareMark());
  if (!made) co_return fail(made.error());
  const auto inputs = co_await stampSetupInputs(*checkout_);
  if (!inputs) co_return fail(inputs.error());
  setupInputs_ = *inputs;
  made_ = *std::move(made);
  progress_.notify();
  if (!context_.settings.workspace.setup.empty() && stage_ != Stage::over) {
    if (auto done = co_await context_.git.runSetup(*checkout_); !done) co_return done;
  }
  setUp_ = true;
  progress_.notify();
  co_return Result<>();
}

Task<Result<std::string>> Spare::stampSetupInputs(sessions::Checkout checkout) {
  if (context_.settings.workspace.setup.empty()) co_return std::string();
  Git::Call call = namedFiles(context_.settings);
  if (call.empty()) co_return std::string();
  call.insert(call.begin(), "last_writes");
  const auto report = co_await context_.git.inCheckout(std::move(checkout), std::move(call));
  if (!report) co_return fail(report.error());
  co_return report->text;
}

Task<bool> Spare::areSetupInputsCurrent(sessions::Checkout checkout) {
  const auto now = co_await stampSetupInputs(std::move(checkout));
  co_return now.has_value() && *now == setupInputs_;
}

Task<bool> Spare::isCheckoutCurrent(sessions::Checkout checkout) {
  const auto checked = co_await context_.git.checkSpare(checkout, made_["fingerprint"]);
  if (!checked || (*checked)["current"].empty()) co_return false;
  co_return co_await areSetupInputsCurrent(std::move(checkout));
}

void Spare::launch() {
  plan_.emplace(context_.settings, checkout_);
  process_ = &context_.pool->launch(context_.settings, checkout_, *plan_);
  process_->keepAsSpare([this](const std::string& why, bool gaveWay) {
    process_ = nullptr;
    if (gaveWay) return end(why);
    endWithFailure("Its process " + why);
  });
}

/// The session's own mode, model and rules are applied when it attaches.
void Spare::openSession() {
  const auto onEvent = [this](const sessions::agent::Event& event) {
    if (const auto* failure = std::get_if<sessions::agent::Failed>(&event)) endWithFailure(failure->why);
    opened_ = opened_ || std::holds_alternative<sessions::agent::Ready>(event);
    progress_.notify();
  };
  process_->addSession(id_).attach({}, onEvent);
}

Task<Result<std::string>> Spare::stamp() {
  auto* stamped = process_ == nullptr ? nullptr : dynamic_cast<process::Stamped*>(&process_->connection().process());
  if (stamped == nullptr) co_return std::string();
  co_return co_await stamped->stamp(filesReadAtStart(context_.settings, process_->folder()));
}

Task<bool> Spare::isProcessCurrent() {
  const auto now = co_await stamp();
  co_return now && *now == stamp_&& plan_ == LaunchPlan(context_.settings, checkout_);
}

Task<> Spare::endIfStale() {
  const auto located = co_await locate();
  bool current = located && *located == checkout_;
  if (current && checkout_) current = co_await isCheckoutCurrent(*checkout_);
  if (current && isFree()) current = co_await isProcessCurrent();
  if (!current && isFree()) end("its repository, its sandbox or its settings have changed");
}

const sessions::SessionId& Spare::reserve() {
  reserved_ = true;
  expectSession();
  return id_;
}

void Spare::expectSession() {
  reservation_ = context_.executor.after(kReservationLife, [this] { end("its session did not come"); });
}

Task<std::optional<Git::Report>> Spare::takeCheckout(sessions::Checkout wanted) {
  reservation_.reset();
  bool usable = wanted == checkout_;
  if (usable) usable = co_await awaitSetup(wanted);
  if (usable) usable = co_await areSetupInputsCurrent(wanted);
  if (usable && stage_ != Stage::over) {
    const auto claim = co_await context_.git.claimSpare(wanted, made_["fingerprint"]);
    claimed_ = claim && !(*claim)["current"].empty();
    if (claimed_) {
      expectSession();
      co_return Git::Report{made_.text + claim->text};
    }
  }
  end("its repository, or a file that its setup may have copied, has changed");
  // With no sandbox, it could still write to the checkout that takes this one's place.
  if (process_ != nullptr) process_->connection().kill({"ended a stale spare"});
  co_return std::nullopt;
}

/// A `setup` may take minutes, so nobody waits for that of a stale spare.
Task<bool> Spare::awaitSetup(sessions::Checkout checkout) {
  while (made_.text.empty() && stage_ != Stage::over) co_await progress_.wait(24h);
  if (!setUp_ && stage_ != Stage::over) {
    const bool current = co_await isCheckoutCurrent(std::move(checkout));
    if (!current) co_return false;
  }
  while (!setUp_ && stage_ != Stage::over) co_await progress_.wait(24h);
  co_return stage_ != Stage::over;
}

void Spare::takeProcess(const sessions::SessionId& session, sessions::Attachment attachment, Listener listener) {
  const bool fits = checkout_ ? claimed_ && attachment.agentSession.empty() : !attachment.workspace.checkout;
  id_ = session;
  reserved_ = true;
  reservation_.reset();
  taker_ = Taker{std::move(attachment), std::move(listener)};
  if (!fits) end("its session works elsewhere");
  progress_.notify();
}

void Spare::handOver() {
  Session* opened = process_->find(id_);
  if (opened != nullptr && !process_->binding().carriesOver({}, taker_->attachment)) {
    return end("its session needs another mode");
  }
  log::info("session={} took a spare", id_.text);
  process_->putToUse();
  Session& session = opened != nullptr ? *opened : process_->addSession(id_);
  process_ = nullptr;
  enter(Stage::over);
  Taker taker = *std::exchange(taker_, std::nullopt);
  session.attach(std::move(taker.attachment), std::move(taker.listener));
}

void Spare::end(std::string_view why) {
  if (stage_ == Stage::over) return;
  log::debug("agent {} gives up a spare, as {}", context_.settings.name, why);
  enter(Stage::over);
  if (auto taker = std::exchange(taker_, std::nullopt)) {
    context_.pool->enqueue(context_.settings, id_, std::move(taker->attachment), std::move(taker->listener));
  }
}

/// The rest of `why` may be the output of `setup` or of the agent, which a turn that fails so shows in its chat.
void Spare::endWithFailure(std::string_view why) {
  if (stage_ == Stage::over) return;
  failed_ = true;
  log::warn("agent {} lost a spare, and starts no other until its next turn: {}", context_.settings.name,
            why.substr(0, why.find('\n')));
  end("it failed");
}

void Spare::enter(Stage stage) {
  stage_ = stage;
  progress_.notify();
  changed_(*this);
}

}  // namespace turnpike::agents::acp

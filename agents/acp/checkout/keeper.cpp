#include "agents/acp/checkout/keeper.hpp"

#include <filesystem>

#include "agents/acp/checkout/notices.hpp"
#include "base/crypto.hpp"
#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "process/identity.hpp"

namespace turnpike::agents::acp {
namespace {

using sessions::Checkout;
using sessions::CheckoutAction;
using sessions::CheckoutReply;
using sessions::RichText;
using sessions::SessionId;

constexpr std::size_t kMaxSessionDiffBytes = std::size_t{2} << 20U;  // The rest is left out, with a remark.
constexpr Duration kIdleAgentWait = 10s;                             // A cancelled exchange ends within 5 s.
constexpr Duration kGetTimeout = 30s;

Error checkoutIsGone() { return {"The checkout was removed while it was idle. Your next message brings it back."}; }

std::string mediaTypeOf(const std::string& path, const std::string& bytes) {
  static const std::map<std::string, std::string> kByExtension{{".png", "image/png"},   {".jpg", "image/jpeg"},
                                                               {".jpeg", "image/jpeg"}, {".gif", "image/gif"},
                                                               {".webp", "image/webp"}, {".pdf", "application/pdf"}};
  const auto known = kByExtension.find(lowercase(std::filesystem::path(path).extension().string()));
  if (known != kByExtension.end()) return known->second;
  return contains(bytes, '\0') ? "application/octet-stream" : "text/plain";
}

std::string_view failureOf(CheckoutAction action) {
  if (action == CheckoutAction::diff) return "The changes cannot be shown. ";
  if (action == CheckoutAction::get) return "No file was posted. ";
  if (action == CheckoutAction::undo) return "The undo failed. ";
  return "The session's checkout is kept, as its work could not be saved. ";
}

}  // namespace

std::shared_ptr<CheckoutKeeper::Access> CheckoutKeeper::accessTo(const SessionId& session) {
  std::erase_if(access_, [](const auto& entry) { return entry.second.expired(); });
  auto access = access_[session].lock();
  if (!access) access_[session] = access = std::make_shared<Access>(executor_);
  return access;
}

std::vector<Checkouts::Repository> CheckoutKeeper::repositories() const {
  std::vector<Repository> all;
  const WorkspaceSettings& workspace = settings_.workspace;
  if (workspace.kind != WorkspaceSettings::Kind::shared || !workspace.repos.empty()) all.push_back({"", settings_.cwd});
  for (const auto& [name, folder] : workspace.repos) all.push_back({name, folder});
  return all;
}

Task<Result<CheckoutKeeper::Hold>> CheckoutKeeper::hold(SessionId session, Checkout checkout, Needs needs) {
  Hold held{accessTo(session)};
  held.permit = co_await held.access->order.acquire();
  const std::function<bool()> idle = [&] { return needs == Needs::order || !held.access->agentWorks; };
  if (!co_await held.access->changed.until(idle, kIdleAgentWait)) co_return fail("The agent is working in it.");
  const auto base = co_await git_.baseIfReady(checkout);
  if (!base) co_return fail(base.error());
  held.exists = !base->empty();
  co_return held;
}

Task<CheckoutReply> CheckoutKeeper::perform(SessionId session, Checkout checkout, sessions::CheckoutTask task) {
  Reply reply;
  if (task.action == CheckoutAction::diff) reply = co_await showDiff(session, checkout);
  if (task.action == CheckoutAction::get) reply = co_await get(session, checkout, task.path);
  if (task.action == CheckoutAction::undo) reply = co_await undo(session, checkout, task.by);
  if (task.action == CheckoutAction::remove) reply = co_await close(session, checkout);
  if (reply) co_return *std::move(reply);
  co_return CheckoutReply{RichText(failureOf(task.action)).say(reply.error().message)};
}

Task<Result<Checkouts::Diff>> CheckoutKeeper::diff(SessionId session, Checkout checkout) {
  const auto held = co_await hold(session, checkout, Needs::order);
  if (!held) co_return fail(held.error());
  const Git::Call live{"whole_diff", checkout.base};
  const Git::Call saved{"saved_diff", checkout.gitDir, branchOf(session), checkout.base};
  auto running = held->exists ? git_.inCheckout(checkout, live, kMaxSessionDiffBytes)
                              : git_.inSource(checkout, saved, kMaxSessionDiffBytes);
  auto report = co_await running;
  if (!report) co_return fail(report.error());
  // Half a secret would not be masked.
  if (report->cut) report->text.resize(report->text.rfind('\n') + 1);
  co_return Diff{std::move(report->text), report->cut};
}

Task<CheckoutKeeper::Reply> CheckoutKeeper::showDiff(SessionId session, Checkout checkout) {
  auto change = co_await diff(session, checkout);
  if (!change) co_return fail(change.error());
  if (change->text.empty()) co_return CheckoutReply{RichText("No file differs from when this session began.")};
  CheckoutReply reply{.file = makeFile("changes.diff", "text/plain", std::move(change->text))};
  if (change->cut)
    reply.words.say(fmt::format("Only the first {} MiB of the diff follow.", kMaxSessionDiffBytes >> 20U));
  co_return reply;
}

Task<CheckoutKeeper::Reply> CheckoutKeeper::get(SessionId session, Checkout checkout, std::string path) {
  const auto held = co_await hold(session, checkout, Needs::order);
  if (!held) co_return fail(held.error());
  if (!held->exists) co_return fail(checkoutIsGone());
  const Git::Call call{"get", checkout.prefix, path};
  auto file = co_await git_.inCheckout(checkout, call, kMaxFileBytes, kGetTimeout);
  if (!file) co_return fail(file.error());
  if (file->cut) co_return fail("It is over the limit of {} MiB.", kMaxFileBytes >> 20U);
  if (file->text.empty()) co_return CheckoutReply{RichText().code(path).say(" is empty.")};
  const std::string type = mediaTypeOf(path, file->text);
  co_return CheckoutReply{.file = makeFile(path, type, std::move(file->text))};
}

Task<CheckoutKeeper::Reply> CheckoutKeeper::undo(SessionId session, Checkout checkout, sessions::Actor by) {
  const auto held = co_await hold(session, checkout, Needs::idleAgent);
  if (!held) co_return fail(held.error());
  if (!held->exists) co_return fail(checkoutIsGone());
  const Git::Call call{"undo"};
  const auto report = co_await git_.inCheckout(checkout, call);
  if (!report) co_return fail(report.error());
  if (report->text.empty()) co_return CheckoutReply{RichText("There is nothing to undo.")};
  RichText words = RichText().actor(by).say(describeChanges(" undid the changes to", *report));
  co_return CheckoutReply{words.say("\nCommits stay as they are. The agent is told with the next message.")};
}

Task<CheckoutKeeper::Reply> CheckoutKeeper::close(SessionId session, Checkout checkout) {
  const auto saved = co_await remove(session, checkout);
  if (!saved) co_return fail("{} It is in {}.", saved.error().message, checkout.tree);
  co_return CheckoutReply{*saved};
}

Task<Result<RichText>> CheckoutKeeper::save(SessionId session, Checkout checkout) {
  const auto held = co_await hold(session, checkout, Needs::order);
  if (!held) co_return fail(held.error());
  if (!held->exists || held->access->turnSaves) co_return RichText();
  const auto saved = co_await git_.save(session, checkout, false);
  if (!saved) co_return fail(saved.error());
  co_return describeSaved(*saved, checkout);
}

Task<Result<RichText>> CheckoutKeeper::remove(SessionId session, Checkout checkout) {
  const auto held = co_await hold(session, checkout, Needs::idleAgent);
  if (!held) co_return fail(held.error());
  endProcess_(session);
  Result<std::vector<std::string>> saved;
  if (held->exists) saved = co_await git_.save(session, checkout, true);
  if (!saved) co_return fail(saved.error());
  held->access->removed = true;
  if (const auto erased = co_await git_.erase(checkout); !erased) co_return fail(erased.error());
  log::info("session={} removed its checkout", session.text);

  const Git::Call unpin{"unpin", checkout.gitDir, branchOf(session)};
  if (const auto done = co_await git_.inSource(checkout, unpin); !done) {
    log::warn("session={} left a ref in {}: {}", session.text, checkout.source, done.error().message);
  }
  co_return describeSaved(*saved, checkout);
}

std::string CheckoutKeeper::spareMark() const {
  return fmt::format("{}/{}", process::ownIdentity(), sha256Hex(settings_.name));
}

Task<> CheckoutKeeper::discardSpare(std::filesystem::path sessionFolder) {
  const auto access = accessTo({sessionFolder.filename()});
  const Semaphore::Permit permit = co_await access->order.acquire();
  if (const auto done = co_await git_.discardSpare(sessionFolder); !done) {
    log::warn("agent {} cannot remove the spare in {}: {}", settings_.name, sessionFolder.string(),
              done.error().message);
  }
}

/// Other agents, and other bridges under this account, keep their spares in the same folder.
Task<> CheckoutKeeper::discardLeftovers(std::vector<std::string> spares) {
  for (const std::string& line : spares) {
    const std::string mark = line.substr(0, line.find(' '));
    const std::filesystem::path folder = line.substr(line.find(' ') + 1);
    const bool kept =
        mark == spareMark() ? accessTo({folder.filename()})->spare : process::isRunning(mark.substr(0, mark.find('/')));
    if (!kept) co_await discardSpare(folder);
  }
}

Task<Result<std::vector<Checkouts::Found>>> CheckoutKeeper::list() {
  std::vector<Found> found;
  if (repositories().empty()) co_return found;
  const Git::Call call{"list", std::to_string(kCheckoutIdleLife / 1min)};
  const auto listed = co_await git_.inRoot(call);
  if (!listed) co_return fail(listed.error());
  co_await discardLeftovers(listed->all("spare"));
  std::vector<std::string> lines = listed->all("checkout");
  for (const Repository& repository : repositories()) {
    if (lines.empty()) break;
    const auto located = co_await git_.locate(repository.folder);
    if (!located || !*located) continue;
    std::erase_if(lines, [&](const std::string& line) {
      const SessionId session{line.substr(0, line.find(' '))};
      const auto isAged = [&](std::string_view age) {
        return line == fmt::format("{} {} {}", session.text, age, (*located)->layout.gitDir);
      };
      if (!isAged("old") && !isAged("recent")) return false;
      found.push_back({session, (*located)->checkoutFor(session), isAged("old")});
      return true;
    });
  }
  co_return found;
}

/// Empty if no repository tracks the folder.
Task<Result<std::vector<Finding>>> CheckoutKeeper::tryRepository(std::string folder) {
  std::vector<Finding> found;
  const auto located = co_await git_.locate(folder);
  if (!located) co_return fail(located.error());
  if (!*located) co_return found;
  const SessionId session{"doctor_" + secureRandomHex(8)};
  const Checkout checkout = (*located)->checkoutFor(session);
  auto remotes = co_await git_.create(session, checkout);
  const Git::Call closedRemotes{"closed_remotes"};
  if (remotes) remotes = co_await git_.inCheckout(checkout, closedRemotes);
  auto done = co_await git_.erase(checkout);
  if (!remotes) co_return fail(remotes.error());
  const Git::Call writable{"check_writable", checkout.gitDir};
  if (done) done = co_await git_.inSource(checkout, writable);
  if (!done) co_return fail(done.error());

  found.push_back({Finding::Level::ok, "gives each session a checkout of " + folder});
  for (const std::string& remote : remotes->all("closed")) {
    found.push_back({Finding::Level::warning, fmt::format("cannot push to {}, a remote of {}", remote, folder),
                     "add that folder to its sandbox.write, and let its account write there"});
  }
  co_return found;
}

Task<std::vector<Finding>> CheckoutKeeper::diagnose() {
  using enum Finding::Level;
  std::vector<Finding> found;
  for (const Repository& repository : repositories()) {
    const auto tried = co_await tryRepository(repository.folder);
    if (!tried) {
      found.push_back({broken, "cannot use checkouts of " + repository.folder, tried.error().message});
    } else if (!tried->empty()) {
      found.insert(found.end(), tried->begin(), tried->end());
    } else if (!repository.name.empty() || settings_.workspace.kind == WorkspaceSettings::Kind::checkout) {
      found.push_back({broken, "no git repository tracks " + repository.folder, "commit it, or correct the path"});
    }
  }
  co_return found;
}

}  // namespace turnpike::agents::acp

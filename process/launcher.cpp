#include "process/launcher.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/async/waiting.hpp"
#include "base/async/within.hpp"
#include "base/json.hpp"
#include "process/blocking_call.hpp"
#include "process/pipes.hpp"
#include "process/stamp.hpp"

namespace turnpike::process {
namespace {

constexpr int kSignalStatus = 128;           // bwrap adds the signal that ended its command to this, as a shell does.
constexpr Duration kSandboxEndTimeout = 1s;  // A process that is stuck in the kernel is not waited for.
constexpr std::size_t kMaxInfoBytes = 1024;

/// Status 129 is left alone, since programs such as git use it themselves.
siginfo_t endInsideSandbox(siginfo_t end) {
  if (end.si_code == CLD_EXITED && end.si_status > kSignalStatus + SIGHUP && end.si_status <= kSignalStatus + SIGSYS) {
    end.si_code = CLD_KILLED;
    end.si_status -= kSignalStatus;
  }
  return end;
}

/// The kernel ends a sandbox's first process last.
Task<bool> sandboxEnds(Reactor& reactor, Fd info) {
  const auto pipe = reactor.watch(std::move(info));
  std::array<char, kMaxInfoBytes> text{};
  if (!pipe->readableNow() || ::read(pipe->fd(), text.data(), text.size() - 1) <= 0) co_return true;
  const auto pid = integerAt(parseJson(text.data()).value_or(Json()), "child-pid");
  Fd handle = pid ? openProcess(static_cast<pid_t>(*pid)) : Fd();
  if (!handle) co_return true;
  const auto first = reactor.watch(std::move(handle));
  while (!first->readableNow()) co_await first->ready(Direction::read);
  co_return true;
}

std::string describeExit(const siginfo_t& end) {
  if (end.si_code == CLD_EXITED) return fmt::format("exited with status {}", end.si_status);
  if (const char* name = ::sigabbrev_np(end.si_status)) return fmt::format("was killed by SIG{}", name);
  return fmt::format("was killed by signal {}", end.si_status);
}

}  // namespace

/// One child, from before its fork until it is reaped. Each of its tasks shares it, so that the owner may go first.
class Child {
 public:
  /// `ours` must outlive its supervision.
  Child(Reactor& reactor, const Options& options, const PrivateFiles& ours)
      : reactor_(reactor),
        ours_(ours),
        input_(options.maxUnreadBytes),
        output_(options.maxLineBytes),
        log_(reactor, options.name),
        changed_(reactor) {}

  static Task<> supervise(std::shared_ptr<Child> child, Options options) {
    if (options.command.empty() || options.command.front().empty()) {
      child->started_ = fail("the command is empty; name a program");
    } else if (const auto started = co_await child->start(options); !started) {
      child->started_ = fail("cannot start {}: {}", options.command.front(), started.error().message);
      child->pid_.kill();
    } else {
      child->started_ = started;
    }
    child->changed_.notify();
    std::string ending = "could not be started";
    if (child->pid_) ending = co_await child->reap();
    child->finish(std::move(ending));
  }

  static Task<Result<>> started(std::shared_ptr<Child> child) {
    while (!child->started_) co_await child->changed_.wait(24h);
    co_return *child->started_;
  }

  /// Its first line of output lowers the log level of its stderr.
  static Task<Result<std::optional<std::string>>> readLine(std::shared_ptr<Child> child) {
    while (!child->started_) co_await child->changed_.wait(24h);
    auto line = co_await child->output_.readLine();
    if (line && *line && !std::exchange(child->hasWritten_, true)) {
      child->readErrors();
      child->log_.lowerToDebug();
    }
    co_return std::move(line);
  }

  static Task<std::string> readRest(std::shared_ptr<Child> child, std::size_t maxBytes) {
    while (!child->started_) co_await child->changed_.wait(24h);
    co_return co_await child->output_.readRest(maxBytes);
  }

  static Task<std::string> exited(std::shared_ptr<Child> child) {
    while (!child->ending_) co_await child->changed_.wait(24h);
    co_return *child->ending_;
  }

  static Task<Result<std::string>> stamp(std::shared_ptr<Child> child, Options options,
                                         std::vector<std::string> watched) {
    if (const auto running = co_await started(child); !running) co_return fail(running.error());
    BlockingCall<std::string> stamping(child->reactor_, [options, mounts = child->mounts_, ours = child->ours_,
                                                         watched] { return stampOf(options, mounts, ours, watched); });
    co_await stamping.wait();
    co_return std::move(stamping.result());
  }

  WriteQueue& input() { return input_; }
  std::optional<int> exitStatus() const { return exitStatus_; }

  void terminate() const { pid_.terminate(); }

  void kill() {
    killed_ = true;
    pid_.kill();
  }

  /// The mounts of a running sandbox cannot be changed.
  void killIfExposing() {
    const auto exposed = [&](const std::string& file) { return exposes(*mounts_, file); };
    if (!pid_ || !mounts_ || std::ranges::none_of(ours_.files, exposed)) return;
    reason_ = "was ended, as its sandbox showed a file that is now secret";
    kill();
  }

  std::string stderrTail() {
    readErrors();
    return log_.lastLines();
  }

 private:
  Task<Result<>> start(Options options) {
    const PrivateFiles hidden = ours_;
    BlockingCall<Forked> forking(reactor_, [options, hidden] { return forkChild(options, hidden); });
    co_await forking.wait();
    Result<Forked> forked = std::move(forking.result());
    if (!forked) co_return fail(forked.error());

    pid_ = std::move(forked->pid);
    info_ = std::move(forked->info);
    watchdog_ = std::move(forked->watchdog);
    mounts_ = std::move(forked->mounts);
    if (killed_) kill();
    if (hidden != ours_) killIfExposing();
    input_.open(reactor_.watch(std::move(forked->input)));
    output_.open(reactor_.watch(std::move(forked->output)));
    errors_.open(reactor_.watch(std::move(forked->errors)));
    logging_.spawn(logErrors());
    co_return co_await awaitExec(reactor_, std::move(forked->report), std::move(options));
  }

  /// Waits for the exit, and describes it. Its group is killed while its number is still ours.
  Task<std::string> reap() {
    const auto handle = reactor_.watch(openProcess(pid_.get()));
    siginfo_t end{};
    while (end.si_pid == 0) {
      co_await handle->ready(Direction::read);
      if (::waitid(P_PID, static_cast<id_t>(pid_.get()), &end, WEXITED | WNOHANG | WNOWAIT) != 0) {
        pid_.release();
        co_return "ended";
      }
    }
    kill();
    ::waitpid(pid_.release(), nullptr, WNOHANG);
    if (mounts_) {
      end = endInsideSandbox(end);
      co_await within(reactor_, kSandboxEndTimeout, sandboxEnds(reactor_, std::move(info_)));
    }
    if (end.si_code == CLD_EXITED) exitStatus_ = end.si_status;
    co_return reason_.value_or(describeExit(end));
  }

  void finish(std::string ending) {
    ending_ = std::move(ending);
    watchdog_ = Fd();
    input_.close();
    output_.close();
    errors_.close();
    readErrors();
    log_.reportSkipped();
    changed_.notify();
  }

  Task<> logErrors() {
    while (Descriptor* pipe = errors_.input()) {
      co_await pipe->ready(Direction::read);
      readErrors();
    }
  }

  void readErrors() {
    errors_.fill();
    while (auto line = errors_.take()) log_.add(*std::move(line));
  }

  Reactor& reactor_;
  const PrivateFiles& ours_;
  Pid pid_;
  Fd info_;
  Fd watchdog_;
  std::optional<Mounts> mounts_;
  std::optional<std::string> reason_;  // Why we killed it, if its owner does not know.
  WriteQueue input_;
  LineSource output_;
  LineSource errors_{StderrLog::kMaxLineBytes};
  StderrLog log_;
  bool killed_ = false;
  bool hasWritten_ = false;
  std::optional<Result<>> started_;
  std::optional<std::string> ending_;
  std::optional<int> exitStatus_;
  Signal changed_;
  Scope logging_;
};

namespace {

class ChildHandle final : public Process, public Stamped {
 public:
  ChildHandle(std::shared_ptr<Child> child, Options options) : child_(std::move(child)), options_(std::move(options)) {}
  ~ChildHandle() override { child_->kill(); }

  Task<Result<>> started() override { return Child::started(child_); }
  Task<Result<std::optional<std::string>>> readLine() override { return Child::readLine(child_); }
  Task<std::string> readRest(std::size_t maxBytes) override { return Child::readRest(child_, maxBytes); }
  bool write(std::string data) override { return child_->input().write(std::move(data)); }
  void closeInput() override { child_->input().closeWhenDrained(); }
  void terminate() override { child_->terminate(); }
  void kill() override { child_->kill(); }
  Task<std::string> exited() override { return Child::exited(child_); }
  std::optional<int> exitStatus() const override { return child_->exitStatus(); }
  std::string stderrTail() const override { return child_->stderrTail(); }
  Task<Result<std::string>> stamp(std::vector<std::string> watched) override {
    return Child::stamp(child_, options_, std::move(watched));
  }

 private:
  std::shared_ptr<Child> child_;
  Options options_;
};

}  // namespace

std::unique_ptr<Process> Launcher::spawn(Options options) {
  const auto child = std::make_shared<Child>(reactor_, options, ours_);
  std::erase_if(sandboxed_, [](const auto& each) { return each.expired(); });
  if (options.sandbox) sandboxed_.push_back(child);
  children_.spawn(Child::supervise(child, options));
  return std::make_unique<ChildHandle>(child, std::move(options));
}

void Launcher::hide(const PrivateFiles& files) {
  for (const std::string& file : files.files) {
    if (!contains(ours_.files, file)) ours_.files.push_back(file);
  }
  ours_.backupList = files.backupList;
  for (const auto& each : sandboxed_) {
    if (const auto child = each.lock()) child->killIfExposing();
  }
}

Fd openProcess(pid_t pid) { return Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))); }

}  // namespace turnpike::process

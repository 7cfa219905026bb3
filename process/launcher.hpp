#pragma once

#include <sys/types.h>

#include <list>
#include <memory>
#include <optional>
#include <utility>

#include "base/async/scope.hpp"
#include "process/descriptor.hpp"
#include "process/mounts.hpp"
#include "process/process.hpp"

namespace turnpike::process {

/// Owns a child until it is reaped. Until then its number, and its group's, cannot pass to another process.
class Pid {
 public:
  Pid() = default;
  explicit Pid(pid_t number) : number_(number) {}
  Pid(Pid&& other) noexcept : number_(other.release()) {}
  Pid& operator=(Pid&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  /// Kills the child, and blocks for up to a second to reap it. That happens only at shutdown.
  ~Pid();

  pid_t get() const { return number_; }
  pid_t release() { return std::exchange(number_, 0); }
  explicit operator bool() const { return number_ > 0; }

  /// SIGTERM, for its group.
  void terminate() const;

  /// SIGKILL, for the child and its group.
  void kill() const;

 private:
  pid_t number_ = 0;
};

/// A child that is about to run its program, and our ends of its pipes.
struct Forked {
  Pid pid;
  Fd input;
  Fd output;
  Fd errors;
  Fd report;                     // For awaitExec().
  Fd info;                       // What bwrap writes to kInfoFd.
  Fd watchdog;                   // Closing this kills its sandbox.
  std::optional<Mounts> mounts;  // None if it has no sandbox.
};

/// The child has a session of its own, default signal handling and no other descriptor of ours.
/// It inherits no ambient capability; under another account, no capability at all. It is killed when this process ends.
/// This blocks while it looks at the account and the files. The error gives only the cause.
Result<Forked> forkChild(const Options& options, const PrivateFiles& ours);

/// The same with these mounts, whatever the options' sandbox says.
Result<Forked> forkUnderBubblewrap(const Options& options, Mounts mounts);

/// Waits until the child runs its program. On failure the caller must kill it. The error gives only the cause.
Task<Result<>> awaitExec(Reactor& reactor, Fd report, Options options);

/// Readable once the process has ended. Invalid where the kernel has no pidfd.
Fd openProcess(pid_t pid);

class Child;

/// Starts children, and watches each until it is reaped, which may be after its owner has let go.
class Launcher {
 public:
  explicit Launcher(Reactor& reactor) : reactor_(reactor) {}

  /// Returns at once. Process::started() gives the outcome.
  std::unique_ptr<Process> spawn(Options options);

  /// Hides these files from every sandbox, besides those hidden so far. Kills each child whose sandbox shows one.
  void hide(const PrivateFiles& files);

 private:
  Reactor& reactor_;
  PrivateFiles ours_;
  std::list<std::weak_ptr<Child>> sandboxed_;
  Scope children_;
};

}  // namespace turnpike::process

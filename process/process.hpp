#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/task.hpp"
#include "base/result.hpp"
#include "process/sandbox.hpp"

namespace turnpike::process {

using Environment = std::map<std::string, std::string>;

Environment currentEnvironment();

struct Options {
  std::string name;                  // Prefixes its stderr in our log.
  std::vector<std::string> command;  // Looked up on the PATH of `env`; no shell.
  std::string cwd;
  Environment env;   // All of it: nothing else is inherited.
  std::string user;  // If set, the account to run as. It supplies HOME, USER and LOGNAME where `env` does not.
  std::optional<Sandbox> sandbox;
  std::size_t maxLineBytes = std::size_t{16} << 20U;    // Of its output.
  std::size_t maxUnreadBytes = std::size_t{32} << 20U;  // Queued for its input.
};

enum class ProgramStatus { runnable, notExecutable, missing };

/// Looks for the command's program as a launch would, and starts nothing. The command must not be empty.
/// With a `user`, what we may not see counts as runnable, since that account may.
ProgramStatus findProgram(const Options& options);

/// A source of lines, for one reader at a time.
class LineReader {
 public:
  virtual ~LineReader() = default;

  /// The next line without its ending, or nullopt at the end. A line over the limit is an error.
  virtual Task<Result<std::optional<std::string>>> readLine() = 0;
};

/// A child in its own process group. Its lines end when it exits, even if a descendant keeps the pipe open.
/// When it exits or is destroyed, its group is killed, and all else in its sandbox. It is always reaped.
class Process : public LineReader {
 public:
  /// Waits until its program runs. Fails, naming the cause, if the program or its folder is missing or unusable.
  /// The other methods may be called before that. After a failure there are no lines, and exited() returns.
  virtual Task<Result<>> started() = 0;

  /// The rest of its output, byte for byte. It stops reading once it has more than `maxBytes`.
  virtual Task<std::string> readRest(std::size_t maxBytes) = 0;

  /// Queues `data` for its stdin. False if that is closed, or more than maxUnreadBytes would be waiting.
  virtual bool write(std::string data) = 0;

  /// Closes its stdin once the queue has drained.
  virtual void closeInput() = 0;

  /// SIGTERM, for its group.
  virtual void terminate() = 0;

  /// SIGKILL, for it, its group and its sandbox.
  virtual void kill() = 0;

  /// Waits for its end, and describes it: "exited with status 3", "was killed by SIGKILL". For any number of waiters.
  virtual Task<std::string> exited() = 0;

  /// None until it has exited, or if a signal ended it.
  virtual std::optional<int> exitStatus() const = 0;

  /// The last few lines of its stderr.
  virtual std::string stderrTail() const = 0;
};

/// Sends `state`, such as `READY=1`, to the socket that NOTIFY_SOCKET names, as sd_notify(3) does.
/// Without that variable it does nothing. A failure is logged, since the service can run without a supervisor.
void notifySupervisor(std::string_view state);

}  // namespace turnpike::process

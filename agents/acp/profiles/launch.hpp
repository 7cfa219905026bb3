#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "process/account.hpp"
#include "process/process.hpp"

namespace turnpike::agents::acp {

/// What came of one profile's preparing a launch.
struct Prepared {
  std::string whyMayNotAsk;        // Empty if all went well.
  bool asksBeforeWriting = false;  // Even so, it asks about all but reads and reading commands.
  std::string instructions;        // The repository's, if the agent will not read them itself.
  std::string untrustedFor;        // The file for which the agent was told not to trust its folder, if any.
  std::string passwordVariable;    // Gets a random value for each process, unless the admin has given it one.

  bool operator==(const Prepared&) const = default;
};

/// By the profile's name.
using Preparations = std::map<std::string_view, Prepared>;

/// A launch, as a profile prepares it. While it lives, this thread has the agent's access to files.
class Launch {
 public:
  Launch(process::Options& launched, bool trusts, const std::optional<process::Account>& account)
      : options(launched), trustsRepository(trusts), account_(account), acting_(std::in_place, account) {}

  /// The agent's value of a variable, or `otherwise`.
  std::string variable(const std::string& name, std::string otherwise = {}) const;
  std::string home() const;

  /// Writes a file that the agent can read, and in its sandbox cannot change. Returns its path.
  Result<std::string> handOver(std::string_view name, std::string_view text);

  /// For an agent that either trusts a folder or does not. True if it must not, because the folder has one of
  /// `settings`. It then skips the files named in `instructions` too, so they are read here.
  bool distrust(const std::vector<std::string>& settings, const std::vector<std::string>& instructions);

  process::Options& options;
  const bool trustsRepository;
  Prepared prepared;

 private:
  const std::optional<process::Account>& account_;
  std::optional<process::ActingAs> acting_;
};

/// Has the command's profile prepare the launch. A wrapper script may start any agent, so for one, every profile does.
Preparations prepareLaunch(process::Options& options, bool trustsRepository);

}  // namespace turnpike::agents::acp

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/acp/acp.hpp"
#include "agents/acp/profiles/launch.hpp"
#include "agents/acp/profiles/profile.hpp"

namespace turnpike::agents::acp {

/// How far the policy binds one process: which agent it turned out to be, and what was done to make that ask.
class Binding {
 public:
  Binding(const Settings& settings, Preparations preparations);

  /// `agentInfo` is the name in its handshake.
  void identify(std::string_view agentInfo);
  const Profile& profile() const { return *profile_; }

  /// Fails if the session could get past the policy in `folder`. The error follows the agent's name.
  Result<> admit(const sessions::Attachment& attachment, const std::string& folder) const;

  /// Adds to the parameters that create, load or resume a session.
  void addMeta(Json& params, const sessions::Attachment& attachment, const std::string& folder) const;
  /// Whether a session that was opened for `before` can serve `now` as it is.
  bool carriesOver(const sessions::Attachment& before, const sessions::Attachment& now) const;

  /// Whether, in `mode`, it is known to ask before a call can do harm.
  bool asksFirst(const std::string& mode) const;

  /// For a new session's first prompt. Often empty.
  const std::string& instructions() const { return prepared_.instructions; }

  /// What `doctor` says of the agent in `mode`. Nothing for one that we do not know.
  std::vector<Finding> findings(const std::string& mode) const;

 private:
  const std::string& modeFor(const sessions::Attachment& attachment) const;
  bool isMeantToAsk(const sessions::Attachment& attachment) const;
  Result<> admitUnder(const sessions::Guards& guards, const std::string& mode) const;

  const Settings& settings_;
  std::optional<process::Account> account_;  // Its files are read as this, since its checkouts are closed to ours.
  Preparations preparations_;                // Until the agent is identified.
  Prepared prepared_;
  const Profile* profile_ = &profileOfAgent("");
};

}  // namespace turnpike::agents::acp

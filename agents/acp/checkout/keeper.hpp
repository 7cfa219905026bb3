#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agents/acp/checkout/git.hpp"
#include "agents/checkouts.hpp"
#include "base/async/waiting.hpp"

namespace turnpike::agents::acp {

/// Keeps one agent's checkouts: takes the steps on each in order, and does what people ask between turns.
class CheckoutKeeper final : public Checkouts {
 public:
  /// What the users of one checkout share. It lasts as long as one of them does.
  struct Access {
    explicit Access(Executor& executor) : order(executor, 1), changed(executor) {}

    Semaphore order;
    bool agentWorks = false;
    bool turnSaves = false;  // A turn has begun, and its end saves the commits and names their branches.
    bool removed = false;
    bool spare = false;  // It is kept for a session that is yet to come.
    Signal changed;
  };

  /// `endProcess` lets go of the session's process, before its files are removed.
  CheckoutKeeper(Executor& executor, Git& git, const Settings& settings,
                 std::function<void(const sessions::SessionId&)> endProcess)
      : executor_(executor), git_(git), settings_(settings), endProcess_(std::move(endProcess)) {}

  std::shared_ptr<Access> accessTo(const sessions::SessionId& session);

  std::vector<Repository> repositories() const override;
  Task<sessions::CheckoutReply> perform(sessions::SessionId session, sessions::Checkout checkout,
                                        sessions::CheckoutTask task) override;
  Task<Result<Diff>> diff(sessions::SessionId session, sessions::Checkout checkout) override;
  Task<Result<std::vector<Found>>> list() override;
  Task<Result<sessions::RichText>> save(sessions::SessionId session, sessions::Checkout checkout) override;
  Task<Result<sessions::RichText>> remove(sessions::SessionId session, sessions::Checkout checkout) override;

  /// What this agent's spares are marked with, so that those which it no longer keeps can be found.
  std::string spareMark() const;
  /// Does nothing if a session has the folder by now. A failure is logged.
  Task<> discardSpare(std::filesystem::path sessionFolder);

  /// Makes a checkout of each repository, without its setup, and removes it again.
  Task<std::vector<Finding>> diagnose();

 private:
  /// The sole use of a checkout, until it is dropped.
  struct Hold {
    std::shared_ptr<Access> access;
    Semaphore::Permit permit;
    bool exists = false;
  };
  enum class Needs { order, idleAgent };
  using Reply = Result<sessions::CheckoutReply>;

  Task<Result<Hold>> hold(sessions::SessionId session, sessions::Checkout checkout, Needs needs);
  Task<Reply> showDiff(sessions::SessionId session, sessions::Checkout checkout);
  Task<Reply> get(sessions::SessionId session, sessions::Checkout checkout, std::string path);
  Task<Reply> undo(sessions::SessionId session, sessions::Checkout checkout, sessions::Actor by);
  Task<Reply> close(sessions::SessionId session, sessions::Checkout checkout);
  Task<> discardLeftovers(std::vector<std::string> spares);
  Task<Result<std::vector<Finding>>> tryRepository(std::string folder);

  Executor& executor_;
  Git& git_;
  const Settings& settings_;
  std::function<void(const sessions::SessionId&)> endProcess_;
  std::map<sessions::SessionId, std::weak_ptr<Access>> access_;
};

}  // namespace turnpike::agents::acp

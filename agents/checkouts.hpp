#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/async/task.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "sessions/model/checkout.hpp"
#include "sessions/model/ids.hpp"

namespace turnpike::agents {

/// A checkout is removed once its session has been idle for this long. That is well before retention can take its row.
constexpr Duration kCheckoutIdleLife = 14 * 24h;

/// The checkouts that an agent keeps on this node. None of this needs a process of the agent's.
/// What is asked of one checkout is done in the order of asking.
class Checkouts {
 public:
  struct Repository {
    std::string name;  // Empty for the agent's `cwd`.
    std::string folder;
  };

  struct Diff {
    std::string text;  // Not yet masked.
    bool cut = false;  // It ends after the last line that fitted.
  };

  struct Found {
    sessions::SessionId session;
    sessions::Checkout checkout;  // Without its base.
    bool idle = false;            // By the times of its files.
  };

  virtual ~Checkouts() = default;

  /// Those that a new session may get a checkout of. Empty if the agent works in a shared folder.
  virtual std::vector<Repository> repositories() const = 0;

  /// A failure is put into the reply's words.
  virtual Task<sessions::CheckoutReply> perform(sessions::SessionId session, sessions::Checkout checkout,
                                                sessions::CheckoutTask task) = 0;

  /// All that the session has changed, new files included. Once its checkout is gone, what was saved of that.
  virtual Task<Result<Diff>> diff(sessions::SessionId session, sessions::Checkout checkout) = 0;

  /// The checkouts of its repositories that are on the disk, whether or not the store knows of them.
  /// Spares are not among them, and it removes those that nobody keeps.
  virtual Task<Result<std::vector<Found>>> list() = 0;

  /// Copies the checkout's commits to the source. The words name the branches that changed, and are empty if none did.
  virtual Task<Result<sessions::RichText>> save(sessions::SessionId session, sessions::Checkout checkout) = 0;

  /// As save(), with the uncommitted work too, and then removes it. It stays if anything cannot be saved.
  virtual Task<Result<sessions::RichText>> remove(sessions::SessionId session, sessions::Checkout checkout) = 0;
};

}  // namespace turnpike::agents

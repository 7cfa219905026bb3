#pragma once

#include <deque>
#include <memory>
#include <string>

#include "base/async/scope.hpp"
#include "bridge/gate/hold.hpp"

namespace turnpike::gate::mcp {

/// Tells the bridge what came of each approved call, and follows those that outlive their first response.
class Outcomes {
 public:
  explicit Outcomes(Executor& executor) : executor_(executor) {}

  /// Equal for the same tool and arguments.
  static std::string digestOf(const Json& params);

  /// Takes the server's response to a call. True if that has begun a task.
  bool noteResponse(std::shared_ptr<Hold> hold, const std::string& digest, const Json& response);

  /// The approval that a call goes on from, if it answers the server's `input_required`. Each round is taken once.
  std::shared_ptr<Hold> resume(const Json& params);

  /// Takes whatever may give a task's status.
  void noteTaskStatus(const Json& task);
  void noteTaskResult(const std::string& task, const Json& response);

  void report(std::shared_ptr<Hold> hold, sessions::Outcome outcome, std::string output = {});

  /// No more will be heard of the calls that are being followed.
  void abandon();

  bool reporting() const { return !reporting_.empty(); }

 private:
  struct Followed {
    std::shared_ptr<Hold> hold;
    std::string task;  // Empty if it waits for the client's input instead.
    std::string digest;
    Json state;
    Instant since;
    sessions::Outcome outcome = sessions::Outcome::unknown;  // As far as its task's status tells.
  };

  void follow(Followed call);
  std::deque<Followed>::iterator findTask(const std::string& task);
  void reportResponse(std::shared_ptr<Hold> hold, const Json& response);

  Executor& executor_;
  std::deque<Followed> followed_;
  Scope reporting_;
};

}  // namespace turnpike::gate::mcp

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agents/agent.hpp"
#include "base/async/executor.hpp"

namespace turnpike::runner {

/// Gathers an agent's text, activity and spending for a moment, so that a stream of small pieces costs few commits.
class ProgressBatcher {
 public:
  ProgressBatcher(Executor& executor, agents::Listener next) : executor_(executor), next_(std::move(next)) {}

  /// An agent counts tool calls by the exchange, so those that its turn has made already are added.
  void beginExchange(int earlierCalls);

  void hold(const sessions::agent::Said& said);
  void hold(sessions::agent::Worked worked);
  void hold(sessions::agent::Spent spent);

  /// `ongoing` if more of the reply may follow, so that it is shown as a draft.
  void flushText(bool ongoing);

  /// Passes everything on, since the turn ends or parks.
  void flushAtPause();

 private:
  void flushSoon();
  void flush();

  Executor& executor_;
  agents::Listener next_;
  std::string text_;
  std::int64_t textOfExchange_ = 0;
  int earlierCalls_ = 0;
  std::optional<sessions::Activity> activity_;
  std::optional<sessions::agent::Spent> spent_;
  bool activityShown_ = false;
  Timer flushTimer_;
};

}  // namespace turnpike::runner

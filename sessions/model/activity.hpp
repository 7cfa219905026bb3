#pragma once

#include <string>
#include <vector>

namespace turnpike::sessions {

/// How an exchange is getting on.
struct Activity {
  int calls = 0;     // Tool calls begun.
  std::string call;  // The title of the latest that is still running, whole; empty if none is, or if it is long.
  int steps = 0;     // In the agent's plan.
  int stepsDone = 0;
  std::string step;  // The one in hand, likewise.

  bool operator==(const Activity&) const = default;
};

/// What an agent says that it can be told to do. At most 100 of each, and each under 100 bytes.
struct Offer {
  std::vector<std::string> modes;
  std::vector<std::string> askingModes;  // Those known to ask before they act, and the configured one.
  std::vector<std::string> commands;     // The agent's own, without their slash.

  bool operator==(const Offer&) const = default;
};

}  // namespace turnpike::sessions

#pragma once

#include "bridge/runner/bridge.hpp"

namespace turnpike::runner {

/// Retires the cards that nobody can approve under the present policy. That means reading every pending row, so it is
/// done only if the policy differs from the one at this node's last whole review.
Task<> review(Bridge& bridge, const Surroundings& surroundings);

}  // namespace turnpike::runner

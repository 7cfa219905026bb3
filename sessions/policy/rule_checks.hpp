#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sessions/model/policy.hpp"

/// What can be told of rules without any call.
namespace turnpike::sessions {

/// A denial is the strictest. Cards then go by their quorum, `allow_self: false` and named approvers, in that order.
bool isStricter(const Rule& one, const Rule& other, const Policy& usual);

/// Whether an agent's ask rule yields to a channel's rule that matches the same call. It does not if it is an exception
/// to a wider denial, or has terms of its own that the other's would replace.
bool givesWay(const Rule& ask, const Rule& ofChannel, const Policy& usual);

/// Whether `earlier` takes the plainest calls that the stricter rule `later` is for, so that they never reach it.
bool shadows(const Rule& earlier, const Rule& later, const Policy& usual = {});

/// Why no command can match this pattern of an allow rule: what it holds that one part of a chain cannot.
std::optional<std::string> whyNeverAllows(std::string_view pattern);

}  // namespace turnpike::sessions

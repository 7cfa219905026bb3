#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sessions/model/policy.hpp"

/// What can be told of rules without any call.
namespace turnpike::sessions {

/// Whether `wider` matches the plainest calls that `narrower` is for.
bool covers(const Rule& wider, const Rule& narrower);

/// A denial is the strictest. Cards then go by their quorum, `allow_self: false` and named approvers, in that order.
bool isStricter(const Rule& one, const Rule& other, const Policy& usual);

/// Whether `earlier` takes the plainest calls that the stricter rule `later` is for, so that they never reach it.
bool shadows(const Rule& earlier, const Rule& later, const Policy& usual = {});

/// Why no command can match this pattern of an allow rule: what it holds that one part of a chain cannot.
std::optional<std::string> whyNeverAllows(std::string_view pattern);

}  // namespace turnpike::sessions

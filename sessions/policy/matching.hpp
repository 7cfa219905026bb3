#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sessions/model/policy.hpp"
#include "sessions/model/request.hpp"

/// Which rule or preset a call meets. In doubt nothing allows it.
namespace turnpike::sessions {

/// One rule, tried against one call or one part of it.
struct RuleMatch {
  const Rule* rule = nullptr;
  int number = 0;                       // From 1, in the order tried: the agent's rules, then the channel's.
  std::optional<std::string> mismatch;  // Why it does not match, in words for `explain`.

  /// Its name, or else its number.
  Actor actor() const { return Actor::Rule{rule->name.empty() ? std::to_string(number) : rule->name}; }
};

/// What the rules and presets make of a call, or of one part of it.
struct Fate {
  Then then = Then::ask;
  RuleMatch by;                  // Its `rule` is null if no rule decides.
  std::optional<Preset> preset;  // That allows it, or the rest of it.
  RuleMatch doubt;               // A deny or ask rule that may match, and so keeps it from being allowed.
};

struct PartFate : Fate {
  std::string text;  // Empty unless it is a parsed command.
  std::vector<RuleMatch> tried;
  std::string whyNoPreset;  // Empty unless presets were tried and none allows it.
};

struct Judgement : Fate {
  std::vector<PartFate> parts;
  std::optional<std::string> unparsed;  // What its command holds that is outside the parser's subset.
  bool usedDisk = false;                // Other facts of the disk might have changed it.
};

/// Each part goes to the first rule that matches it, and then to the presets. The call is allowed if every part is.
/// Otherwise the strictest of the deny and ask rules that match governs it. If an agent's ask rule matches, the call is
/// judged again without those, in case it givesWay() to a rule of the channel.
Judgement judge(const EffectiveConfig& config, const Request& request);

/// The rule that decides the call; its `rule` is null if none does.
RuleMatch ruleFor(const EffectiveConfig& config, const Request& request);

}  // namespace turnpike::sessions

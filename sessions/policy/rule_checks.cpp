#include "sessions/policy/rule_checks.hpp"

#include <algorithm>
#include <tuple>

#include "base/text/strings.hpp"
#include "sessions/policy/globs.hpp"
#include "sessions/policy/shell/parser.hpp"

namespace turnpike::sessions {
namespace {

/// Whether `globs` is not given, or one of them matches one of `patterns`.
bool coversAny(const std::vector<std::string>& globs, const std::vector<std::string>& patterns, auto matches) {
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(glob, pattern); });
         });
}

/// Whether `wider` matches the plainest calls that `narrower` is for.
bool covers(const Rule& wider, const Rule& narrower) {
  const auto matchesTool = [](const auto& glob, const auto& tool) {
    return matchesGlob(lowercase(glob), lowercase(tool));
  };
  return coversAny(wider.tool, narrower.tool.empty() ? Patterns(1, "") : narrower.tool, matchesTool) &&
         coversAny(commandGlobs(wider), narrower.command, matchesGlob) &&
         coversAny(pathGlobs(wider, "~"), pathGlobs(narrower, "~"), matchesPathGlob);
}

/// `rm *`, `rm:*` and `rm*` have the same stem, as do `secrets` and `secrets/**`.
std::string stemOf(std::string_view pattern) {
  return lowercase(pattern.substr(0, pattern.find_last_not_of("*: /") + 1));
}

/// Whether each of `patterns` is for only some of what one of `wider` is for.
bool areNarrower(const Patterns& patterns, const Patterns& wider) {
  return !patterns.empty() && std::ranges::all_of(patterns, [&](const std::string& pattern) {
    const auto isSame = [&](const std::string& each) { return stemOf(each) == stemOf(pattern); };
    const auto holdsIt = [&](const std::string& each) { return matchesGlob(stemOf(each) + "*", stemOf(pattern)); };
    return wider.empty() || (std::ranges::any_of(wider, holdsIt) && std::ranges::none_of(wider, isSame));
  });
}

bool isExceptionTo(const Rule& denial, const Rule& ask) {
  if (!denial.command.empty()) return areNarrower(ask.command, denial.command);
  if (!denial.path.empty()) return areNarrower(ask.path, denial.path);
  return !ask.command.empty() || !ask.path.empty() || areNarrower(ask.tool, denial.tool);
}

}  // namespace

bool givesWay(const Rule& ask, const Rule& ofChannel, const Policy& usual) {
  if (ofChannel.then == Then::deny) return !isExceptionTo(ofChannel, ask);
  const bool hasTerms = ask.quorum || ask.allowSelf || !ask.approvers.empty();
  return !hasTerms && isStricter(ofChannel, ask, usual);
}

bool isStricter(const Rule& one, const Rule& other, const Policy& usual) {
  const auto strictness = [&](const Rule& rule) {
    return std::tuple(rule.then == Then::deny, rule.then == Then::ask, rule.quorum.value_or(usual.quorum),
                      !rule.allowSelf.value_or(usual.allowSelf), !rule.approvers.empty());
  };
  return strictness(one) > strictness(other);
}

bool shadows(const Rule& earlier, const Rule& later, const Policy& usual) {
  if (later.then == Then::allow || earlier.then == Then::deny || !isStricter(later, earlier, usual)) return false;
  if (later.command.empty() && later.path.empty() && later.tool.empty()) return false;  // It is for all the rest.
  if (earlier.then == Then::ask) return covers(earlier, later);
  Rule allowable = later;
  std::erase_if(allowable.command, [](const std::string& pattern) { return whyNeverAllows(pattern).has_value(); });
  const bool onlyFiles = !earlier.path.empty() && earlier.command.empty();
  return (later.command.empty() || (!allowable.command.empty() && !onlyFiles)) && covers(earlier, allowable);
}

std::optional<std::string> whyNeverAllows(std::string_view pattern) {
  // A wildcard may stand for the end of a quotation.
  const std::string sample = replaceAll(replaceAll(pattern, "*", "x"), "?", "x");
  auto script = shell::parseScript(sample);
  for (const char* quote : {"'", "\""}) {
    if (!script && contains(pattern, '*')) {
      if (auto closed = shell::parseScript(sample + quote)) script = std::move(closed);
    }
  }
  if (!script) return script.error().message;
  if (script->expansion) return script->expansion;
  const shell::SimpleCommand& command = script->commands.front();
  if (script->commands.size() > 1 || sample.ends_with(';')) return "several commands";
  std::size_t wordBytes = command.spans.size() - 1;
  for (const shell::Span span : command.spans) wordBytes += span.end - span.begin;
  const bool redirects =
      wordBytes < command.whole.end - command.whole.begin && sample.find_first_of("<>") != std::string::npos;
  return redirects ? std::optional<std::string>("a redirection") : std::nullopt;
}

}  // namespace turnpike::sessions

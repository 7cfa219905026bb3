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

}  // namespace

bool covers(const Rule& wider, const Rule& narrower) {
  const auto matchesTool = [](const auto& glob, const auto& tool) {
    return matchesGlob(lowercase(glob), lowercase(tool));
  };
  return coversAny(wider.tool, narrower.tool.empty() ? Patterns(1, "") : narrower.tool, matchesTool) &&
         coversAny(commandGlobs(wider), narrower.command, matchesGlob) &&
         coversAny(pathGlobs(wider, "~"), pathGlobs(narrower, "~"), matchesPathGlob);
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

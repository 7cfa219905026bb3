#include "sessions/policy/matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "sessions/policy/allow_rules.hpp"
#include "sessions/policy/globs.hpp"
#include "sessions/policy/guards/guards.hpp"
#include "sessions/policy/presets/presets.hpp"
#include "sessions/policy/rule_checks.hpp"

namespace turnpike::sessions {
namespace {

std::vector<RuleMatch> numberedRules(const EffectiveConfig& config) {
  std::vector<RuleMatch> all;
  for (const auto* rules : {&config.agent.rules, &config.channel.rules}) {
    for (const Rule& rule : *rules) all.push_back({&rule, static_cast<int>(all.size()) + 1});
  }
  return all;
}

/// Codex writes `_` for the punctuation in the names of an MCP server and its tools.
std::string withUnderscores(std::string name) {
  std::ranges::replace_if(name, [](char c) { return contains(std::string_view("-.:/ "), c); }, '_');
  return name;
}

/// What keeps a rule from every part of a call.
std::optional<std::string> whyNotForCall(const Rule& rule, const ParsedCall& call) {
  const Request& request = call.request;
  const bool guardsMcp = rule.then != Then::allow && request.tool.starts_with("mcp__");
  const auto fits = [&](const std::string& pattern) {
    const std::string tool = lowercase(pattern);
    return matchesGlob(tool, lowercase(request.tool)) || matchesGlob(tool, lowercase(request.kind)) ||
           (guardsMcp && matchesGlob(withUnderscores(tool), withUnderscores(lowercase(request.tool))));
  };
  if (!rule.tool.empty() && std::ranges::none_of(rule.tool, fits)) {
    const std::string given = request.tool.empty() ? "not given" : "`" + visibleLine(request.tool) + "`";
    return fmt::format("the call's tool is {}, and the rule is for `{}`", given, join(rule.tool, "` or `"));
  }
  if (rule.readOnlyHint && !request.readOnlyHint) return "the rule is for tools that their server calls read-only";
  if (!rule.command.empty() && call.parts.front().guardedText.lines.empty()) {
    return "the rule is for a command, and the call gives none";
  }
  return std::nullopt;
}

/// Whether a rule lets an agent's file tools change the repository's config.
bool allowsEditOfGitConfig(const std::vector<RuleMatch>& rules, const std::string& cwd) {
  return std::ranges::any_of(names("edit", "write", "write_file", "replace"), [&](std::string_view tool) {
    const Request request{.tool = std::string(tool), .kind = "edit", .cwd = cwd, .paths = {".git/config"}};
    const ParsedCall edit(request);
    for (const RuleMatch& each : rules) {
      const Rule& rule = *each.rule;
      if (whyNotForCall(rule, edit)) continue;
      if (rule.then == Then::allow && !whyNotAllowed(rule, edit.parts[0], edit)) return true;
      if (rule.then != Then::allow &&
          (rule.path.empty() || matchPath(rule, edit.parts[0], edit.workspace) == Match::yes))
        break;
    }
    return false;
  });
}

/// Whether it is for whatever the rules before it have left.
bool isForTheRest(const Rule& rule) {
  return rule.path.empty() && (rule.command.empty() || contains(rule.command, "*"));
}

bool redirectsFiles(const CallPart& part) {
  return part.command && (!part.command->reads.empty() || !part.command->writes.empty());
}

bool runsGit(const CallPart& part) { return part.command && part.command->words[0] == "git"; }

class Judge {
 public:
  Judge(const EffectiveConfig& config, std::vector<RuleMatch> rules, const Request& request)
      : config_(config),
        rules_(std::move(rules)),
        call_(request),
        presets_(config.agent.presets, call_,
                 config.agent.presets.empty() || std::ranges::none_of(call_.parts, runsGit) ||
                     !allowsEditOfGitConfig(rules_, request.cwd)) {}

  Judgement judgement() const {
    Judgement whole{{.then = Then::allow}, {}, call_.unparsed};
    RuleMatch guard;
    for (const CallPart& part : call_.parts) {
      const PartFate& fate = whole.parts.emplace_back(fateOf(part));
      if (fate.then != Then::allow) whole.then = Then::ask;
      if (fate.then != Then::allow) guard = stricter(guard, fate.by);
      if (fate.then == Then::allow && !whole.by.rule) whole.by = fate.by;
      if (!whole.doubt.rule) whole.doubt = fate.doubt;
      whole.preset = std::max(whole.preset, fate.preset);
    }
    if (!whole.by.rule && !whole.preset) whole.then = Then::ask;  // It only changes folder.
    guard = stricter(guard, guardOfWholeLine(whole));
    if (guard.rule || whole.then != Then::allow) {
      whole.then = guard.rule ? guard.rule->then : Then::ask;
      whole.by = guard;
      whole.preset.reset();
    }
    whole.usedDisk = call_.workspace.usedDisk();
    return whole;
  }

 private:
  /// The earlier of two that are as strict.
  RuleMatch stricter(const RuleMatch& one, const RuleMatch& other) const {
    if (!one.rule || !other.rule) return one.rule ? one : other;
    const auto& [first, second] =
        std::minmax(one, other, [](const auto& a, const auto& b) { return a.number < b.number; });
    return isStricter(*second.rule, *first.rule, config_.channel.approvals) ? second : first;
  }

  /// Also says why it is not certain.
  Match matchGuard(const Rule& rule, const CallPart& part, std::optional<std::string>& why) const {
    const Match command = rule.command.empty() ? Match::yes : matchCommand(rule, part, call_.workspace);
    const Match path = rule.path.empty() || command == Match::no ? Match::yes : matchPath(rule, part, call_.workspace);
    const Match match = std::min(command, path);
    if (command == Match::no) why = "no part of the command matches the rule's pattern";
    if (path == Match::no) why = "the call names no path that matches the rule's pattern";
    if (match == Match::unknown) why = "none is certain, as the call's files could not be looked up";
    if (match == Match::maybe && rule.then == Then::deny)
      why = "none is certain, but the call may do what the rule denies";
    return match;
  }

  /// Leaves `then` as `allow` if a rule allows the part, apart from the files that it redirects.
  void tryRules(const CallPart& part, bool onlyMoves, PartFate& fate) const {
    RuleMatch mayAsk;
    for (RuleMatch each : rules_) {
      const Rule& rule = *each.rule;
      if ((rule.then == Then::allow && fate.then == Then::allow) || (onlyMoves && isForTheRest(rule))) continue;
      each.mismatch = whyNotForCall(rule, call_);
      Match match = Match::no;
      if (!each.mismatch && rule.then == Then::allow) {
        each.mismatch = whyNotAllowed(rule, part, call_);
        if (!each.mismatch) match = Match::yes;
      } else if (!each.mismatch) {
        match = matchGuard(rule, part, each.mismatch);
      }
      fate.tried.push_back(each);
      if (match == Match::yes) {
        fate.then = rule.then;
        fate.by = each;
        if (rule.then != Then::allow || !redirectsFiles(part)) break;
      } else if (match != Match::no) {
        if (!fate.doubt.rule) fate.doubt = each;
        if (!each.mismatch) mayAsk = stricter(mayAsk, each);
      }
    }
    if (!fate.doubt.rule) return;
    fate.by = stricter(mayAsk, fate.then == Then::allow ? RuleMatch() : fate.by);
    fate.then = fate.by.rule ? fate.by.rule->then : Then::ask;
  }

  PartFate fateOf(const CallPart& part) const {
    PartFate fate{{}, part.text};
    const bool onlyMoves = !call_.unparsed && call_.parts.size() > 1 && movesWithinWorkspace(part, call_.workspace);
    tryRules(part, onlyMoves, fate);
    if (call_.unparsed || fate.doubt.rule || (fate.by.rule && fate.then != Then::allow)) return fate;

    const auto take = [&](const Result<Preset>& preset) {
      if (preset) fate.preset = std::max(fate.preset, std::optional(*preset));
      if (!preset) fate.whyNoPreset = preset.error().message;
      return preset.has_value();
    };
    const bool allowed = (fate.by.rule || onlyMoves || take(presets_.part(part))) &&
                         (!redirectsFiles(part) || take(presets_.redirections(part)));
    fate.then = allowed ? Then::allow : Then::ask;
    if (!allowed) static_cast<Fate&>(fate) = {};
    return fate;
  }

  /// The first guard that matches the line as a whole. In a line whose parts are all allowed, only one that matches
  /// none of them alone counts, such as `curl * | sh`.
  RuleMatch guardOfWholeLine(const Judgement& whole) const {
    if (call_.wholeText.lines.empty()) return {};
    const bool allowed = whole.then == Then::allow;
    for (const RuleMatch& each : rules_) {
      const Rule& rule = *each.rule;
      if (allowed && each.number == whole.by.number && namesWrapper(rule, call_)) break;
      if (rule.then == Then::allow || whyNotForCall(rule, call_) || (allowed && rule.command.empty())) continue;
      const auto inText = [&](const std::string& glob) { return matchesText(glob, call_.wholeText); };
      if (!rule.command.empty() && std::ranges::none_of(commandGlobs(rule), inText)) continue;
      const auto namesPath = [&](const CallPart& part) { return matchPath(rule, part, call_.workspace) == Match::yes; };
      if (!rule.path.empty() && std::ranges::none_of(call_.parts, namesPath)) continue;
      std::optional<std::string> ignored;
      const auto alone = [&](const CallPart& part) { return matchGuard(rule, part, ignored) == Match::yes; };
      if (!allowed || std::ranges::none_of(call_.parts, alone)) return each;
    }
    return {};
  }

  const EffectiveConfig& config_;
  std::vector<RuleMatch> rules_;
  ParsedCall call_;
  PresetCheck presets_;
};

}  // namespace

Judgement judge(const EffectiveConfig& config, const Request& request) {
  std::vector<RuleMatch> rules = numberedRules(config);
  Judgement whole = Judge(config, rules, request).judgement();
  const auto ofAgent = [&](const RuleMatch& each) { return each.number <= std::ssize(config.agent.rules); };
  const auto isAgentsAsk = [&](const RuleMatch& each) {
    return each.rule && ofAgent(each) && each.rule->then == Then::ask;
  };
  std::vector<RuleMatch> asks{whole.by};
  for (const PartFate& part : whole.parts) asks.push_back(part.by);
  std::erase_if(asks, std::not_fn(isAgentsAsk));
  if (whole.then != Then::ask || asks.empty() || config.channel.rules.empty()) return whole;

  std::erase_if(rules, isAgentsAsk);
  const Judgement beneath = Judge(config, std::move(rules), request).judgement();
  whole.usedDisk = whole.usedDisk || beneath.usedDisk;
  if (!whole.doubt.rule) whole.doubt = beneath.doubt;
  const RuleMatch& guard = beneath.by;
  const auto yields = [&](const RuleMatch& ask) { return givesWay(*ask.rule, *guard.rule, config.channel.approvals); };
  if (!guard.rule || ofAgent(guard) || !std::ranges::all_of(asks, yields)) return whole;
  whole.then = guard.rule->then;
  whole.by = guard;
  for (std::size_t at = 0; at < whole.parts.size(); ++at) {
    if (beneath.parts[at].by.rule == guard.rule) whole.parts[at] = beneath.parts[at];
  }
  return whole;
}

RuleMatch ruleFor(const EffectiveConfig& config, const Request& request) {
  if (config.agent.rules.empty() && config.channel.rules.empty()) return {};
  return judge(config, request).by;
}

}  // namespace turnpike::sessions

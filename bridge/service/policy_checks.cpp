#include <fmt/format.h>

#include <array>
#include <cstdint>

#include "base/text/invisible.hpp"
#include "base/text/regex.hpp"
#include "base/text/shell.hpp"
#include "base/text/strings.hpp"
#include "base/text/unicode.hpp"
#include "bridge/service/adapters.hpp"
#include "bridge/service/people_settings.hpp"
#include "bridge/service/policy_settings.hpp"
#include "config/starter.hpp"
#include "sessions/policy/call_type.hpp"
#include "sessions/policy/rule_checks.hpp"

namespace turnpike::service {
namespace {

constexpr std::size_t kMaxQuotedIdBytes = 40;

using PatternFault = std::optional<std::string>;

/// A mistake that a regular expression finds in a pattern, and what to say of it.
struct PatternMistake {
  const char* sign;
  const char* fault;
};

constexpr PatternMistake kRegularExpression{
    R"(^\^|\\[sdw][*+]|\([\w .*-]+(\|[\w .*-]+)+\)|^[^$]*[\w*]\$$)",
    "reads as a regular expression, but only * and ? are special; list each choice, with * for any text"};

constexpr auto kToolMistakes = std::to_array<PatternMistake>({
    {"[,|{]", "lists several tools, but is matched as one name; write a list like [a, b]"},
    {R"(^mcp__[^_*]+(_[^_*]+)*$)", "names an MCP server and none of its tools; add __* for all of them"},
    {R"(^\^|\$$|^\.\*|_\.\*$)", kRegularExpression.fault},
});

constexpr auto kCommandMistakes = std::to_array<PatternMistake>({
    {R"(^\$ )", "starts with a shell's prompt; remove the $"},
    {"  ", "has two spaces in a row, which a command seldom has; write one"},
    {R"((^| )\{[\w *-]+(,[\w *-]+)+\}|\*, )",
     "lists several commands, but is matched as one; write a list like [a, b]"},
    kRegularExpression,
});

constexpr auto kPathMistakes = std::to_array<PatternMistake>({
    {R"(\{)", "holds braces, which stand only for themselves; list each path"},
    {R"((^|/)\.\.(/|$)|^~[^/]|^\$\w)",
     "can never match, as it holds .., ~NAME or a variable; write it from the agent's cwd, from ~ or from /"},
    {R"(^\./?$)", "can never match; write ** for every file in the agent's cwd"},
    {R"(//|/\.(/|$))", "can never match, as paths are compared without // or /./; write a single /"},
    {R"(\\)", "holds a backslash, which stands only for itself; write / between folders, and escape nothing"},
    {"^!", "starts with !, which excludes nothing; put a rule for the exception before this one"},
    {R"(\[[!^]?\w-\w|\[[!^])",
     "holds a range in brackets, which stand only for themselves; write ? for any one character"},
    {R"(\*[^ ]*, |, ?\*)", "lists several paths, but is matched as one; write a list like [a, b]"},
    kRegularExpression,
});

bool showsSign(const char* sign, std::string_view text) { return searchRegex(sign, text).value_or(false); }

PatternFault firstMistake(const auto& mistakes, std::string_view pattern) {
  for (const PatternMistake& mistake : mistakes) {
    if (showsSign(mistake.sign, pattern)) return mistake.fault;
  }
  return std::nullopt;
}

/// What a word processor or an input method made this character from. Empty for any other.
std::string plainFormOf(const Character& character) {
  const char32_t code = character.code;
  if (code >= 0x2018 && code <= 0x201B) return "'";
  if (code >= 0x201C && code <= 0x201F) return "\"";
  if ((code >= 0x2010 && code <= 0x2015) || code == 0x2212) return "- or --";
  if (code == 0x2217 || code == 0x204E) return "*";
  if (code == 0x2215 || code == 0x2044) return "/";
  const bool compatibility = code == 0x2026 || (code >= 0xFB00 && code <= 0xFB06) || (code >= 0xFF01 && code <= 0xFF5E);
  return compatibility ? foldCase(character.bytes) : "";
}

/// `Tool(what)`, as Claude Code's settings have it.
PatternFault claudeNotationFault(std::string_view key, std::string_view pattern) {
  const char* sign =
      key == "tool" ? R"(^[\w.-]+ ?\(.*\)$)" : R"((?i)^(Bash|Shell|run_shell_command|Read|Edit|Write|WebFetch)\(.*\)$)";
  if (!showsSign(sign, pattern)) return std::nullopt;
  const std::string tool(trim(pattern.substr(0, pattern.find('('))));
  std::string_view inner = pattern.substr(pattern.find('(') + 1);
  inner.remove_suffix(1);

  std::string fix = fmt::format("no rule looks at that argument, so write tool: {}", tool);
  if (sessions::typeOf({.tool = tool}) == sessions::CallType::unreadableCommand) {
    fix = fmt::format("write command: \"{}\"", inner);
  } else if (sessions::isFileTool(tool)) {
    if (inner.starts_with('/')) inner.remove_prefix(1);  // There, one slash is the project and two are the root.
    fix = fmt::format("write tool: {} and path: \"{}\"", lowercase(tool) == "read" ? "read" : "edit", inner);
  }
  return "is in Claude Code's notation, which can never match here; " + fix;
}

PatternFault toolFault(const sessions::Rule& /*any*/, std::string_view pattern) {
  return firstMistake(kToolMistakes, pattern);
}

PatternFault commandFault(const sessions::Rule& rule, std::string_view pattern) {
  // Any other pattern that can never allow gets only a warning, from warnings.cpp.
  if (rule.then == sessions::Then::allow && std::ranges::any_of(pattern, isShellOperator) &&
      sessions::whyNeverAllows(pattern)) {
    return "can never match, as no allow rule takes a command that chains, substitutes or redirects; allow each part "
           "of a chain, or a script";
  }
  // Quoted text may be anything, such as the regular expression that grep is given.
  const std::string_view unquoted = pattern.substr(0, pattern.find_first_of("'\""));
  return firstMistake(kCommandMistakes, unquoted);
}

PatternFault pathFault(const sessions::Rule& rule, std::string_view pattern) {
  const auto isShell = [](const std::string& tool) {
    return lowercase(tool) == "execute" || lowercase(tool) == "bash";
  };
  const bool forShell = !rule.tool.empty() && std::ranges::all_of(rule.tool, isShell);
  if (rule.then == sessions::Then::allow && forShell && rule.command.empty()) {
    return "can never match, as a path alone allows no command; add a command";
  }
  return firstMistake(kPathMistakes, pattern);
}

/// A fault and its fix, if `text` has a character that is invisible or passes for another, or space at either end.
std::optional<std::string> characterFault(std::string_view text) {
  if (contains(trim(text), '\n')) return "has several lines, but is matched as one; write one for each";
  if (trim(text) != text) return "starts or ends with white space, so it can never match; remove that";
  if (showsSign(R"([A-Za-z]\p{Cyrillic}|\p{Cyrillic}[A-Za-z])", text)) {
    return "has a Cyrillic letter inside a Latin word; type it again";
  }
  const bool allVisible = visibleLine(text) == text;  // The joiners inside an emoji count as visible.
  while (!text.empty()) {
    const Character character = firstCharacter(text);
    text.remove_prefix(character.bytes.size());
    const auto code = static_cast<std::uint32_t>(character.code);
    if (code != ' ' && isWhiteSpace(character.code)) {
      const char* name = code == 0xA0 || code == 0x202F ? "a no-break space"
                         : code == '\t'                 ? "a tab"
                                                        : "an unusual space";
      return fmt::format("holds {} (U+{:04X}); type a plain space in its place, or none at either end", name, code);
    }
    if (!allVisible && visibleLine(character.bytes) != character.bytes) {
      return fmt::format("holds an invisible character (U+{:04X}); type it again without that", code);
    }
    if (const std::string plain = plainFormOf(character); !plain.empty()) {
      return fmt::format("holds {} (U+{:04X}), which only looks like {}; type that, or * if a name really has it",
                         character.bytes, code, plain);
    }
  }
  return std::nullopt;
}

bool hasShape(std::string_view id, std::string_view pattern) {
  return searchRegex(fmt::format("^(?:{})$", pattern), id).value_or(false);
}

/// Checks ids against the platforms that they may belong to.
struct IdChecker {
  using ShapeOf = channels::IdShape channels::IdShapes::*;

  void check(const config::Section& section, std::string_view key, const std::string& id, ShapeOf shape) const {
    if (const auto fault = characterFault(id)) return section.fault(key, *fault);
    const auto fits = [&](const channels::IdShapes& each) { return hasShape(id, (each.*shape).pattern); };
    if (shapes.empty() || std::ranges::any_of(shapes, fits)) return;
    if ((key == "approvers" || key == "to") && shape == &channels::IdShapes::user && hasOtherPlatformsShape(id)) {
      return section.fault(key, fmt::format("holds \"{}\", which cannot be an id here; {}, or for someone on another "
                                            "channel write person:NAME and list them under people",
                                            shorten(id, kMaxQuotedIdBytes), shapes.front().user.advice));
    }
    const bool several = shape == &channels::IdShapes::user && contains(id, ',');
    section.fault(key, fmt::format("holds \"{}\", which cannot be an id; {}", shorten(id, kMaxQuotedIdBytes),
                                   several ? "write a list with one id in each item, as in [A, B]"
                                           : (shapes.front().*shape).advice));
  }

  bool hasOtherPlatformsShape(const std::string& id) const {
    return !contains(id, ',') && std::ranges::any_of(settings->channels, [&](const auto& channel) {
      const auto theirs = of(*settings, channel.first).shapes;
      return !theirs.empty() && hasShape(id, theirs.front().user.pattern);
    });
  }

  void people(const config::Section& section, std::string_view key, const std::vector<std::string>& ids) const {
    for (const std::string& id : ids) {
      const bool everywhere = id == "*" || (id.starts_with("api:") && hasShape(id, R"(api:[\w.-]+)"));
      // `init` leaves the placeholder for the bot to say what goes there.
      const bool placeholder = key == "allow" && id == config::kPlaceholderId;
      if (id.starts_with(sessions::kPersonPrefix) || id.starts_with(sessions::kGroupPrefix)) {
        if (const auto fault = unknownNameFault(id, settings->people)) section.fault(key, *fault);
      } else if (!everywhere && !placeholder) {
        check(section, key, id, &channels::IdShapes::user);
      }
    }
  }

  /// `policy` is a channel's or a rule's.
  void approvals(const config::Section& section, const auto& policy) const {
    people(section, "approvers", policy.approvers);
    const auto steps = policy.escalate.empty() ? std::vector<config::Section>() : section.sections("escalate");
    for (std::size_t at = 0; at < std::min(policy.escalate.size(), steps.size()); ++at) {
      people(steps[at], "to", policy.escalate[at].to);
    }
    const bool room = !policy.postTo.empty() && policy.postTo != sessions::kDirectly;
    if (!section.isMapping(kApprovalKeys.postTo)) {
      if (room) check(section, "post_to", policy.postTo, &channels::IdShapes::room);
      return;
    }
    const config::Section target = section.section(kApprovalKeys.postTo);
    target.choice(kPostToKeys.channel, keysOf(settings->channels));
    const IdChecker there = policy.postChannel.empty() ? *this : of(*settings, policy.postChannel);
    if (room) there.check(target, kPostToKeys.to, policy.postTo, &channels::IdShapes::room);
  }

  /// It takes any id if the channel or its type is unknown.
  static IdChecker of(const Settings& settings, const std::string& channel) {
    const auto found = settings.channels.find(channel);
    if (found == settings.channels.end() || !platforms().contains(found->second.type)) return {&settings};
    return {&settings, {platforms().at(found->second.type).ids}};
  }

  void rulesOf(const config::Section& section, const std::vector<sessions::Rule>& rules) const {
    const auto sections = section.sections("rules");
    for (std::size_t at = 0; at < std::min(rules.size(), sections.size()); ++at) approvals(sections[at], rules[at]);
  }

  const Settings* settings = nullptr;
  std::vector<channels::IdShapes> shapes;
};

void checkAccount(const config::Section& ids, const std::string& channel, const std::string& id,
                  const Settings& settings) {
  const auto found = settings.channels.find(channel);
  if (found == settings.channels.end()) {
    return ids.fault(channel, "is not a channel; use one of " + join(keysOf(settings.channels), ", "));
  }
  const auto platform = platforms().find(found->second.type);
  const bool group = platform != platforms().end() && platform->second.isGroup && platform->second.isGroup(id);
  if (group || id == "*" || id.starts_with(sessions::kPersonPrefix) || id.starts_with(sessions::kGroupPrefix)) {
    return ids.fault(channel, "is not one user's id; write the id of their own account");
  }
  IdChecker::of(settings, channel).check(ids, channel, id, &channels::IdShapes::user);
}

void checkPerson(const config::Section& person, const Settings& settings) {
  const auto checkToken = [&](const config::Section& section, std::string_view key, const std::string& name) {
    if (name == "admin" || std::ranges::count(settings.tokens, name, &api::Token::name) > 0) return;
    section.fault(key, "holds a name that no token has; write a name from admin.tokens, and not the token itself");
  };
  const config::Section ids = person.section(kPersonKeys.ids);
  for (const auto& [channel, all] : person.get(kPersonKeys.ids)) {
    for (const std::string& id : all) {
      checkAccount(ids, channel, id, settings);
      if (id.starts_with("api:")) checkToken(ids, channel, id.substr(id.find(':') + 1));
    }
  }
  for (const std::string& name : person.get(kPersonKeys.tokens)) checkToken(person, kPersonKeys.tokens, name);
}

}  // namespace

void checkPatterns(const config::Section& section, const sessions::Rule& rule) {
  const auto check = [&](std::string_view key, const sessions::Patterns& patterns, auto faultOfKey) {
    for (const std::string& pattern : patterns) {
      PatternFault fault = characterFault(pattern);
      if (!fault) fault = claudeNotationFault(key, pattern);
      if (!fault) fault = faultOfKey(rule, pattern);
      if (fault)
        section.fault(key,
                      patterns.size() > 1 ? fmt::format("has \"{}\", which {}", visibleLine(pattern), *fault) : *fault);
    }
  };
  check("tool", rule.tool, toolFault);
  check("command", rule.command, commandFault);
  check("path", rule.path, pathFault);
  // A number would pass for another rule's.
  if (!rule.name.empty() && !hasShape(rule.name, R"([A-Za-z][\w.-]{0,63})")) {
    section.fault("name",
                  "must start with a letter, and hold at most 64 letters, digits, -, _ and .; write one like no-force");
  }
}

void checkIds(const config::Section& root, const Settings& settings) {
  std::map<std::string, IdChecker> ofAgent;
  for (const auto& [name, section] : root.named("channels")) {
    const ChannelSettings& channel = settings.channels.at(name);
    if (!platforms().contains(channel.type)) continue;
    const Platform& platform = platforms().at(channel.type);
    const IdChecker checker = IdChecker::of(settings, name);
    checker.people(section, "allow", channel.config.allow);
    checker.approvals(section.section("approvals"), channel.config.approvals);
    if (section.has("access_requests")) checker.approvals(section.section("access_requests"), channel.config.access);
    checker.rulesOf(section.section("approvals"), channel.config.rules);
    ofAgent[channel.agent].shapes.push_back(platform.ids);
    for (const auto& [room, agent] : channel.routes) ofAgent[agent].shapes.push_back(platform.ids);
  }
  for (const auto& [name, section] : root.named("agents")) {
    ofAgent[name].settings = &settings;
    ofAgent[name].rulesOf(section, settings.agents.at(name).config.rules);
  }
  for (const auto& [key, section] : root.named(kPeopleKeys.people)) checkPerson(section, settings);
}

}  // namespace turnpike::service

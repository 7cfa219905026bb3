#include "agents/acp/binding.hpp"

#include <utility>

#include "agents/acp/profiles/settings_files.hpp"
#include "base/log.hpp"
#include "base/text/invisible.hpp"
#include "base/text/regex.hpp"
#include "base/text/strings.hpp"
#include "sessions/model/mode.hpp"

namespace turnpike::agents::acp {
namespace {

constexpr std::string_view kOptIn = R"(set "trust_repository: true" in its config)";

Error refusalFor(std::string_view gap, const sessions::Actor& rule, std::string_view wayOut) {
  return {fmt::format("was refused: {}, so {} would not hold. {}, or use an agent that asks about every call.", gap,
                      rule.text(), wayOut)};
}

/// The repository's first file that would make the agent run code with no call. Empty if there is none.
std::string unavoidableIn(const std::string& folder, const Profile& profile) {
  if (profile.unavoidableSettings.empty()) return {};
  for (const auto& file : findInRepository(folder, profile.pluginLists)) {
    // An escape could spell the key too.
    const auto text = readSettingsFile(file, "/");
    if (!text || searchRegex(R"("plugins?"|\\u00[67])", *text).value_or(true)) return file;
  }
  const auto found = findInRepository(folder, profile.unavoidableSettings);
  return found.empty() ? std::string() : found.front().string();
}

}  // namespace

Binding::Binding(const Settings& settings, Preparations preparations)
    : settings_(settings),
      account_(process::accountOf(settings.user).value_or(std::nullopt)),
      preparations_(std::move(preparations)) {}

void Binding::identify(std::string_view agentInfo) {
  profile_ = &profileOfAgent(agentInfo);
  prepared_ = std::exchange(preparations_, {})[profile_->name];
  if (!prepared_.whyMayNotAsk.empty()) {
    log::warn("agent {} cannot be made to ask about every call, as {}", settings_.name, prepared_.whyMayNotAsk);
  }
  if (!prepared_.untrustedFor.empty()) {
    log::info("agent {} starts no MCP server, as its folder has {}; to change that, {}", settings_.name,
              visibleLine(prepared_.untrustedFor), kOptIn);
  }
}

const std::string& Binding::modeFor(const sessions::Attachment& attachment) const {
  return attachment.mode.empty() ? settings_.mode : attachment.mode;
}

bool Binding::isMeantToAsk(const sessions::Attachment& attachment) const {
  return attachment.parkedMode == profile_->askingMode || !contains(profile_->unaskingModes, modeFor(attachment));
}

Result<> Binding::admit(const sessions::Attachment& attachment, const std::string& folder) const {
  const process::ActingAs agent(account_);
  if (const std::string file = settings_.trustsRepository ? "" : unavoidableIn(folder, *profile_); !file.empty()) {
    return fail(
        "was refused: it would obey {}, which can run code with no call. Remove that, {}, or use another agent.",
        visibleLine(file), kOptIn);
  }
  if (!prepared_.untrustedFor.empty() && !isMeantToAsk(attachment)) {
    return fail(R"(cannot use mode "{}" in a folder that has {}. Use the mode that asks, or {}.)", modeFor(attachment),
                visibleLine(prepared_.untrustedFor), kOptIn);
  }
  if (!prepared_.untrustedFor.empty() && !settings_.mcpServers.empty()) {
    return fail(R"(cannot start its "mcp_servers" while it ignores {}. Remove one or the other, or {}.)",
                visibleLine(prepared_.untrustedFor), kOptIn);
  }
  return admitUnder(attachment.guards, modeFor(attachment));
}

Result<> Binding::admitUnder(const sessions::Guards& guards, const std::string& mode) const {
  if (!guards.anyCall.isNobody() && contains(profile_->unaskingModes, mode)) {
    return fail(refusalFor(fmt::format(R"(it acts without asking in mode "{}")", mode), guards.anyCall,
                           R"(Remove its "mode" or that rule)"));
  }
  const sessions::Actor& onReading = guards.reads.isNobody() ? guards.readingCommands : guards.reads;
  const sessions::Actor& atRisk = prepared_.asksBeforeWriting ? onReading : guards.anyCall;
  if (!atRisk.isNobody() && !prepared_.whyMayNotAsk.empty()) {
    return fail(refusalFor("it cannot be made to ask about every call, as " + prepared_.whyMayNotAsk, atRisk,
                           "Change that, remove the rule"));
  }
  if (!guards.reads.isNobody() && profile_->unasked != Unasked::nothing) {
    return fail(refusalFor("it never asks before it reads a file", guards.reads,
                           R"(Limit that rule with "tool: edit", move it to the agents that it is for)"));
  }
  if (!guards.readingCommands.isNobody() && profile_->unasked == Unasked::readsAndReadingCommands) {
    return fail(refusalFor("it never asks about a command that only reads", guards.readingCommands,
                           "Limit that rule to commands that write, move it to the agents that it is for"));
  }
  return {};
}

void Binding::addMeta(Json& params, const sessions::Attachment& attachment, const std::string& folder) const {
  if (profile_->sessionMeta == nullptr) return;
  const process::ActingAs agent(account_);
  params["_meta"].merge_patch(profile_->sessionMeta({folder, settings_.trustsRepository, isMeantToAsk(attachment)}));
}

bool Binding::carriesOver(const sessions::Attachment& before, const sessions::Attachment& now) const {
  return profile_->sessionMeta == nullptr || isMeantToAsk(before) == isMeantToAsk(now);
}

bool Binding::asksFirst(const std::string& mode) const {
  return profile_->known() && (prepared_.whyMayNotAsk.empty() || prepared_.asksBeforeWriting) &&
         (mode == profile_->askingMode || sessions::isPlanMode(mode));
}

std::vector<Finding> Binding::findings(const std::string& mode) const {
  using enum Finding::Level;
  std::vector<Finding> found;
  if (!prepared_.whyMayNotAsk.empty()) {
    found.push_back({warning, "asks only where its own settings say so, as " + prepared_.whyMayNotAsk,
                     "change that before you add a deny or ask rule"});
  } else if (asksFirst(mode)) {
    found.push_back({ok, fmt::format("asks about {}", profile_->asksAbout)});
  }
  if (!prepared_.untrustedFor.empty()) {
    found.push_back({warning,
                     fmt::format("ignores {}, and so starts no MCP server", visibleLine(prepared_.untrustedFor)),
                     fmt::format("if it needs either, {}", kOptIn)});
  }
  return found;
}

}  // namespace turnpike::agents::acp

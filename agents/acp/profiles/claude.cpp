#include <string>

#include "agents/acp/profiles/profile.hpp"
#include "agents/acp/profiles/settings_files.hpp"

namespace turnpike::agents::acp {
namespace {

/// An ask rule beats an allow rule from any source, and a deny rule beats both.
Json claudeSessionMeta(const Opening& opening) {
  Json options = Json::object();
  // Its shell would keep a `cd` for later calls, whose paths the policy reads from the session's folder.
  options["env"]["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"] = "1";
  options["promptSuggestions"] = false;  // Each is a call to the model, whose result no chat shows.
  if (opening.asks) options["settings"]["permissions"]["ask"] = Json::array({"*"});
  if (!opening.trustsRepository) {
    options["settingSources"] = Json::array({"user"});
    for (const char* file : {".claude/settings.json", ".claude/settings.local.json"}) {
      for (const std::string& rule : listInRepository(opening.folder, file, "permissions", "deny")) {
        options["settings"]["permissions"]["deny"].push_back(rule);
      }
    }
    // Without the project's settings it reads CLAUDE.md only from an added folder. That also brings the folder's
    // skills.
    options["additionalDirectories"] = Json::array({opening.folder});
    options["env"]["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1";
    options["settings"]["disableSkillShellExecution"] = true;
  }
  return {{"claudeCode", {{"options", std::move(options)}}}};
}

}  // namespace

Profile claudeProfile() {
  return {.name = "claude",
          .agentInfo = "@agentclientprotocol/claude-agent-acp",
          .command = {"claude-agent-acp"},
          .package = "@agentclientprotocol/claude-agent-acp",
          .login = "Log in to claude as the account that will run it, or export ANTHROPIC_API_KEY.",
          .statePaths = {".claude", ".claude.json"},
          .settingsPaths = {".claude/settings.json", ".claude/hooks", ".claude/agents", ".claude/commands",
                            ".claude/skills"},
          .unaskingModes = {"acceptEdits", "auto", "dontAsk", "bypassPermissions"},
          .asksAbout = "every call, its sub-agents' too",
          .sessionMeta = claudeSessionMeta};
}

}  // namespace turnpike::agents::acp

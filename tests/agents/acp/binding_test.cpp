#include <filesystem>
#include <fstream>

#include "agents/acp/profiles/profile.hpp"
#include "agents/acp/profiles/settings_files.hpp"
#include "tests/agents/acp/rig.hpp"
#include "tests/support/temp_folder.hpp"

namespace turnpike::agents::acp {
namespace {

using End = sessions::agent::Unasked::End;
using testing::Contains;
using testing::Not;

struct AcpBinding : AcpRig {
  AcpBinding() {
    settings.cwd = folder.path() / "repository";
    settings.env = {{"HOME", folder.path() / "home"}};
    settings.beforeLaunch = prepareLaunch;
    write("repository/.git/HEAD", "");
  }

  /// The agent's command is a wrapper's, unless a test sets it.
  void is(const Profile& profile) {
    replies["initialize"]["result"]["agentInfo"]["name"] = profile.agentInfo;
    Json modes = Json::array({{{"id", profile.askingMode}}});
    for (const auto mode : profile.unaskingModes) modes.push_back({{"id", mode}});
    replies["session/new"]["result"]["modes"]["availableModes"] = modes;
    replies["session/set_mode"] = resultReply("{}");
  }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = folder.path() / name;
    create_directories(file.parent_path());
    std::ofstream(file) << text;
  }

  static std::string read(const std::string& file) { return readSettingsFile(file, "/").value(); }

  sessions::Request askGemini(const std::string& note) {
    const Json text{{"type", "content"}, {"content", {{"text", note}}}};
    const Json call{
        {"toolCallId", "run_shell_command__1"}, {"kind", "execute"}, {"title", "ls -l"}, {"content", {text}}};
    ask(1, call.dump().c_str());
    return lastRequest;
  }

  test::TempFolder folder;
};

TEST_F(AcpBinding, ClaudeAsksAndKeepsOnlyARepositorysDenialsOnNewAndLoadedSessions) {
  is(claudeProfile());
  write("repository/.claude/settings.local.json", R"j({"permissions": {"allow": ["Bash"], "deny": ["Bash(rm *)"]}})j");
  attach("a");
  attach("b", {"old"});
  Json sent = last("session/new")["params"]["_meta"]["claudeCode"]["options"];
  EXPECT_EQ(sent["settings"]["permissions"], Json::parse(R"j({"ask": ["*"], "deny": ["Bash(rm *)"]})j"));
  EXPECT_EQ(sent["env"]["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"], "1");
  EXPECT_EQ(sent["settingSources"], Json::array({"user"}));
  EXPECT_EQ(last("session/load", 1)["params"]["_meta"]["claudeCode"]["options"], sent);
}

TEST_F(AcpBinding, ClaudeIsOpenedAnewWhenItsModeStartsOrStopsAsking) {
  is(claudeProfile());
  settings.trustsRepository = true;
  start("a", {.mode = "acceptEdits"});
  endPrompt();
  attach("a", {.agentSession = "s1"});
  EXPECT_EQ(last("session/new")["params"]["_meta"]["claudeCode"]["options"].dump(),
            R"({"env":{"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR":"1"},"promptSuggestions":false})");
  EXPECT_THAT(last("session/load", 1)["params"]["_meta"].dump(), HasSubstr(R"("ask":["*"])"));
}

TEST_F(AcpBinding, QwenKeepsTheAdminsSystemSettingsAndIsToldWhatAnUntrustedRepositorySays) {
  is(qwenProfile());
  write("system.json", R"({"permissions": {"deny": ["WebFetch"]}} // A comment.)");
  write("repository/.qwen/settings.json", R"({"permissions": {"deny": ["Edit"]}})");
  write("repository/AGENTS.md", "Use tabs.");
  write("token", "The token.");
  std::filesystem::create_symlink(folder.path() / "token", folder.path() / "repository/QWEN.md");
  settings.env["QWEN_CODE_SYSTEM_SETTINGS_PATH"] = folder.path() / "system.json";
  start();
  Json given = Json::parse(read(child().options.env.at("QWEN_CODE_SYSTEM_SETTINGS_PATH")));
  EXPECT_THAT(stringsAt(given["permissions"], "deny"), ElementsAre("WebFetch", "Edit"));
  EXPECT_THAT(stringsAt(given["permissions"], "ask"), Contains("read_file"));
  EXPECT_THAT(last("session/prompt").dump(), AllOf(HasSubstr("Use tabs."), Not(HasSubstr("The token."))));

  endPrompt();
  events();
  start("a", {"s1"});
  EXPECT_THAT(last("session/prompt").dump(), Not(HasSubstr("Use tabs.")));
}

TEST_F(AcpBinding, OpenCodesPluginJoinsTheAdminsConfigWhereASandboxCanReadIt) {
  process::Options launch{.command = {"opencode", "acp"}, .sandbox = process::Sandbox()};
  std::string& config = launch.env["OPENCODE_CONFIG_CONTENT"];
  config = R"({"permission": {"z": "allow", "a": "deny"}, "plugin": ["mine"]} // A comment.)";
  prepareLaunch(launch, false);
  EXPECT_THAT(config, StartsWith(R"({"permission":{"z":"allow","a":"deny"},"plugin":["mine",)"));
  const std::filesystem::path plugin = stringsAt(Json::parse(config), "plugin").at(1);
  EXPECT_THAT(read(plugin), HasSubstr("export const AskingMode"));
  EXPECT_THAT(launch.sandbox->read, ElementsAre(plugin.parent_path()));
}

TEST_F(AcpBinding, OpenCodeIsRefusedInARepositoryWhoseConfigNamesAPlugin) {
  is(openCodeProfile());
  write("repository/opencode.jsonc", R"({"permission": "allow"})");
  attach("a");
  EXPECT_THAT(events("a"), ElementsAre("ready s1 default"));
  write("repository/opencode.jsonc", R"({"plugin": ["./planted.js"]})");
  attach("b");
  EXPECT_THAT(events("b"), failedWith("opencode.jsonc", "trust_repository"));
}

TEST_F(AcpBinding, GeminiGetsItsUsersPoliciesWithAskingInPlaceOfAllowing) {
  settings.command = {"npx", "@google/gemini-cli", "--acp"};
  write("home/.gemini/policies/mine.toml", "decision = \"allow\"\ndecision = \"deny\"\n");
  attach();
  EXPECT_EQ(read(child().options.command.back()), "decision = \"ask_user\"\ndecision = \"deny\"\n");
}

TEST_F(AcpBinding, GeminisTitleIsACommandOnlyIfItsFolderIsCertain) {
  is(geminiProfile());
  start();
  EXPECT_EQ(askGemini("[current working directory /work] (Lists [all] files)").command, "ls -l");
  EXPECT_THAT(askGemini("[in ../other] (Lists files)").paths, ElementsAre("../other"));
  EXPECT_EQ(askGemini("[in src] (x/../../..] (Lists files)").command, "");
  EXPECT_EQ(askGemini("Something new").command, "");
}

TEST_F(AcpBinding, AWrappedGeminiIsRefusedOnlyIfARuleGuardsWhatItMayNotAskAbout) {
  is(geminiProfile());
  attach("a", {.guards = {.anyCall = "rule:1"}});
  EXPECT_THAT(events(), ElementsAre("ready s1 default"));
  EXPECT_THAT(child().options.command, ElementsAre("agent"));
  attach("b", {.guards = {.anyCall = "rule:1", .reads = "rule:2"}});
  EXPECT_THAT(events("b"), failedWith("[gemini, --acp]", "rule:2 would not hold"));
  write("home/.gemini/settings.json", R"({"tools": {"allowed": ["run_shell_command"]}})");
  attach("c", {.guards = {.anyCall = "rule:1"}});
  EXPECT_THAT(events("c"), failedWith("rule:1 would not hold"));
}

TEST_F(AcpBinding, CodexIsRefusedWhereThePolicyGuardsWhatItDoesNotAskAbout) {
  is(codexProfile());
  attach("a", {.guards = {.anyCall = "rule:push"}});
  EXPECT_THAT(events("a"), ElementsAre("ready s1 read-only"));
  attach("b", {.guards = {.anyCall = "rule:push", .reads = "rule:secrets"}});
  EXPECT_THAT(events("b"), failedWith("rule:secrets", "tool: edit"));
  attach("c", {.mode = "workspace-write", .guards = {.anyCall = "rule:push"}});
  EXPECT_THAT(events("c"), failedWith("workspace-write", "rule:push"));
  write("repository/.codex/config.toml", "");
  attach("d");
  EXPECT_THAT(events("d"), failedWith(".codex/config.toml", "trust_repository"));
}

TEST_F(AcpBinding, AuthenticatesBeforeAnySessionOrSaysHowItCould) {
  settings.authMethod = "api-key";
  replies["authenticate"] = resultReply("{}");
  attach();
  EXPECT_EQ(heard(), "initialize authenticate new");
  EXPECT_EQ(last("authenticate")["params"]["methodId"], "api-key");
  replies["authenticate"] = errorReply(-32000);
  attach("b");
  EXPECT_THAT(events("b"), failedWith("could not log in", "Nope"));
  replies["initialize"]["result"]["authMethods"] = Json::parse(R"([{"id": "oauth"}, {"id": "key"}])");
  attach("c");
  EXPECT_THAT(events("c"), failedWith("auth_method", "oauth, key"));
}

TEST_F(AcpBinding, ReportsTheCallsThatEndedOrStartedWithoutAsking) {
  start();
  update(R"({"sessionUpdate": "tool_call", "toolCallId": "t"})");
  ask(1);
  answer("a", "t", Answer::allow);
  update(R"({"sessionUpdate": "tool_call_update", "toolCallId": "t", "status": "completed"})");
  update(R"({"sessionUpdate": "tool_call_update", "toolCallId": "of an earlier turn", "status": "completed"})");
  update(R"({"sessionUpdate": "tool_call", "toolCallId": "never started", "status": "pending"})");
  update(R"({"sessionUpdate": "tool_call", "toolCallId": "u", "rawInput": {"command": "rm x"}})");
  update(R"({"sessionUpdate": "tool_call_update", "toolCallId": "u", "status": "failed", "rawOutput": "No such"})");
  update(R"({"sessionUpdate": "tool_call", "toolCallId": "v", "title": "Serve", "status": "in_progress"})");
  endPrompt();
  ASSERT_EQ(unasked.size(), 2);
  EXPECT_EQ(std::tie(unasked[0].request.command, unasked[0].end), std::tuple("rm x", End::failed));
  EXPECT_EQ(std::tie(unasked[1].request.title, unasked[1].end), std::tuple("Serve", End::unknown));
}

TEST_F(AcpBinding, AnApprovalUnderAnotherIdCoversOneCall) {
  start();
  ask(1, R"({"toolCallId": "request", "rawInput": {"command": "make"}})");
  answer("a", "request", Answer::allow);
  const char* ran = R"({"sessionUpdate": "tool_call", "status": "completed", "rawInput": {"command": "make"}})";
  update(ran);
  EXPECT_THAT(unasked, IsEmpty());
  update(ran);
  EXPECT_EQ(unasked.size(), 1);
}

}  // namespace
}  // namespace turnpike::agents::acp

#include "sessions/policy/matching.hpp"

#include "sessions/policy/rule_checks.hpp"
#include "tests/sessions/rules/fixture.hpp"

namespace turnpike::sessions {
namespace {

using Texts = std::vector<std::string>;

bool meets(Rule rule, Then then, const Request& request) {
  rule.then = then;
  return ruleFor({{.rules = {rule}}, {}}, request).rule != nullptr;
}

Request running(const std::string& command) { return {.tool = "Bash", .cwd = "/srv/repo", .command = command}; }
Request editing(Texts paths, std::string cwd = "/srv/repo") {
  return {.tool = "Write", .kind = "edit", .cwd = std::move(cwd), .paths = std::move(paths)};
}

TEST(Matching, AnAllowRuleTakesNothingAfterItsCommand) {
  const Rule rule{.command = "git status*"};
  for (const auto& command : Texts{"git status", " git status -s ", "git status 'a (b)'", R"(git status a\(b\))"}) {
    EXPECT_TRUE(meets(rule, Then::allow, running(command))) << command;
  }
  for (const auto& tail : Texts{" & id", " $(id)", " `id`", " > f", " < f", "\rid", " $X", " =(id)", " *(e:id:)",
                                R"( \'(id)\')", R"( '\'(id))"}) {
    EXPECT_FALSE(meets(rule, Then::allow, running("git status" + tail))) << tail;
    EXPECT_FALSE(meets({.tool = "bash"}, Then::allow, running("git status" + tail))) << tail;
  }
  for (const auto& tail : Texts{"; id", " && id", " | sh", "\nid"}) {
    EXPECT_FALSE(meets(rule, Then::allow, running("git status" + tail))) << tail;
  }
  for (const auto& command : Texts{"sudo git status", "X=1 git status", "./git status", "GIT STATUS", ""}) {
    EXPECT_FALSE(meets(rule, Then::allow, running(command))) << command;
  }
}

TEST(Matching, AnAllowedCommandCannotClimbOutOfTheFolderThatItsRuleNames) {
  EXPECT_TRUE(meets({.command = "cat docs/*"}, Then::allow, running("cat docs/a.md")));
  EXPECT_TRUE(meets({.command = "git diff *"}, Then::allow, running("git diff main..next")));
  for (const auto& command : Texts{"cat docs/../key", "cat docs/.'.'/key", "cat docs/{..,a}/key"}) {
    EXPECT_FALSE(meets({.command = "cat docs/*"}, Then::allow, running(command))) << command;
  }
}

TEST(Matching, ADenyOrAskRuleFindsItsCommandInAnyPart) {
  for (const Then then : {Then::deny, Then::ask}) {
    for (const auto& command : Texts{"rm x",
                                     "ls; rm x",
                                     "ls&&rm x",
                                     "ls | xargs rm -f",
                                     "echo $(rm x)",
                                     "echo `rm x`",
                                     "ls\nrm x",
                                     "(rm x)",
                                     "{ rm x; }",
                                     "/bin/rm x",
                                     "\\rm x",
                                     "'r'm\t x",
                                     "r\\\nm x",
                                     "X=1 rm x",
                                     "sudo -u root /bin/rm x",
                                     "bash -c 'rm x'",
                                     "if true; then rm x; fi",
                                     "2>/dev/null rm x",
                                     "2>&1 rm x",
                                     "setsid rm x"}) {
      EXPECT_TRUE(meets({.command = "rm *"}, then, running(command))) << command;
    }
    for (const auto& command : Texts{"echo rm x", "git rm x", "farm x", "ls; rmdir x", ""}) {
      EXPECT_FALSE(meets({.command = "rm *"}, then, running(command))) << command;
    }
  }
}

TEST(Matching, AllowingNeedsEveryPathAndAskingNeedsOne) {
  struct Case {
    std::string pattern;
    Request request;
    bool allows;
    bool asks;
  };
  const std::vector<Case> cases{{"docs/**", editing({"docs/a/b.md"}), true, true},
                                {"./docs/", editing({"/srv/repo/./docs//a"}), true, true},
                                {"/srv/*/docs/*", editing({"docs/a"}), true, true},
                                {"docs/**", editing({"docs/a"}, ""), true, true},
                                {"docs/*", editing({"docs/a/b"}), false, true},
                                {"secrets", editing({"app/secrets/key"}), false, true},
                                {"app/secrets", running("cat app/secrets/key"), false, true},
                                {"/etc", editing({"/etc/passwd"}), false, true},
                                {"/etc", editing({"/etcetera/a"}), false, false},
                                {"srv", running("ls . a"), false, false},
                                {"docs/**", editing({"docs2/a"}), false, false},
                                {"docs/**", editing({"src/docs/a"}), false, false},
                                {"docs/**", editing({}), false, false},
                                {"docs/**", editing({"docs/../key"}), false, false},
                                {"docs/**", editing({"src/../docs/a"}), false, true},
                                {"docs/**", editing({"docs/a", "src/b"}), false, true},
                                {"docs/**", editing({"/srv/repo2/docs/a"}), false, true},
                                {"docs/**", editing({"../docs/a"}, ""), false, true},
                                {"docs/**", running("cat docs/a"), false, true},
                                {"docs/**", running("tool --out='docs/a'"), false, true},
                                {"docs/**", running("echo >docs/a"), false, true},
                                {"**", editing({"~/.ssh/key"}), false, true},
                                {"**", editing({"/etc/passwd"}), false, true},
                                {".env", editing({"app/.env"}), false, true},
                                {"srv/**", editing({"a"}), false, false},
                                {"deploy/prod/**", editing({"prod/a"}, "/srv/repo/deploy"), false, true},
                                {"deploy/prod/**", editing({"test/a"}, "/srv/repo/deploy"), false, false}};
  for (int number = 0; const auto& [pattern, request, allows, asks] : cases) {
    SCOPED_TRACE(number++);
    EXPECT_EQ(meets({.path = pattern}, Then::allow, request), allows);
    EXPECT_EQ(meets({.path = pattern}, Then::ask, request), asks);
    EXPECT_EQ(meets({.path = pattern}, Then::deny, request), asks);
  }
}

TEST(Matching, APathAloneAllowsOnlyACallThatReadsOrEditsFiles) {
  const auto call = [](std::string tool, std::string kind, std::vector<Argument> arguments = {}) {
    return Request{
        .tool = std::move(tool), .kind = std::move(kind), .arguments = std::move(arguments), .paths = {"src/a"}};
  };
  for (const Request& each :
       {call("Read", "read"), call("Grep", "search", {{"pattern", "x"}}), call("write_file", "", {{"content", "x"}}),
        call("mcp__fs__edit_file", "other"),
        call("Write", "edit", {{"file_path", "src/a"}, {"content", R"({"command":"make"})"}}),
        call("Grep", "search", {{"glob", "*.c"}, {"-n", "true"}, {"output_mode", "content"}}),
        call("MultiEdit", "edit", {{"edits", R"([{"old_string":"\"a\":","new_string":"b"}])"}})}) {
    EXPECT_TRUE(meets({.path = "src/**"}, Then::allow, each)) << each.tool;
  }
  for (const Request& each :
       {call("python", "other"), call("deploy", ""), call("rm", "delete"), call("run", "execute"),
        call("sql", "read", {{"query", "DROP"}}), call("patch", "edit", {{"workdir", "src/a"}}),
        call("write_file", "", {{"repo", "corp/prod"}}), call("read_file", "read", {{"output", "/etc/x"}}),
        call("apply_patch", "edit", {{"patch", "*** Delete File: .env"}}), call("Grep", "search", {{"glob", "../*"}}),
        call("MultiEdit", "edit", {{"edits", R"([{"path":"/etc/x"}])"}}),
        Request{.kind = "edit", .diff = "--- /etc/x\n+++ /etc/x\n", .paths = {"src/a"}}}) {
    EXPECT_FALSE(meets({.tool = "edit", .path = "src/**"}, Then::allow, each)) << each.tool;
    EXPECT_FALSE(meets({.path = "src/**"}, Then::allow, each)) << each.tool;
    EXPECT_FALSE(meets({.tool = "*", .path = "src/**"}, Then::allow, each)) << each.tool;
    EXPECT_TRUE(meets({.path = "src/**"}, Then::deny, each)) << each.tool;
  }
  EXPECT_TRUE(meets({.tool = "deploy", .path = "src/**"}, Then::allow, call("deploy", "")));
}

TEST(Matching, AnUnreadableCommandMeetsGuardsByItsTextAndNoAllowRule) {
  const std::vector<Request> calls{
      {.kind = "execute", .title = "rm prod/a"},
      {.kind = "execute", .title = "ls && rm prod/a [current working directory /srv] (Tidy up)"},
      {.kind = "execute", .title = "Shell: rm prod/a"},
      {.kind = "execute", .title = "Run `rm prod/a`"},
      {.kind = "execute", .title = "Tidy up", .arguments = {{"line", "sudo rm prod/a"}}},
      {.tool = "run_shell", .arguments = {{"input", R"(["rm","prod/a"])"}}},
      {.tool = "bash_tool", .arguments = {{"input", "rm prod/a"}}},
      {.tool = "TerminalTool", .arguments = {{"input", "rm prod/a"}}},
      {.tool = "run_in_container", .arguments = {{"shell_command", "rm prod/a"}}},
      {.tool = "call", .arguments = {{"params", R"({"command":"rm prod/a"})"}}},
      {.tool = "batch", .kind = "other", .arguments = {{"commands", R"(["ls","rm prod/a"])"}}},
      {.kind = "execute", .arguments = {{"steps", R"([{"n":1,"run":"cd .\nrm prod/a"}])"}}},
      {.kind = "execute", .arguments = {{"args", R"(["prod/a"])"}, {"program", "rm"}}},
      {.kind = "execute", .command = "rm", .arguments = {{"args", "prod/a"}}},
      {.kind = "execute", .command = "ls", .arguments = {{"cmd", "rm prod/a"}}}};
  for (int number = 0; const Request& call : calls) {
    SCOPED_TRACE(number++);
    for (const Rule& guard : {Rule{.command = "rm *"}, Rule{.command = "rm prod/a"}, Rule{.path = "prod/**"}}) {
      EXPECT_TRUE(meets(guard, Then::deny, call));
      EXPECT_TRUE(meets(guard, Then::ask, call));
    }
    EXPECT_FALSE(meets({.command = "git *"}, Then::deny, call));
    for (const Rule& wide : {Rule{}, Rule{.command = "*"}, Rule{.tool = "*"}})
      EXPECT_FALSE(meets(wide, Then::allow, call));
  }
  EXPECT_FALSE(meets({.command = "rm *"}, Then::deny, {.kind = "edit", .title = "rm notes"}));
  for (const char* tool : {"execute_sql", "get_terminal_output", "push_notes"}) {
    EXPECT_TRUE(meets({.tool = tool}, Then::allow, {.tool = tool, .arguments = {{"command_id", "1"}}})) << tool;
  }
}

TEST(Matching, ClaudesPrefixFormsWork) {
  for (const Then then : {Then::allow, Then::deny}) {
    for (const auto& command : Texts{"git push", "git push origin", "git push:all"}) {
      EXPECT_TRUE(meets({.command = "git push:*"}, then, running(command))) << command;
    }
    EXPECT_FALSE(meets({.command = "git push:*"}, then, running("git pushed")));
  }
  EXPECT_TRUE(meets({.command = "git push *"}, Then::deny, running("make && git push")));
}

TEST(Matching, AWiderAllowRuleShadowsALaterGuard) {
  const Rule git{.command = "git *", .then = Then::allow};
  EXPECT_TRUE(shadows(git, {.command = "git push*", .then = Then::deny}));
  EXPECT_TRUE(shadows({.path = "src/", .then = Then::allow}, {.path = "src/keys/*"}));
  for (const Rule& later : {Rule{}, Rule{.command = "*"}, Rule{.command = "git * | sh"}, Rule{.path = "a"}}) {
    EXPECT_FALSE(shadows(git, later));
  }
}

TEST(Matching, AWiderAskRuleShadowsOnlyAStricterGuard) {
  const Rule push{.command = "git push*"};
  EXPECT_TRUE(shadows(push, {.command = "git push --force*", .then = Then::deny}));
  EXPECT_TRUE(shadows(push, {.command = "git push*", .quorum = 2}));
  EXPECT_FALSE(shadows(push, {.command = "git push --tags"}));
  EXPECT_FALSE(shadows(push, {.command = "git *", .then = Then::deny}));
}

TEST(Matching, AnAgentsAskRuleGivesWayToAStricterRuleOfTheChannel) {
  const auto decider = [](const Rule& ofAgent, const std::vector<Rule>& ofChannel) {
    const AgentConfig agent{.rules = {ofAgent}};
    const ChannelConfig channel{.rules = ofChannel};
    return ruleFor({channel, agent}, running("git push --force")).number;
  };
  const Rule push{.command = "git push*"};
  const Rule noForce{.command = "git push --force*", .then = Then::deny};
  EXPECT_EQ(decider(push, {{.command = "rm *", .then = Then::deny}, noForce}), 3);
  EXPECT_EQ(decider(push, {{.command = "git push*", .quorum = 2}}), 2);
  EXPECT_EQ(decider(push, {{.quorum = 2}}), 2);
  EXPECT_EQ(decider(push, {push}), 1);
  EXPECT_EQ(decider(push, {{.command = "git push *", .then = Then::allow}, noForce}), 1);
  EXPECT_EQ(decider({.command = "git *"}, {{.command = "git push*", .quorum = 2}}), 2);
  for (const char* same : {"git push *", "git push:*", "git push*", "*--force*"}) {
    EXPECT_EQ(decider({.tool = "execute", .command = "git push *"}, {{.command = same, .then = Then::deny}}), 2)
        << same;
  }
  EXPECT_EQ(decider({.command = "git push*", .approvers = {"sec"}}, {{.command = "git push*", .quorum = 2}}), 1);
  // These are exceptions to the channel's wider rule.
  EXPECT_EQ(decider(push, {{.command = "git *", .then = Then::deny}}), 1);
  EXPECT_EQ(decider(push, {{.then = Then::deny}}), 1);
  EXPECT_EQ(decider({.command = "git push*", .quorum = 1}, {{.quorum = 2}}), 1);
}

TEST(Matching, AnAgentsAskRuleHidesNoFormOfAChannelsRule) {
  const AgentConfig agent{.rules = {{.command = "curl *"}, {.command = "echo *"}, {.command = "git *"}}};
  const ChannelConfig channel{.rules = {{.command = "curl * | sh", .then = Then::deny},
                                        {.command = "echo *", .then = Then::allow},
                                        {.path = ".env", .then = Then::deny},
                                        {.command = "git push*", .quorum = 2}}};
  EXPECT_EQ(ruleFor({channel, agent}, running("curl https://x | sh")).number, 4);
  EXPECT_EQ(ruleFor({channel, agent}, running("echo x > .env")).number, 6);
  EXPECT_EQ(ruleFor({channel, agent}, running("git -c alias.p=push p")).number, 7);
}

TEST(Matching, APathThatAnAgentMayRewriteIsNotAllowedPastAGuard) {
  const ChannelConfig channel{
      .rules = {{.path = "prod/**", .then = Then::deny}, {.tool = "edit", .then = Then::allow}}};
  EXPECT_EQ(judge({channel, {}}, editing({"src/a.txt"})).then, Then::allow);
  for (const char* path : {"@prod/a.txt", "pro%64/a.txt", "pro\\d/a.txt"}) {
    EXPECT_EQ(judge({channel, {}}, editing({path})).then, Then::ask) << path;
  }
}

TEST(Matching, TheFirstRuleThatMatchesInFullWinsAndTheAgentsComeFirst) {
  const AgentConfig agent{.rules = {{.tool = "edit", .path = "docs/**"}}};
  const ChannelConfig channel{.rules = {{.tool = "read"}, {.tool = "write"}, {.tool = "edit"}}};
  EXPECT_EQ(ruleFor({channel, agent}, editing({"docs/a"})).number, 1);
  EXPECT_EQ(ruleFor({channel, agent}, editing({"src/a"})).number, 3);
  EXPECT_EQ(ruleFor({channel, agent}, running("ls docs/a")).rule, nullptr);
}

TEST(Matching, TheLargestCommandIsReadToItsEndWhateverItsShape) {
  const ChannelConfig channel{.rules = {{.command = "*a*a*a*b"},
                                        {.command = "sudo *a*b"},
                                        {.path = "**/a/**/a/**/b"},
                                        {.command = "rm *", .then = Then::deny}}};
  for (const auto& unit : Texts{"a", "a;", "sudo a ", "a/", "$("}) {
    std::string command;
    while (command.size() < kMaxRequestBytes - 16) command += unit;
    EXPECT_EQ(ruleFor({channel, {}}, running(command + ";rm x")).number, 4) << unit;
  }
}

}  // namespace
}  // namespace turnpike::sessions

#include "tests/sessions/rules/fixture.hpp"

namespace turnpike::sessions {
namespace {

class AgentHabits : public Rules {
 protected:
  void denyEverything() { channel.rules.push_back({.then = Then::deny}); }
  void finish() { hear(agent::Finished{}); }
  bool showsEnding() const { return std::ranges::count(last.changes.outputs, OutputKind::ending, &Output::kind) > 0; }
};

TEST_F(AgentHabits, WorkThatTheAgentBeginsIsATurnOfTheLastAskers) {
  start();
  finish();
  Turn latest = turn();
  latest.steerers = {user("bob").identity};
  send(event::AgentBegan{latest});
  ready();
  EXPECT_THAT(effects(), ElementsAre("listen"));
  ask("a", "make");
  EXPECT_EQ(turn(1).origin, Origin::agent);
  EXPECT_EQ(row().requester, "alice");
  EXPECT_EQ(row().steerers, latest.steerers);
  EXPECT_EQ(row().origin, latest.place);
  approve();
  finish();
  EXPECT_FALSE(showsEnding());
}

TEST_F(AgentHabits, AnOpenTurnTakesWhatTheAgentBegan) {
  say("work");
  send(event::AgentBegan{turn()});
  EXPECT_THAT(turns(), ElementsAre("queued"));
}

TEST_F(AgentHabits, AnAgentThatEndsAtARulesDenialIsPromptedAgainThreeTimes) {
  denyEverything();
  start();
  for (int round = 0; round < 3; ++round) {
    ask("a", "make");
    finish();
    EXPECT_THAT(effects(), ElementsAre("attach"));
    ready();
    EXPECT_THAT(effects(), ElementsAre(HasSubstr("policy denied this call, so it did not run: make")));
  }
  ask("a", "make");
  finish();
  EXPECT_THAT(turns(), ElementsAre("completed"));
  EXPECT_THAT(turn().remark, HasSubstr("stopped when its request was denied"));
}

TEST_F(AgentHabits, AFollowUpOutlivesARestartAndAStopEndsIt) {
  denyEverything();
  park();
  finish();
  restart();
  EXPECT_THAT(effects(), ElementsAre("attach"));
  cancel(Cause::userStop);
  ready();
  EXPECT_THAT(effects(), IsEmpty());
  EXPECT_THAT(turns(), ElementsAre("user_stop"));
}

TEST_F(AgentHabits, AnAgentThatWentOnByItselfNeedsNoFollowUp) {
  denyEverything();
  park();
  hear(agent::Said{"I may not."});
  finish();
  EXPECT_THAT(turns(), ElementsAre("completed"));
  EXPECT_FALSE(showsEnding());
}

TEST_F(AgentHabits, AfterAPersonsDenialTheChatSaysWhyTheAgentStopped) {
  park();
  deny();
  finish();
  EXPECT_THAT(turns(), ElementsAre("completed"));
  EXPECT_THAT(turn().remark, HasSubstr("stopped when its request was denied"));
}

TEST_F(AgentHabits, ADenialWithAReasonNeedsNoEnding) {
  park();
  deny(0, "use staging");
  finish();
  EXPECT_FALSE(showsEnding());
  EXPECT_THAT(turns(), ElementsAre("completed", "queued"));
}

TEST_F(AgentHabits, TheAskerIsNotToldThatTheWorkIsFinishedWhileAReasonIsStillToBePassedOn) {
  park();
  deny(0, "use staging");
  hear(agent::Said{"I will try another way."});
  finish();
  ASSERT_EQ(last.changes.outputs.back().kind, OutputKind::reply);
  EXPECT_EQ(last.changes.outputs.back().words.plain(), "");
}

TEST_F(AgentHabits, ACommandsResultIsKeptAndAFilesContentIsNot) {
  park();
  hear(agent::Asked{"b", {.tool = "Read", .kind = "read", .paths = {"a"}}});
  approve(0);
  approve(1);
  hear(agent::ToolEnded{"a", false, CallResult{2, "no rule"}});
  hear(agent::ToolEnded{"b", true, CallResult{{}, "the file"}});
  EXPECT_EQ(row(0).result, (CallResult{2, "no rule"}));
  EXPECT_EQ(row(1).result, std::nullopt);
}

TEST_F(AgentHabits, AnApprovedPlanEndsTheChosenPlanMode) {
  snapshot.session.starter = "alice";
  snapshot.session.offer = {.modes = {"default", "plan"}, .askingModes = {"default"}};
  send(event::SetMode{from(), "plan"});
  say("plan it");
  hear(agent::Ready{"remembered", "plan", true});
  hear(agent::Asked{"a", {.kind = "switch_mode"}});
  ASSERT_TRUE(session().chosenMode);
  approve();
  EXPECT_FALSE(session().chosenMode);
  EXPECT_EQ(session().mode, "default");
}

}  // namespace
}  // namespace turnpike::sessions

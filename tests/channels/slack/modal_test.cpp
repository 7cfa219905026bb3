#include "channels/common/markup.hpp"
#include "channels/slack/blocks.hpp"
#include "tests/channels/slack/fixture.hpp"

namespace turnpike::channels::slack {
namespace {

class SlackModal : public SlackWebhook {
 protected:
  SlackModal() {
    inbox.dialog = Dialog{.title = "Question",
                          .inputs = {{.name = "name", .label = "Name"},
                                     {.name = "tags", .type = Input::Type::choices, .options = {"a", "b"}}},
                          .submit = "Send",
                          .action = "submit",
                          .value = "row"};
  }

  net::Response interact(Json payload) {
    payload["user"] = {{"id", "U1"}, {"team_id", "T1"}};
    return executor.run(channel->webhook(signForm({{"payload", toText(payload)}})));
  }

  /// Clicks `button`, or picks it from its menu.
  void press(const Button& button) {
    Json action = render({.buttons = {button}}).blocks.at(0).at("elements").at(0);
    if (action.contains("options")) action["selected_option"] = action["options"][0];
    action["action_ts"] = "3.0";
    const Json container{{"channel_id", "D1"}, {"message_ts", "2.0"}, {"thread_ts", "1.0"}};
    const Json payload{
        {"type", "block_actions"}, {"trigger_id", "tr"}, {"container", container}, {"actions", Json::array({action})}};
    EXPECT_EQ(interact(payload).status, 200);
  }

  net::Response sendView() {
    Json view = modalFor(*inbox.dialog, {.room = "D1", .direct = true, .thread = "1.0"}).value();
    view["id"] = "V1";
    view["state"]["values"] = R"({"name": {"input": {"value": null}},
        "tags": {"input": {"selected_options": [{"value": "#1"}, {"value": "#2"}]}}})"_json;
    return interact({{"type", "view_submission"}, {"view", view}});
  }

  Button opener{.label = "Answer", .action = "open", .value = "row", .opensDialog = true};
};

TEST_F(SlackModal, AClickOpensItAndIsNotStored) {
  network.once("views.open", ok());
  press(opener);
  EXPECT_EQ(network.calls("views.open").size(), 1U);
  EXPECT_TRUE(inbox.events.empty());
}

TEST_F(SlackModal, AClickThatOpensNothingIsAcceptedLikeAnyOther) {
  network.once("views.open", error("expired_trigger_id"));
  press(opener);
  inbox.dialog.reset();
  press(opener);
  ASSERT_EQ(inbox.events.size(), 2U);
  EXPECT_EQ(clickOf(inbox.events[0]).action, "open");
  EXPECT_EQ(network.calls("views.open").size(), 1U);
}

TEST_F(SlackModal, FaultsKeepItOpen) {
  inbox.faults = {{"tags", "Pick one."}, {"", "It is closed."}};
  EXPECT_EQ(sendView().body, R"({"errors":{"name":"It is closed.","tags":"Pick one."},"response_action":"errors"})");
  EXPECT_TRUE(inbox.events.empty());
}

TEST_F(SlackModal, ASubmissionIsCommittedBeforeItCloses) {
  EXPECT_EQ(sendView().body, "");
  const Inbound& inbound = inbox.events.at(0);
  EXPECT_EQ(std::tuple(inbound.key, inbound.user, inbound.room, inbound.thread, inbound.direct, clickOf(inbound).action,
                       clickOf(inbound).value),
            std::tuple("view:V1", "U1", "D1", "1.0", true, "submit", "row"));
  EXPECT_EQ(clickOf(inbound).inputs, (InputTexts{{"tags", "#1,#2"}}));
  inbox.broken = true;
  EXPECT_EQ(sendView().status, 503);
  EXPECT_EQ(interact({{"type", "view_submission"}, {"view", 7}}).status, 400);
}

TEST_F(SlackModal, AMenuChoiceArrivesAsAClick) {
  press({.label = "Always", .action = "always", .value = "row", .style = Button::Style::tucked});
  EXPECT_EQ(clickOf(inbox.events.at(0)).action + " " + clickOf(inbox.events.at(0)).value, "always row");
}

TEST(SlackLimits, ManyHostileButtonsStayValid) {
  Message message;
  for (int at = 0; at < 32; ++at) {
    const std::string label = at == 0 ? " " : "<!here>\n" + std::string(70, '*') + "😀😀";
    message.buttons.push_back(
        {label, std::to_string(at), "row", at < 25 ? Button::Style::plain : Button::Style::tucked});
  }
  const Json blocks = render(message).blocks;
  ASSERT_EQ(blocks.size(), 2U);
  EXPECT_EQ(blocks[0]["elements"].size(), 25U);
  EXPECT_EQ(blocks[1]["elements"].back()["options"].size(), 5U);
  for (const Json& element : blocks[0]["elements"]) {
    const std::string label = stringAt(element["text"], "text");
    EXPECT_TRUE(label.ends_with("…") && fits(label, 75)) << label;
  }
}

TEST(SlackLimits, AModalShowsAllItsTextAndNeverDropsAnInputOrOption) {
  const auto endless = [](const char* end) { return std::string(5'000, 'x') + end; };
  const Input input{"c", endless("LABEL"), endless("HINT"), Input::Type::choice, true, {endless("OPTION")}};
  Dialog dialog{endless(""), endless("git push --force"), {input}, endless("")};
  const Json view = modalFor(dialog, {}).value();
  for (const auto& [path, limit] : {std::pair("/title", 24U),
                                    {"/submit", 24U},
                                    {"/blocks/0/text", 3'000U},
                                    {"/blocks/4/label", 2'000U},
                                    {"/blocks/4/hint", 2'000U},
                                    {"/blocks/4/element/options/0/text", 75U},
                                    {"/blocks/7/text", 3'000U}}) {
    EXPECT_TRUE(fits(view.at(Json::json_pointer(path)).at("text").get<std::string>(), limit)) << path;
  }
  for (const char* end : {"git push --force", "LABEL", "HINT", "OPTION"}) {
    EXPECT_THAT(toText(view), testing::HasSubstr(end));
  }
  dialog.inputs[0].options.resize(101);
  EXPECT_FALSE(modalFor(dialog, {}));
  dialog.inputs.assign(100, {});
  EXPECT_FALSE(modalFor(dialog, {}));
}

}  // namespace
}  // namespace turnpike::channels::slack

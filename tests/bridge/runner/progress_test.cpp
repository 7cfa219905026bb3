#include "tests/support/bridge_fixture.hpp"

namespace turnpike::runner {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pointee;

struct Showing : test::BridgeFixture {
  Showing() {
    chat.can.draftInterval = 2s;
    chat.can.files = true;
  }

  void write(std::string text, Duration then = 2s) {
    agent->emit(sessions::agent::Said{std::move(text)});
    executor.advance(then);
  }

  void work(sessions::Activity activity, Duration then = 2s) {
    agent->emit(sessions::agent::Worked{std::move(activity)});
    executor.advance(then);
  }

  void share(File file) {
    agent->emit(sessions::agent::Shared{std::move(file)});
    executor.settle();
  }

  void askToApply(const std::string& diff) {
    sessions::Request request{.tool = "edit"};
    request.diff = diff;
    agent->emit(sessions::agent::Asked{"t", request});
    executor.settle();
  }
};

TEST_F(Showing, ADraftIsEditedIntoTheReply) {
  begin();
  write("One tw");
  EXPECT_THAT(chat.texts(), ElementsAre("One tw"));
  EXPECT_TRUE(chat.shown.at(0).draft);
  write("o three", 0s);
  finish();
  EXPECT_THAT(chat.texts(), ElementsAre("One two three"));
  EXPECT_FALSE(chat.shown.at(0).draft);
}

TEST_F(Showing, AChannelWithoutDraftsGetsOnlyTheReply) {
  chat.can.draftInterval = 0s;
  begin();
  write("One ", 10s);
  EXPECT_TRUE(chat.shown.empty());
  finish();
  EXPECT_THAT(chat.texts(), ElementsAre("One"));
}

TEST_F(Showing, TheRestOfAStreamedReplyComesBeforeItsEnding) {
  begin();
  write("One ");
  write("\n\n" + std::string(5000, 'x'), 0s);
  agent->emit(sessions::agent::Finished{"It ran out."});
  executor.settle();
  EXPECT_THAT(chat.texts(), ElementsAre(HasSubstr("One"), HasSubstr("xxx"), "It ran out."));
}

TEST_F(Showing, DraftsShareOneBudgetAndACardGoesAtOnce) {
  chat.can.draftInterval = 10s;
  for (const char* room : {"a", "b", "c"}) {
    begin(room);
    write("Some words ", 1s);
  }
  executor.advance(20s);
  ASSERT_EQ(chat.attempts.size(), 3U);
  EXPECT_GE(chat.attempts[1] - chat.attempts[0], 10s);
  EXPECT_GE(chat.attempts[2] - chat.attempts[1], 10s);

  write("and more ", 1s);
  EXPECT_EQ(chat.attempts.size(), 3U);
  park("make");
  EXPECT_THAT(lastSaid(), HasSubstr("Waiting for approval"));
}

TEST_F(Showing, WordsThatNoEditCanShowArePostedAheadOfTheirCard) {
  chat.can.rateLimits.edit.bucket = "edits";
  begin();
  write("One ");
  chat.faults["room"] = {{.status = channels::Sent::Status::retry, .retryAfter = 30s}};
  write("two ");
  park("make");
  EXPECT_THAT(chat.texts(), ElementsAre("One", "One two", HasSubstr("Waiting for approval")));
}

TEST_F(Showing, HalfASecretNeverShowsInADraft) {
  begin();
  write("Use ");
  for (const char byte : std::string(kSecret) + " ghp_aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5") {
    write(std::string(1, byte));
    ASSERT_THAT(lastSaid(), AllOf(Not(HasSubstr("corr")), Not(HasSubstr("ghp_a"))));
  }
  finish();
  EXPECT_THAT(chat.texts().at(0), AllOf(HasSubstr("Use [secret] "), Not(HasSubstr("aB3d"))));
}

TEST_F(Showing, ActivityIsOneLine) {
  begin();
  work({1, "Read a.txt"});
  work({2, "Search", 3, 1, "Fix it"});
  EXPECT_THAT(chat.texts(), ElementsAre("Working · 1 of 3 steps done, now Fix it · 2 tool calls, now Search"));
  const auto row = park("make");
  executor.advance(1h);
  EXPECT_EQ(chat.texts().at(0), "Worked for 4s · 1 of 3 steps done · 2 tool calls");

  submit(row.session, sessions::event::Respond{row.id, test::user("alice"), sessions::Decision::approve});
  write("Done.", 0s);
  finish();
  EXPECT_THAT(chat.texts(), ElementsAre(HasSubstr("Worked for 4s"), HasSubstr("make"), testing::EndsWith("Done.")));
}

TEST_F(Showing, TheCountOfCallsGoesOnWhenATurnResumes) {
  begin();
  work({2, "Search"});
  const auto row = park("make");
  boot();
  recover();
  submit(row.session, sessions::event::Respond{row.id, test::user("alice"), sessions::Decision::approve});
  work({1, "make"});
  EXPECT_THAT(chat.texts().at(0), HasSubstr("3 tool calls"));
}

TEST_F(Showing, AQuickTurnHasNoActivityLine) {
  begin();
  work({1, "Read"}, 500ms);
  write("Done.", 0s);
  finish();
  executor.advance(1min);
  EXPECT_THAT(chat.texts(), ElementsAre("Done."));
}

TEST_F(Showing, ALongTurnNotifiesItsAsker) {
  begin();
  write("Done.", 1min);
  finish();
  ASSERT_THAT(chat.texts(), ElementsAre("Done.", "alice · coder · finished"));
  const channels::Span asker{.kind = channels::Span::Kind::person, .text = "alice"};
  EXPECT_THAT(chat.shown[1].message.blocks.at(0).spans, testing::Contains(asker));
}

TEST_F(Showing, ASharedFileKeepsItsPlaceAndItsBytes) {
  const std::string bytes("\x89PNG\0\xFF", 6);
  begin();
  write("Before", 0s);
  share({"a.png", "image/png", bytes});
  share({"a.txt", "text/plain", kSecret});
  write("After", 0s);
  finish();
  ASSERT_THAT(chat.texts(), ElementsAre("Before", "a.png", "a.txt", "After"));
  EXPECT_THAT(chat.shown[1].message.file, Pointee(FieldsAre("a.png", "image/png", bytes)));
  EXPECT_THAT(chat.shown[2].message.file, Pointee(FieldsAre("a.txt", "text/plain", "[secret]")));
}

TEST_F(Showing, SharedFilesStopAtTheLimits) {
  begin();
  share({"full", "image/png", std::string(kMaxFileBytes, '\0')});
  share({"over", "image/png", std::string(kMaxFileBytes + 1, '\0')});
  finish();
  EXPECT_THAT(chat.texts(), ElementsAre("full", HasSubstr("10 MiB")));

  chat.shown.clear();
  begin("other");
  for (std::size_t count = 0; count < 2 * kMaxFiles; ++count) share({"a", "text/plain", "x"});
  finish();
  EXPECT_EQ(chat.shown.size(), kMaxFiles + 1);
  EXPECT_THAT(lastSaid(), HasSubstr("10 files"));
}

TEST_F(Showing, AVeryLongReplyIsDraftedOnlyAsItGrowsByMuch) {
  const auto turn = turns(begin()).at(0).id;
  const auto drafts = [&] { return read(sessions::query::OutputByKey{turn.text, 1}).value().output.wanted; };
  write(std::string(64 << 10, 'x'));
  write("a little more");
  EXPECT_EQ(drafts(), 1);
  write(std::string(64 << 10, 'x'));
  EXPECT_EQ(drafts(), 2);
}

TEST_F(Showing, AFileThatCannotBePostedIsNamed) {
  chat.can.files = false;
  begin();
  share({"a.png", "image/png", "x"});
  EXPECT_THAT(chat.texts(), ElementsAre(HasSubstr("a.png, which cannot be posted")));
}

TEST_F(Showing, ALongDiffIsAFileAboveItsCard) {
  const std::string diff = "+" + std::string(20'000, 'x');
  begin();
  askToApply(diff);
  ASSERT_THAT(chat.texts(),
              ElementsAre(HasSubstr(".diff"), AllOf(HasSubstr("posted with this card"), Not(HasSubstr("xxx")))));
  EXPECT_THAT(chat.shown[0].message.file, Pointee(testing::Field(&File::bytes, diff)));
  EXPECT_FALSE(chat.shown[1].message.buttons.empty());
}

TEST_F(Showing, ARefusedDiffFileBecomesTextWithItsButtons) {
  begin();
  chat.faults["room"] = {{.status = channels::Sent::Status::refused}};
  askToApply("+" + std::string(20'000, '%'));
  std::ptrdiff_t shown = 0;
  for (const auto& part : chat.shown) {
    EXPECT_FALSE(part.message.file || part.plain);
    shown += std::ranges::count(part.text(), '%');
  }
  ASSERT_EQ(shown, 20'000);
  EXPECT_FALSE(chat.shown.back().message.buttons.empty());
}

}  // namespace
}  // namespace turnpike::runner

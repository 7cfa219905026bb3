#include "tests/channels/webhook/fixture.hpp"

namespace turnpike::channels::webhook {
namespace {

Outgoing cardForBob() {
  const Block ask{.spans = {{.text = "@all ", .bold = true}, {.kind = Span::Kind::person, .text = "bob"}}};
  const Button approve{"Approve", "approve", "int_1", Button::Style::primary, "✅"};
  return {.key = "int_1_0_0", .revision = 2, .room = "lobby", .message = {{ask, item("one", 1)}, {approve}}};
}

std::string idOf(const test::Call& call) { return net::field(call.request.headers, "webhook-id").value_or(""); }

TEST_F(AdapterTest, APostHasBlocksAndPlainTextAndNamesWhomToNotify) {
  restart("buttons: true");
  Outgoing card = cardForBob();
  EXPECT_EQ(post(card).receipt.message, card.key);
  Json expected = parseJson(R"({
    "id": "int_1_0_0", "revision": 2, "room": "lobby", "text": "@all bob\n\n1. one", "notify": ["bob"],
    "blocks": [
      {"type": "paragraph", "spans": [{"type": "text", "text": "@all ", "bold": true}, {"type": "person", "text": "bob"}]},
      {"type": "item", "depth": 0, "number": 1, "spans": [{"type": "text", "text": "one"}]}],
    "buttons": [{"label": "Approve", "action": "approve", "value": "int_1", "style": "primary", "emoji": "✅"}]})")
                      .value();
  EXPECT_EQ(network.calls().back().json()["data"], expected);

  card.plain = true;
  post(card);
  expected.erase("blocks");
  expected.erase("buttons");
  EXPECT_EQ(network.calls().back().json()["data"], expected);
}

TEST_F(AdapterTest, ARepostKeepsItsIdAndEachRevisionHasItsOwn) {
  network.once("/hook", test::replyLost());
  EXPECT_EQ(post(cardForBob()).status, Sent::Status::unknown);
  EXPECT_EQ(idOf(network.calls().back()), "int_1_0_0");

  network.once("/hook", test::jsonResponse({{"id", 42}}));
  const Receipt receipt = repost(cardForBob()).receipt;
  EXPECT_EQ(idOf(network.calls().back()), "int_1_0_0");

  network.once("/hook", test::replyLost());
  EXPECT_EQ(edit(cardForBob(), receipt).status, Sent::Status::retry);
  EXPECT_EQ(idOf(network.calls().back()), "int_1_0_0_r2");
  EXPECT_EQ(network.calls().back().json()["data"]["id"], "42");
}

TEST_F(AdapterTest, TheStatusSaysHowASendEnded) {
  using enum Sent::Status;
  const std::vector<std::pair<int, Sent::Status>> cases{{202, delivered}, {301, blocked}, {400, refused},
                                                        {401, blocked},   {403, blocked}, {408, retry},
                                                        {413, refused},   {429, retry},   {502, unknown}};
  for (const auto& [http, status] : cases) {
    network.once("/hook", net::Response{http, {{"Retry-After", "7"}}, "<html>"});
    const Sent sent = post(cardForBob());
    EXPECT_EQ(sent.status, status) << http;
    EXPECT_EQ(sent.retryAfter == Duration(7s), status != delivered) << http;
  }
}

TEST_F(AdapterTest, OnlyTheAdaptersOwnRequestProvesHealth) {
  const std::string ping = R"({"type": "ping"})";
  deliver(sign(ping, 0s, kOtherSecret));
  EXPECT_THAT(channel->health().why, testing::HasSubstr("check the secret"));
  deliver(sign(ping));
  deliver(sign(ping, 0s, kOtherSecret));
  EXPECT_EQ(channel->health().state, Health::State::ok);
}

TEST_F(AdapterTest, HealthFollowsThePingsAndSaysWhy) {
  EXPECT_EQ(channel->health().state, Health::State::unproven);
  network.once("/hook", test::jsonResponse({{"error", "bad signature"}}, 401));
  executor.advance(1min);
  EXPECT_THAT(channel->health().why, testing::ContainsRegex("401 .bad signature.*same secret"));
  network.once("/hook", test::neverSent());
  executor.advance(1s);
  EXPECT_THAT(channel->health().why, testing::HasSubstr("connection refused"));
  executor.advance(2s);
  EXPECT_EQ(channel->health().state, Health::State::unproven);
}

TEST_F(AdapterTest, TypingIsSentOnlyWhereItWasAskedFor) {
  const auto lastAfterAMessage = [&] {
    channel->acknowledge({.room = "lobby", .message = "m1"});
    executor.settle();
    return stringAt(network.calls().back().json(), "type");
  };
  EXPECT_EQ(lastAfterAMessage(), "ping");
  restart("typing: true");
  EXPECT_EQ(lastAfterAMessage(), "typing");
}

TEST_F(AdapterTest, ThirtyTwoSignsOfTypingAreUnderWayAtOnce) {
  open(read, fmt::format("url: http://127.0.0.1/silent\nsecret: {}\ntyping: true", kSecret));
  const std::size_t pings = network.calls().size();
  for (int count = 0; count < 33; ++count) channel->acknowledge({.room = "lobby", .message = "m1"});
  executor.settle();
  EXPECT_EQ(network.calls().size() - pings, 32U);
}

}  // namespace
}  // namespace turnpike::channels::webhook

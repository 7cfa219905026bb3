#include "channels/matrix/api.hpp"
#include "channels/matrix/content.hpp"
#include "channels/matrix/rate_limit_estimator.hpp"
#include "channels/matrix/rooms.hpp"
#include "tests/channels/matrix/fixture.hpp"

namespace turnpike::channels::matrix {
namespace {

using testing::HasSubstr;

class MatrixLimits : public MatrixTest {
 protected:
  void openWithPassword() { open(read, "homeserver: http://127.0.0.1\nuser: bot\npassword: hunter2\n"); }

  void openAsService() {
    network.always("/register", error(400, "M_USER_IN_USE"));
    open(read, "homeserver: http://127.0.0.1\nuser: '@bot:hs'\nas_token: a\nhs_token: h\n");
  }

  void expectTimeoutAfter(Duration limit) {
    executor.advance(limit - 1ms);
    EXPECT_NE(channel->health().state, Health::State::broken);
    executor.advance(1ms);
    EXPECT_THAT(channel->health().why, HasSubstr("timed out"));
  }

  void inviteTo(int rooms) {
    const Json update = {{"invite_state", {{"events", Json::array({membership("invite", "leave")})}}}};
    Json invites;
    for (int room = 0; room < rooms; ++room) invites[fmt::format("!{}:hs", room)] = update;
    sync({{"invite", invites}});
  }

  /// Whether a lost post is found behind `pages` of history, whose messages date from `age` before its first try.
  bool findsCopy(int pages, Duration age) {
    restart();
    card.firstTried = executor.now() - 1s;
    Json ours = said("ours");
    ours.update({{"sender", "@bot:hs"}, {"origin_server_ts", (card.firstTried - age).time_since_epoch().count()}});
    const net::Response page = jsonResponse({{"chunk", Json::array({ours})}, {"end", "more"}});
    for (int each = 0; each < pages; ++each) network.once("/messages", page);
    ours["content"] = postContent(card);
    network.always("/messages", jsonResponse({{"chunk", Json::array({ours})}}));
    return repost(card).receipt.message == "$ours";
  }

  std::size_t count(std::string_view pattern) const { return network.calls(pattern).size(); }

  void SetUp() override {
    MatrixTest::SetUp();
    network.always("/event/", error(404, "M_UNRECOGNIZED"));
  }

  Outgoing card{.key = "card", .room = "!room:hs"};
};

TEST_F(MatrixLimits, AMessageWithItsFormatting) {
  card.message.blocks = {paragraph(std::string(8'000, '&'))};
  card.key.append(54'000 - toText(postContent(card)).size(), 'k');
  EXPECT_TRUE(postContent(card).contains("formatted_body"));
  card.key += 'k';
  EXPECT_FALSE(postContent(card).contains("formatted_body"));
  EXPECT_EQ(postContent(card)["body"], std::string(8'000, '&'));
}

TEST_F(MatrixLimits, ADisplayName) {
  const std::string longest(256, 'n');
  for (const std::string& name : {longest, longest + "n"}) {
    Json renamed = event("m.room.member", {{"displayname", name}});
    renamed["state_key"] = "@alice:hs";
    sync(timeline({renamed, said("hello")}));
  }
  EXPECT_EQ(inbox.events.at(0).userName, longest);
  EXPECT_EQ(inbox.events.at(1).userName, longest + "…");
}

TEST_F(MatrixLimits, DisplayNamesKept) {
  const Settings settings{.homeserver = "http://127.0.0.1"};
  Api api(executor, network.client({}).value(), settings);
  Rooms rooms(executor, api);
  const Json named = {{"displayname", "Alice"}};
  for (int user = 1; user <= 5'000; ++user) rooms.noteName("!room:hs", std::to_string(user), named);
  EXPECT_EQ(rooms.knownName("!room:hs", "1"), "Alice");
  rooms.noteName("!room:hs", "5001", named);
  EXPECT_EQ(rooms.knownName("!room:hs", "1"), std::nullopt);
}

TEST_F(MatrixLimits, WhatAServiceKnowsOfARoom) {
  openAsService();
  executor.run(channel->abilitiesIn(card.room));
  network.always("/state/m.room.encryption", jsonResponse({{"algorithm", "m.megolm.v1.aes-sha2"}}));
  executor.advance(2s - 1ms);
  EXPECT_TRUE(executor.run(channel->abilitiesIn(card.room)).reactions);
  executor.advance(1ms);
  EXPECT_FALSE(executor.run(channel->abilitiesIn(card.room)).reactions);
}

TEST_F(MatrixLimits, RoomsThatShowTyping) {
  for (int room = 0; room < 101; ++room) channel->acknowledge({.room = std::to_string(room)});
  executor.settle();
  EXPECT_EQ(count("/typing/"), 100U);
}

TEST_F(MatrixLimits, WaitingToReact) {
  card.message.buttons = {{.emoji = "✅"}};
  const auto offersAfter = [this](Duration pause) {
    const std::size_t before = count("m.reaction");
    network.once("m.reaction", jsonResponse({{"errcode", "M_LIMIT_EXCEEDED"}, {"retry_after_ms", pause.count()}}, 429));
    post(card);
    executor.advance(5min);
    return count("m.reaction") - before;
  };
  EXPECT_EQ(offersAfter(2min - 1ms), 2U);
  EXPECT_EQ(offersAfter(2min), 1U);
}

TEST_F(MatrixLimits, InvitesWaiting) {
  inviteTo(501);
  EXPECT_EQ(count("/join"), 500U);
}

TEST_F(MatrixLimits, RefusalsOfAJoin) {
  network.always("/join", error(403, "M_FORBIDDEN"));
  inviteTo(1);
  executor.advance(10min);
  EXPECT_EQ(count("/join"), 8U);
  sync(Json::object());
  executor.advance(1min);
  EXPECT_THAT(inbox.stored, testing::Not(testing::Contains(testing::Key(HasSubstr("!0:hs")))));
}

TEST_F(MatrixLimits, TheSearchForALostPost) {
  EXPECT_TRUE(findsCopy(49, 1h));
  EXPECT_EQ(network.calls("/messages").back().argument("limit"), "100");
  EXPECT_EQ(count("/send/"), 0U);
  EXPECT_FALSE(findsCopy(50, 1h));
  EXPECT_FALSE(findsCopy(1, 1h + 1ms));
  EXPECT_EQ(count("/send/"), 2U);
}

TEST_F(MatrixLimits, ThePauseAfterARefusedPassword) {
  network.always("/login", error(403, "M_FORBIDDEN"));
  openWithPassword();
  executor.advance(5min - 1ms);
  post(card);
  EXPECT_EQ(count("/login"), 1U);
  executor.advance(1ms);
  EXPECT_EQ(count("/login"), 2U);
}

TEST_F(MatrixLimits, ALoginOrAPing) {
  openWithPassword();
  expectTimeoutAfter(10s);
  openAsService();
  expectTimeoutAfter(10s);
}

TEST_F(MatrixLimits, ASync) { expectTimeoutAfter(60s); }

TEST_F(MatrixLimits, AJoin) {
  constexpr Duration kFirstPause = 1s;
  inviteTo(1);
  executor.advance(3min);
  const auto joins = network.calls("/join");
  EXPECT_EQ(joins.at(1).at - joins.at(0).at, 2min + kFirstPause);
}

TEST_F(MatrixLimits, ATokensLifeThatResetsThePauseBetweenLogins) {
  network.always("/login", jsonResponse({{"access_token", "token"}}));
  const Settings settings{.homeserver = "http://127.0.0.1", .password = "hunter2"};
  const auto client = network.client({}).value();
  const auto pauseAfter = [&](Duration life) {
    Login login(executor, *client, settings);
    const std::string first = executor.run(login.token()).value();
    executor.advance(life);
    login.discard(first);
    login.discard(executor.run(login.token()).value());
    return executor.run(login.token()).error().retryAfter;
  };
  EXPECT_EQ(pauseAfter(10min - 1ms), 2s);
  EXPECT_EQ(pauseAfter(10min), 1s);
}

TEST_F(MatrixLimits, TheAllowanceOfEvents) {
  card.message.buttons = std::vector(10, Button{.emoji = "✅"});
  post(card);
  executor.advance(5s - 1ms);
  EXPECT_EQ(count("/send/"), 5U);
  executor.advance(1ms);
  EXPECT_EQ(count("/send/"), 6U);

  // One event past the burst may be chance. A second shows that there is no such limit.
  const auto holdsAfter = [this](int events) {
    RateLimitEstimator rateLimit(true);
    for (int each = 0; each < events; ++each) rateLimit.spend(executor.steadyNow());
    rateLimit.granted(executor.steadyNow());
    return rateLimit.timeUntilSpare(executor.steadyNow()) > 0ms;
  };
  EXPECT_TRUE(holdsAfter(10 + 1));
  EXPECT_FALSE(holdsAfter(10 + 2));
}

TEST(MatrixRateLimit, OneThatWasLiftedIsForgotten) {
  const auto holdsAfter = [](Duration time) {
    RateLimitEstimator rateLimit(true);
    rateLimit.exhausted(Instant());
    for (int each = 0; each < 10 + 2; ++each) rateLimit.spend(Instant() + time);
    rateLimit.granted(Instant() + time);
    return rateLimit.timeUntilSpare(Instant() + time) > 0ms;
  };
  EXPECT_TRUE(holdsAfter(9min));
  EXPECT_FALSE(holdsAfter(10min));
}

}  // namespace
}  // namespace turnpike::channels::matrix

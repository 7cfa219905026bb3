#include "tests/channels/matrix/fixture.hpp"

namespace turnpike::channels::matrix {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

net::Response granting(std::string_view token) { return jsonResponse({{"access_token", token}}); }

class MatrixLogin : public MatrixTest {
 protected:
  void openWithPassword() { open(read, "homeserver: http://127.0.0.1\nuser: bot\npassword: hunter2\n"); }
  std::size_t logins() const { return network.calls("/login").size(); }
  const Outgoing answer{.key = "answer", .room = "!room:hs", .message = {{paragraph("done")}}};
};

TEST_F(MatrixLogin, ARefusedTokenIsReplacedOnTheSameDeviceAndTheCallRepeated) {
  network.once("/login", granting("first"));
  network.once("/login", granting("second"));
  openWithPassword();
  executor.advance(10s);
  network.once("/send/", error(401, "M_UNKNOWN_TOKEN"));
  EXPECT_EQ(edit(answer, {"$sent", "1"}).status, Sent::Status::delivered);
  EXPECT_EQ(net::field(network.calls("/send/").back().request.headers, "Authorization"), "Bearer second");
  ASSERT_EQ(logins(), 2U);
  for (const test::Call& login : network.calls("/login")) EXPECT_EQ(login.json()["device_id"], "TURNPIKE");
}

TEST_F(MatrixLogin, AWrongPasswordBlocksSendsAndIsSeldomTried) {
  network.always("/login", error(403, "M_FORBIDDEN"));
  openWithPassword();
  for (int sends = 0; sends < 20; ++sends) {
    EXPECT_EQ(post(answer).status, Sent::Status::blocked);
    executor.advance(20s);
  }
  EXPECT_EQ(logins(), 2U);
  EXPECT_THAT(channel->health().why, testing::AllOf(HasSubstr("password"), testing::Not(HasSubstr("hunter2"))));
}

TEST_F(MatrixLogin, ARateLimitOrALostReplyOnlyDelaysASend) {
  network.once("/login", jsonResponse({{"errcode", "M_LIMIT_EXCEEDED"}, {"retry_after_ms", 200'000}}, 429));
  network.always("/login", test::replyLost());
  openWithPassword();
  executor.advance(199s);
  EXPECT_EQ(post(answer).retryAfter, 1s);
  EXPECT_EQ(logins(), 1U);
  executor.advance(1s);
  EXPECT_EQ(repost(answer).status, Sent::Status::retry);
  EXPECT_EQ(logins(), 2U);
}

TEST_F(MatrixLogin, TokensThatNeverWorkAreAskedForEverMoreSlowly) {
  network.always("/login", granting("useless"));
  network.always("/sync", error(401, "M_UNKNOWN_TOKEN"));
  openWithPassword();
  executor.advance(10min);
  EXPECT_THAT(logins(), testing::AllOf(testing::Gt(5U), testing::Lt(17U)));
}

TEST(MatrixSettings, TakeExactlyOneWayToSignIn) {
  const auto faultsOf = [](const std::string& keys) {
    return configFaults(read, "homeserver: http://127.0.0.1\n" + keys);
  };
  EXPECT_THAT(faultsOf(""), ElementsAre(HasSubstr("access_token")));
  EXPECT_THAT(faultsOf("user: bot"), ElementsAre(HasSubstr("password")));
  EXPECT_THAT(faultsOf("user: bot\npassword: p\naccess_token: t"), ElementsAre(HasSubstr("remove one")));
  EXPECT_THAT(faultsOf("user: '@bot:hs'\nas_token: a"), ElementsAre(HasSubstr("hs_token")));
  EXPECT_THAT(faultsOf("user: '@bot:hs'\nas_token: a\nhs_token: a"), ElementsAre(HasSubstr("the same")));
  for (const std::string user : {"bot", "@bot", "@:hs", "@bot:", "@b*t:hs"}) {
    EXPECT_THAT(faultsOf("as_token: a\nhs_token: h\nuser: '" + user + "'"), ElementsAre(HasSubstr("whole user id")));
  }
}

}  // namespace
}  // namespace turnpike::channels::matrix

#include "channels/matrix/events.hpp"

#include <random>

#include "channels/matrix/html_reader.hpp"
#include "tests/channels/matrix/fixture.hpp"

namespace turnpike::channels::matrix {
namespace {

Inbound inboundOf(std::string_view body, const Json& more = Json::object()) {
  Json content = {{"msgtype", "m.text"}, {"body", body}};
  content.update(more);
  return readInbound(event("m.room.message", content), "!room:hs", {.names = {"@bot:hs", "Turnpike"}});
}

Inbound formatted(std::string_view body, std::string_view html) { return inboundOf(body, {{"formatted_body", html}}); }

Json replyListing(const std::vector<std::string>& users) {
  return {{"m.relates_to", {{"m.in_reply_to", {{"event_id", "$card"}}}}}, {"m.mentions", {{"user_ids", users}}}};
}

TEST(MatrixEvents, OnlyNewTextAndReactionsFromOthersAreRead) {
  EXPECT_TRUE(isFromPerson(said("hi"), "@bot:hs"));
  EXPECT_FALSE(isFromPerson(said("hi"), "@alice:hs"));
  const Json ignored = R"([{"msgtype":"m.notice","body":"a"},{"msgtype":"m.text","body":7},{},null,
    {"msgtype":"m.image","body":"approve"},
    {"msgtype":"m.text","body":"* a","m.relates_to":{"rel_type":"m.replace","event_id":"$a"}}])"_json;
  for (const Json& content : ignored)
    EXPECT_FALSE(isFromPerson(event("m.room.message", content), "@bot:hs")) << content;
}

TEST(MatrixEvents, AReactionNamesItsTarget) {
  const Json reaction =
      event("m.reaction", R"({"m.relates_to":{"rel_type":"m.annotation","event_id":"$card","key":"✅"}})"_json);
  ASSERT_TRUE(isFromPerson(reaction, "@bot:hs"));
  const Inbound inbound = readInbound(reaction, "!room:hs", {});
  EXPECT_TRUE(inbound.as<inbound::Reaction>());
  EXPECT_THAT((std::vector<std::string_view>{inbound.key, inbound.target, inbound.text(), inbound.order}),
              testing::ElementsAre("$event", "$card", "✅", "0000000000001234"));
}

TEST(MatrixEvents, TellsARealReplyFromAThreadsFallback) {
  Json relation = R"({"m.relates_to":{"rel_type":"m.thread","event_id":"$root","is_falling_back":true,
    "m.in_reply_to":{"event_id":"$card"}}})"_json;
  const Inbound inThread = inboundOf("yes", relation);
  EXPECT_THAT((std::vector{inThread.thread, inThread.target, inThread.message}), testing::ElementsAre("$root", "", ""));
  relation["m.relates_to"]["is_falling_back"] = false;
  EXPECT_EQ(inboundOf("yes", relation).target, "$card");
  const Inbound reply = inboundOf("yes", replyListing({}));
  EXPECT_THAT((std::vector{reply.thread, reply.target, reply.message}), testing::ElementsAre("", "$card", "$event"));
}

TEST(MatrixEvents, OurMentionIsRemovedHoweverAClientSpellsIt) {
  const std::string pill = R"(<a href="https://matrix.to/#/%40bot%3Ahs">Gate</a>)";
  const Json listed = {{"m.mentions", {{"user_ids", {"@bot:hs"}}}}};
  const std::vector<Inbound> events{inboundOf("@bot:hs go"),
                                    inboundOf("@bot:hs: go"),
                                    inboundOf("turnpike: go"),
                                    inboundOf("@Turnpike go"),
                                    inboundOf("@bot, go"),
                                    inboundOf("Turnpike go", listed),
                                    inboundOf("go @bot:hs", listed),
                                    formatted("Gate: go", pill + ": go"),
                                    formatted("go, Gate", "go, " + pill),
                                    formatted("[Gate](https://matrix.to/#/%40bot%3Ahs) go", pill + " go"),
                                    formatted("Gate go", "<a href='matrix:u/bot:hs?action=chat'>Gate</a> go")};
  for (const Inbound& inbound : events) {
    EXPECT_EQ(inbound.text(), "go");
    EXPECT_TRUE(messageOf(inbound).mentionsUs && !messageOf(inbound).mentionsOthers) << &inbound - events.data();
  }
}

TEST(MatrixEvents, OurNameStaysWhereItIsNoMention) {
  const std::string pill = R"(<a href="https://matrix.to/#/@bot:hs">gate</a>)";
  EXPECT_EQ(formatted("read /etc/gate/a and the gate docs, gate", "read /etc/gate/a and the gate docs, " + pill).text(),
            "read /etc/gate/a and the gate docs");
  EXPECT_EQ(formatted("gate: open the gate", pill + ": open the gate").text(), "open the gate");
  EXPECT_EQ(inboundOf("Turnpike approved", replyListing({"@bot:hs"})).text(), "Turnpike approved");
  const Inbound quoted = formatted("> gate: go\n\nwho?", "<blockquote>" + pill + ": go</blockquote>who?");
  EXPECT_EQ(quoted.text(), "> gate: go\nwho?");
  EXPECT_FALSE(messageOf(quoted).mentionsUs);
}

TEST(MatrixEvents, ListsKeepTheirNumbersAndSpoilersTheirText) {
  const std::string list = "<ol start=\"3\">\n<li>\n<p>keep</p>\n<ul><li>this</li></ul></li>\n<li>drop</li></ol>";
  EXPECT_EQ(formatted("x", "<blockquote>which?</blockquote>" + list + "Do 4").text(),
            "> which?\n3. keep\n    - this\n4. drop\nDo 4");
  EXPECT_EQ(formatted("at [Spoiler](mxc://hs/a)", "at <span data-mx-spoiler>db1</span>").text(), "at db1");
}

TEST(MatrixEvents, ALookalikeIsNoMention) {
  for (const auto* body : {"Turnpike is slow", "Turnpikes: two", "@bot:hs.example hi", "@bot:other hi", "@bots hi"}) {
    EXPECT_FALSE(messageOf(inboundOf(body)).mentionsUs) << body;
    EXPECT_EQ(inboundOf(body).text(), body);
  }
}

TEST(MatrixEvents, ARepliesAutomaticMentionCountsOnlyForUs) {
  EXPECT_TRUE(messageOf(inboundOf("yes", replyListing({"@bot:hs"}))).mentionsUs);
  EXPECT_FALSE(messageOf(inboundOf("yes", replyListing({"@bob:hs"}))).mentionsOthers);
  EXPECT_TRUE(messageOf(inboundOf("yes", replyListing({"@bob:hs", "@carol:hs"}))).mentionsOthers);
  EXPECT_TRUE(messageOf(inboundOf("yes", {{"m.mentions", {{"user_ids", {"@bob:hs"}}}}})).mentionsOthers);
  EXPECT_TRUE(messageOf(formatted("Bob: yes", R"(<a href="https://matrix.to/#/@bob:hs">Bob</a>: yes)")).mentionsOthers);
}

TEST(MatrixEvents, AReplyLosesItsFallbackButNotATypedQuotation) {
  Json reply = replyListing({});
  EXPECT_EQ(inboundOf("> approve\n\nwhy?", reply).text(), "> approve\n\nwhy?");
  reply["formatted_body"] =
      R"(<mx-reply><blockquote><a href="https://matrix.to/#/@bob:hs">Bob</a><del>x</del></blockquote></mx-reply>no)";
  const Inbound inbound = inboundOf("> <@bob:hs> approve\n> it\n\nno", reply);
  EXPECT_EQ(inbound.text(), "no");
  EXPECT_FALSE(messageOf(inbound).mentionsOthers);
}

TEST(MatrixEvents, StruckAndQuotedTextIsMarkedEvenWhereTheBodyIsPlain) {
  for (const auto* html :
       {"<del>approve</del>", "<S>approve</S>", "<p><strike x=1><s>approve</s></strike></p>", "<del>approve"}) {
    EXPECT_EQ(formatted("approve", html).text(), "~approve~");
  }
  EXPECT_EQ(formatted("approve it no", "<blockquote>\n<p>approve<br>it</p>\n</blockquote>\n<p>no</p>").text(),
            "> approve\n> it\nno");
  EXPECT_EQ(formatted("x", "<del>a</del> <code>b &lt;&amp;lt; &#233;&#x1F44D; &x;</code>").text(),
            "~a~ `b <&lt; é👍 &x;`");
  EXPECT_EQ(formatted("**as typed**", "<b>as typed</b>").text(), "**as typed**");
}

TEST(MatrixEvents, BrokenHtmlNeverLosesTheTextBeforeIt) {
  const std::vector<std::string> pieces{
      "<",  ">",     "</",    "<a href=", "\"",        "</a>",         "&#",
      ";",  "x",     "<del>", "</s>",     "<>",        "<blockquote>", "%",
      "\n", "<pre>", "&",     "9",        "matrix:u/", "<mx-reply>",   "https://matrix.to/#/"};
  std::mt19937 random(1);
  for (int round = 0; round < 2'000; ++round) {
    std::string html = "kept ";
    for (int i = 0; i < 12; ++i) html += pieces[random() % pieces.size()];
    EXPECT_THAT(readHtml(html).text, testing::StartsWith("kept")) << html;
  }
}

}  // namespace
}  // namespace turnpike::channels::matrix

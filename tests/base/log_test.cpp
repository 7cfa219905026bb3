#include "base/log.hpp"

#include <gmock/gmock.h>

#include "base/json.hpp"
#include "base/time.hpp"

namespace turnpike::log {
namespace {

std::string loggedAs(Format format, std::string_view line) {
  setFormat(format);
  testing::internal::CaptureStderr();
  warn("{}", line);
  setFormat(Format::text);
  return testing::internal::GetCapturedStderr();
}

/// All but the time, the level and the message.
Json fieldsLogged(std::string_view line) {
  Json logged = parseJson(loggedAs(Format::json, line)).value();
  EXPECT_TRUE(parseTime(stringAt(logged, "time")));
  EXPECT_EQ(stringAt(logged, "level"), "warning");
  EXPECT_EQ(stringAt(logged, "message"), line);
  for (const char* key : {"time", "level", "message"}) logged.erase(key);
  return logged;
}

TEST(Log, OnlyTheOpeningPairsBecomeFields) {
  EXPECT_EQ(fieldsLogged(R"(session=s1 actor="a=\ cause= then user=x)"),
            (Json{{"session", "s1"}, {"actor", R"("a=\)"}, {"cause", nullptr}}));
  EXPECT_EQ(fieldsLogged("a=1 a=2"), (Json{{"a", "1"}}));
  for (const char* line : {"", "=", "level=error", "plain a=1", "a\"=1", "{} {0}"}) {
    EXPECT_EQ(fieldsLogged(line), Json::object()) << line;
  }
}

TEST(Log, AnyBytesMakeOneLineOfJson) {
  std::string bytes = "a=";
  for (int byte = 255; byte >= 0; --byte) bytes += static_cast<char>(byte);
  const std::string logged = loggedAs(Format::json, bytes);
  EXPECT_TRUE(parseJson(logged));
  EXPECT_EQ(logged.find('\n'), logged.size() - 1);
}

TEST(Log, HidesSecretsInEitherFormat) {
  hideSecrets({"former \"secret", "present-secret"});
  const std::string_view line = "key=former \"secret present-secret";
  EXPECT_THAT(loggedAs(Format::text, line), testing::EndsWith("Z warning key=[secret] [secret]\n"));
  EXPECT_THAT(loggedAs(Format::json, line), testing::EndsWith("[secret] [secret]\",\"key\":\"[secret]\"}\n"));
}

}  // namespace
}  // namespace turnpike::log

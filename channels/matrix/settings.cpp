#include "channels/matrix/settings.hpp"

#include "base/json.hpp"
#include "base/result.hpp"
#include "base/text/strings.hpp"
#include "channels/matrix/matrix.hpp"

namespace turnpike::channels::matrix {
namespace {

struct MatrixKeys : config::Keys {
  Url homeserver{this, "homeserver", required(), "The base URL of the client API. `.well-known` is not looked up."};
  Secret accessToken{this, "access_token", none(),
                     "The bot account's token. Instead you can set `user` and `password`, or `user`, `as_token` and "
                     "`hs_token`."};
  Text user{this, "user", none(), "The bot's user id. With `password`, its local part is enough."};
  Secret password{this, "password", none(), "The bot account's password."};
  Text deviceId{this, "device_id", "TURNPIKE",
                "The bot's device, unless `access_token` has one. A [new "
                "device](matrix-encryption.md#backups-and-lost-stores) gets a suffix."};
  Secret recoveryKey{this, "recovery_key", none(),
                     "The account's recovery key or phrase, to [join an "
                     "identity](matrix-encryption.md#an-account-that-has-an-identity) that it already has."};
  Secret asToken{this, "as_token", none(), "The token with which an application service calls the homeserver."};
  Secret hsToken{this, "hs_token", none(), "The token with which the homeserver calls an application service."};
  Text appserviceId{this, "appservice_id", described("the local part of `user`"),
                    "The `id` in the application service's registration."};
  Path caFile = caFileKey();
};
const MatrixKeys kKeys;

/// Reads a key that the chosen way to sign in needs.
std::string needed(const config::Section& section, const auto& key) {
  section.require(key);
  return section.get(key);
}

void forbidBeside(const config::Section& section, const config::Key& chosen, const config::Keys::Secret& other) {
  if (!section.get(other).empty()) section.fault(other, fmt::format("cannot go with {}; remove one", chosen.name));
}

bool isUserId(const std::string& user) {
  const auto colon = user.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-/=+", 1);
  return user.starts_with('@') && colon > 1 && colon < user.size() - 1 && user[colon] == ':';
}

void readService(const config::Section& section, Settings& settings) {
  forbidBeside(section, kKeys.asToken, kKeys.accessToken);
  forbidBeside(section, kKeys.asToken, kKeys.password);
  settings.token = needed(section, kKeys.asToken);
  settings.homeserverToken = needed(section, kKeys.hsToken);
  settings.user = needed(section, kKeys.user);
  settings.serviceId = section.has(kKeys.appserviceId) ? section.get(kKeys.appserviceId) : localpartOf(settings.user);
  if (!isUserId(settings.user))
    section.fault(kKeys.user, "is not a whole user id; write one like \"@bot:example.org\"");
  if (settings.token == settings.homeserverToken) section.fault(kKeys.hsToken, "is the same as as_token; make another");
}

config::Starter starterFor(const config::Answers& answers) {
  config::Starter starter{.keys = config::optionalKey("homeserver", answers.at("homeserver")),
                          .greeting = "Start a direct chat with the bot, or invite it to a room and mention it."};
  if (const std::string& user = answers.at("bot-user"); user.empty()) {
    starter.keys += "access_token: ${MATRIX_TOKEN}\n";
    starter.steps.emplace_back(
        "Register an account for the bot, and get an access token that no other client uses:\nexport MATRIX_TOKEN=…");
  } else {
    starter.keys += config::optionalKey("user", user) + "password: ${MATRIX_PASSWORD}\n";
    starter.steps.emplace_back("Register the bot's account, and give its password:\nexport MATRIX_PASSWORD=…");
  }
  return starter;
}

constexpr std::string_view kRegistrationFile = R"(# Holds secrets. For Synapse, list it under app_service_config_files.
id: {}
url: {}
as_token: {}
hs_token: {}
sender_localpart: {}
rate_limited: false
receive_ephemeral: true
org.matrix.msc3202: true
namespaces:
  users:
    - exclusive: true
      regex: {}
  aliases: []
  rooms: []
)";

/// JSON's strings are also YAML's.
std::string yamlString(const std::string& text) { return toText(Json(text)); }

std::string exactPattern(const std::string& text) {
  return "^" + replaceAll(replaceAll(replaceAll(text, ".", "\\."), "[", "\\["), "]", "\\]") + "$";
}

}  // namespace

const config::Keys& keys() { return kKeys; }

bool takesWebhooks(const config::Section& section) { return section.has(kKeys.hsToken); }

Settings readSettings(const config::Section& section) {
  Settings settings{.homeserver = section.get(kKeys.homeserver),
                    .caFile = section.get(kKeys.caFile),
                    .device = section.get(kKeys.deviceId),
                    .recoveryKey = section.get(kKeys.recoveryKey)};
  if (section.has(kKeys.asToken) || section.has(kKeys.hsToken)) {
    readService(section, settings);
  } else if (section.has(kKeys.password) || (section.has(kKeys.user) && !section.has(kKeys.accessToken))) {
    forbidBeside(section, kKeys.password, kKeys.accessToken);
    settings.user = needed(section, kKeys.user);
    settings.password = needed(section, kKeys.password);
  } else {
    settings.token = needed(section, kKeys.accessToken);
    if (!section.get(kKeys.user).empty()) section.fault(kKeys.user, "is not needed with access_token; remove it");
  }
  return settings;
}

std::string localpartOf(const std::string& user) { return user.empty() ? user : user.substr(1, user.find(':') - 1); }

config::PlatformGuide guide() {
  return {.channel = "home",
          .people = "Matrix user ids, like @alice:example.org",
          .questions = {{.flag = "homeserver",
                         .text = "The Matrix homeserver's URL",
                         .asked = true,
                         .required = true,
                         .isUrl = true},
                        {.flag = "bot-user",
                         .text = "The bot's Matrix user id, to sign in with a password in place of a token",
                         .asked = true}},
          .start = starterFor};
}

std::string registration(const config::Section& section, const std::string& url) {
  if (!section.has("as_token")) {
    section.fault("as_token", "is missing, and only an application service is registered; add it, hs_token and user");
    return "";
  }
  const Settings settings = readSettings(section);
  return fmt::format(kRegistrationFile, yamlString(settings.serviceId), yamlString(url), yamlString(settings.token),
                     yamlString(settings.homeserverToken), yamlString(localpartOf(settings.user)),
                     yamlString(exactPattern(settings.user)));
}

}  // namespace turnpike::channels::matrix

#include "channels/webhook/webhook.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/async/scope.hpp"
#include "base/async/waiting.hpp"
#include "base/crypto.hpp"
#include "base/log.hpp"
#include "base/text/base64.hpp"
#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "channels/common/api_calls.hpp"
#include "channels/common/health.hpp"
#include "channels/common/message_json.hpp"
#include "channels/common/webhooks.hpp"
#include "channels/webhook/events.hpp"
#include "channels/webhook/signer.hpp"

namespace turnpike::channels::webhook {
namespace {

constexpr Duration kPingInterval = 1min;
constexpr std::size_t kMaxTypingAtOnce = 32;
constexpr std::size_t kMaxResponseBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxReasonBytes = 200;

Sent::Status statusOf(int http) {
  if (http == 408 || http == 429) return Sent::Status::retry;
  if (http == 401 || http == 403 || http / 100 == 3) return Sent::Status::blocked;
  return http / 100 == 4 ? Sent::Status::refused : Sent::Status::unknown;
}

std::string_view adviceFor(int http) {
  if (http == 401 || http == 403) return "; check that it has the same secret, and that the two clocks agree";
  if (http / 100 == 3) return "; redirects are not followed, so set url to the final address";
  return http == 404 || http == 405 ? "; check url" : "";
}

CallFailure failureOf(std::string_view type, const net::Response& response) {
  const std::string said = stringAt(parseJson(response.body).value_or(Json()), "error");
  const std::string reason = said.empty() ? "" : " (" + visibleLine(shorten(said, kMaxReasonBytes)) + ")";
  return {.status = statusOf(response.status),
          .why = fmt::format("the adapter answered the {} with HTTP {}{}{}", type, response.status, reason,
                             adviceFor(response.status)),
          .retryAfter = retryAfterOf(response),
          .rateLimited = response.status == 429};
}

/// The `data` of a post or an edit of the message called `id`. What does not apply is left out.
Json contentOf(const Outgoing& outgoing, const std::string& id, const Abilities& abilities) {
  const Message& message = outgoing.message;
  Json data{{"id", id}, {"revision", outgoing.revision}, {"room", outgoing.room}, {"text", plainText(message)}};
  if (!outgoing.thread.empty()) data["thread"] = outgoing.thread;
  if (!outgoing.whisperTo.empty()) data["whisper_to"] = outgoing.whisperTo;
  if (outgoing.draft) data["draft"] = true;
  if (const auto people = notifiedBy(message); !people.empty() && !outgoing.draft) data["notify"] = people;
  if (const auto& file = message.file) {
    data["file"] = {{"name", file->name}, {"type", file->type}, {"content", toBase64(file->bytes)}};
  }
  if (outgoing.plain) return data;

  if (!message.blocks.empty()) data["blocks"] = blocksJson(message);
  if (!message.buttons.empty() && (abilities.buttons || abilities.reactions)) data["buttons"] = buttonsJson(message);
  return data;
}

struct Settings {
  std::string url;
  std::string caFile;
  Abilities abilities;
  bool typing = false;
};

/// With the defaults, an adapter needs only to show text.
struct WebhookKeys : config::Keys {
  Url url{this, "url", required(), "Where Turnpike posts events. A final `/` is dropped, and no redirect is followed."};
  Secret secret{this, "secret", required(),
                "The signing key: `whsec_`, then 24 to 64 bytes in base64. Whoever has it can speak as any user."};
  Path caFile = caFileKey();
  Flag threads{this, "threads", false,
               "If `true`, a mention starts a thread with a session of its own. Otherwise each room is one session."};
  Flag buttons{this, "buttons", false, "Whether the adapter can show a card's buttons."};
  Flag reactions{this, "reactions", false, "Whether the adapter can offer reactions on a card."};
  Flag whispers{this, "whispers", false, "Whether the adapter can show a message to one person only."};
  Flag files{this, "files", false, "Whether the adapter can post files. It may send files to Turnpike either way."};
  Flag direct{this, "direct", false, "Whether the adapter can open a direct chat with a user, for direct cards."};
  Flag typing{this, "typing", false, "Whether the adapter can show that the bot is typing."};
  Period streamEvery{this, "stream_every", "never", "The least time between two drafts of a reply in progress."};
  Integer maxLength{this,
                    "max_length",
                    4'000,
                    "A longer message is split. Leave room for the adapter's escapes.",
                    {.range = {500, 1'000'000}}};
  Choice lengthUnit{this, "length_unit", "bytes", "What `max_length` counts.", {.choices = {"bytes", "utf16"}}};
};
const WebhookKeys kKeys;

Abilities abilitiesIn(const config::Section& section) {
  const bool utf16 = section.get(kKeys.lengthUnit) == "utf16";
  return {.buttons = section.get(kKeys.buttons),
          .reactions = section.get(kKeys.reactions),
          .threads = section.get(kKeys.threads),
          .whispers = section.get(kKeys.whispers),
          .files = section.get(kKeys.files),
          .direct = section.get(kKeys.direct),
          .draftInterval = section.get(kKeys.streamEvery).value_or(0ms),
          .maxLength = static_cast<std::size_t>(section.get(kKeys.maxLength)),
          .unit = utf16 ? Abilities::Unit::utf16 : Abilities::Unit::bytes,
          .spanCost = 16,
          .maxBlocks = 100};
}

net::Response errorResponse(int status, std::string_view why) {
  net::Response response = jsonResponse({{"error", why}}, status);
  if (status == 405) response.headers.emplace_back("Allow", "POST");
  return response;
}

/// For an event that is never sent twice.
std::string freshId(std::string_view type) { return fmt::format("{}_{}", type, secureRandomHex(12)); }

class WebhookChannel final : public Channel {
 public:
  WebhookChannel(Executor& executor, std::unique_ptr<net::HttpClient> client, Settings settings, Signer signer)
      : executor_(executor), settings_(std::move(settings)), signer_(std::move(signer)), client_(std::move(client)) {
    health_.expectWebhook("have the adapter send a ping, and if this stays, check the URL that it sends to");
  }

  const Abilities& abilities() const override { return settings_.abilities; }
  Health health() const override { return health_.health(); }

  Task<std::vector<Finding>> diagnose() override {
    const auto answer = co_await ping();
    std::vector<Finding> found;
    found.push_back(answer ? Finding{Finding::Level::ok, "the adapter accepts our signature"}
                           : findingOf(answer.error(), "start the adapter, or correct url"));
    co_return found;
  }

  void start(Inbox& inbox) override {
    inbox_ = &inbox;
    scope_.spawn(keepPinging());
  }

  Task<net::Response> webhook(net::Request request) override {
    if (request.method != "POST") co_return errorResponse(405, "events are POST requests");
    const auto delivery = signer_.verify(request, executor_.now());
    if (!delivery) {
      health_.webhookRejected(delivery.error().message);
      co_return errorResponse(401, delivery.error().message);
    }
    health_.webhookVerified();
    auto events = readEvent(request.body, *delivery, executor_.now());
    if (!events) co_return errorResponse(400, events.error().message);
    if (inbox_ == nullptr) co_return errorResponse(503, "still starting; try again");
    const auto stored = co_await inbox_->accept(*std::move(events));
    if (stored) co_return net::Response();
    log::warn("could not store an adapter's event: {}", stored.error().message);
    co_return errorResponse(503, "the event could not be stored; try again");
  }

  Task<Sent> post(Outgoing outgoing) override {
    Json data = contentOf(outgoing, outgoing.key, abilities());
    const auto answer = co_await send("post", outgoing.key, std::move(data), kCallTimeout);
    if (!answer) co_return health_.note(answer.error().sent());
    co_return health_.note(Sent{.receipt = readReceipt(*answer, outgoing.key, executor_.now())});
  }

  Task<Sent> repost(Outgoing outgoing) override { return post(std::move(outgoing)); }

  Task<Sent> edit(Outgoing outgoing, Receipt receipt) override {
    std::string id = fmt::format("{}_r{}", outgoing.key, outgoing.revision);
    Json data = contentOf(outgoing, receipt.message, abilities());
    const auto answer = co_await send("edit", std::move(id), std::move(data), kCallTimeout);
    if (!answer) co_return health_.note(repeatable(answer.error().sent()));
    co_return health_.note(Sent());
  }

  Task<LookupResult<std::string>> directRoom(std::string user) override {
    if (!abilities().direct) co_return refusedLookup("the channel's adapter opens no direct chats; see its key direct");
    Json data{{"user", std::move(user)}};
    const auto answer = co_await send("direct", freshId("direct"), std::move(data), kCallTimeout);
    if (!answer) co_return tl::unexpected(answer.error().sent());
    const Result<std::string> room = readRoom(*answer);
    if (!room) co_return refusedLookup("in the adapter's answer, " + room.error().message);
    co_return *room;
  }

  void acknowledge(const Inbound& message) override {
    if (!settings_.typing) return;
    Json data{{"room", message.room}, {"message", message.message}};
    if (!message.thread.empty()) data["thread"] = message.thread;
    typing_.start(send("typing", freshId("typing"), std::move(data), kConnectTimeout));
  }

  Task<Result<std::string>> download(Attachment attachment) override {
    auto bytes = fromBase64(attachment.reference);
    if (!bytes) co_return fail("its content is not base64");
    co_return *std::move(bytes);
  }

 private:
  /// Sends the adapter one signed event, and gives the body of a 2xx. The adapter acts once on each `id`.
  Task<CallResult<std::string>> send(std::string type, std::string id, Json data, Duration timeout) {
    const Json event{{"type", type}, {"timestamp", formatTime(executor_.now())}, {"data", std::move(data)}};
    net::Request request{.method = "POST", .url = settings_.url, .body = toText(event)};
    request.headers.emplace_back("Content-Type", "application/json");
    signer_.sign(request, id, executor_.now());

    const auto response = co_await client_->send(std::move(request), timeout);
    if (!response) co_return tl::unexpected(noResponse("the adapter", response.error()));
    if (response->status / 100 != 2) co_return tl::unexpected(failureOf(type, *response));
    co_return response->body;
  }

  /// An answer shows that the adapter is up and has our secret.
  Task<CallResult<std::string>> ping() { return send("ping", freshId("ping"), Json::object(), kConnectTimeout); }

  Task<> keepPinging() {
    while (true) {
      const auto answer = co_await ping();
      if (answer) health_.connected();
      const Duration pause = answer ? kPingInterval : health_.failed(answer.error());
      co_await sleep(executor_, pause);
    }
  }

  Executor& executor_;
  Settings settings_;
  Signer signer_;
  std::unique_ptr<net::HttpClient> client_;
  HealthTracker health_;
  Inbox* inbox_ = nullptr;
  BackgroundCalls typing_{kMaxTypingAtOnce};
  Scope scope_;
};

config::Starter starterFor(const config::Answers& answers) {
  return {.keys = config::optionalKey("url", answers.at("adapter-url")) + "secret: ${WEBHOOK_SECRET}\n",
          .steps = {"Make a secret:\nexport WEBHOOK_SECRET=whsec_$(openssl rand -base64 32)",
                    "Start your adapter with that secret. It sends its events to /webhooks/chat on webhooks.listen."},
          .greeting = "Write to the bot through your adapter.",
          .takesWebhooks = true};
}

}  // namespace

const config::Keys& keys() { return kKeys; }

ChannelFactory read(const config::Section& section) {
  const Settings settings{.url = section.get(kKeys.url),
                          .caFile = section.get(kKeys.caFile),
                          .abilities = abilitiesIn(section),
                          .typing = section.get(kKeys.typing)};
  const Result<Signer> signer = Signer::fromSecret(section.get(kKeys.secret));
  if (!signer) section.fault(kKeys.secret, signer.error().message);
  return [settings, signer](Executor& executor, net::Network& network) -> Result<std::unique_ptr<Channel>> {
    if (!signer) return fail("secret {}", signer.error().message);
    auto client = network.client({.caFile = settings.caFile, .maxResponseBytes = kMaxResponseBytes});
    if (!client) return fail(client.error());
    return std::make_unique<WebhookChannel>(executor, *std::move(client), settings, *signer);
  };
}

config::PlatformGuide guide() {
  return {.channel = "chat",
          .people = "the user ids that your adapter sends",
          .questions = {{.flag = "adapter-url",
                         .text = "Where your webhook adapter listens",
                         .asked = true,
                         .required = true,
                         .isUrl = true}},
          .start = starterFor};
}

}  // namespace turnpike::channels::webhook

#include "base/crypto.hpp"
#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "channels/common/webhooks.hpp"
#include "channels/slack/events.hpp"
#include "channels/slack/receiver.hpp"
#include "net/http/url.hpp"

namespace turnpike::channels::slack {
namespace {

net::Response answerChallenge(const Json& payload) {
  const std::string challenge = stringAt(payload, "challenge");
  if (challenge.empty()) return textResponse(400, "a url_verification needs a challenge");
  return jsonResponse({{"challenge", challenge}});
}

/// Events come as JSON, interactions as JSON inside a form, and slash commands as a form.
Result<Json> payloadOf(const net::Request& request) {
  const std::string type = lowercase(net::field(request.headers, "Content-Type").value_or(""));
  if (!type.starts_with("application/x-www-form-urlencoded")) return parseJson(request.body);
  const auto form = net::decodeForm(request.body);
  if (!form) return fail(form.error());
  if (net::field(*form, "ssl_check")) return Json{{"type", "ssl_check"}};
  if (net::field(*form, "command")) {
    Json command;
    for (const auto& [name, value] : *form) command[name] = value;
    command["type"] = kCommandType;
    return command;
  }
  const auto payload = net::field(*form, "payload");
  if (!payload) return fail("the form has no payload");
  return parseJson(*payload);
}

}  // namespace

Result<> verifySignature(const net::Request& request, std::string_view secret, Time now) {
  const std::string stamp = net::field(request.headers, "X-Slack-Request-Timestamp").value_or("");
  const std::string expected = "v0=" + hmacSha256Hex(secret, "v0:" + stamp + ":" + request.body);
  if (!sameSecret(net::field(request.headers, "X-Slack-Signature").value_or(""), expected)) {
    return fail("the signature does not match; check signing_secret");
  }
  if (!isFresh(stamp, now)) {
    return fail("the timestamp is over {} from this machine's clock", formatDuration(kSignatureWindow));
  }
  return {};
}

Task<net::Response> serveWebhook(net::Request request, std::string secret, Time now, Receiver& receiver,
                                 HealthTracker& health) {
  if (request.method != "POST") co_return textResponse(405, "Slack's webhooks are POST requests");
  if (const auto verified = verifySignature(request, secret, now); !verified) {
    log::debug("refused a Slack webhook: {}", verified.error().message);
    health.webhookRejected(verified.error().message);
    co_return textResponse(401, verified.error().message);
  }
  health.webhookVerified();

  auto payload = payloadOf(request);
  if (!payload) co_return textResponse(400, payload.error().message);
  const std::string type = stringAt(*payload, "type");
  if (type.empty()) co_return textResponse(400, "the payload must be a JSON object with a type");
  if (type == "url_verification") co_return answerChallenge(*payload);

  const Ack received = co_await receiver.receive(*std::move(payload));
  if (!received) co_return textResponse(received.error().malformed ? 400 : 503, received.error().why);
  if (received->is_null()) co_return net::Response();
  co_return jsonResponse(*received);
}

}  // namespace turnpike::channels::slack

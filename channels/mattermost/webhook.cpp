#include "channels/mattermost/webhook.hpp"

#include "channels/common/webhooks.hpp"

namespace turnpike::channels::mattermost {
namespace {

constexpr Duration kDialogLife = 1h;
constexpr std::size_t kMaxUsedKeys = 10'000;  // Past this, only the inbox stops a replay.

/// Why `trigger` is not that of the click in `payload`, on the button that has `claims`. Empty if it is.
std::string_view whyMismatched(const Trigger& trigger, const Json& payload, const Json& claims, Time now) {
  const std::string room = stringAt(claims, "room");
  if (trigger.user != stringAt(payload, "user_id")) return "its trigger_id is another user's";
  if (room != stringAt(payload, "channel_id") || (!trigger.room.empty() && trigger.room != room)) {
    return "its button is in another channel";
  }
  const bool fresh = std::chrono::abs(now - trigger.at) <= kSignatureWindow;
  return fresh ? "" : "its trigger_id is too old or too new; check the clocks";
}

Inbound clickIn(const Json& claims) {
  return {.room = stringAt(claims, "room"),
          .thread = stringAt(claims, "thread"),
          .content = inbound::Click{stringAt(claims, "action"), stringAt(claims, "value")}};
}

net::Response dialogError(std::string_view words) { return jsonResponse({{"error", words}}); }

}  // namespace

Task<net::Response> Webhook::serve(net::Request request) {
  if (request.method != "POST") co_return textResponse(405, "Use POST.");
  Json payload = parseJson(request.body).value_or(Json());
  if (stringAt(payload, "type") == "dialog_submission") co_return co_await serveSubmission(std::move(payload));
  co_return co_await serveClick(std::move(payload));
}

Task<net::Response> Webhook::serveClick(Json payload) {
  const auto claims = callback_.verify(Callback::Purpose::button, stringAt(member(payload, "context"), "token"));
  if (!claims) co_return refuse("its button was not signed with this webhook_secret");
  const auto trigger = Trigger::parse(stringAt(payload, "trigger_id"));
  if (!trigger) co_return refuse("it has no trigger_id that can be read");
  if (const auto why = whyMismatched(*trigger, payload, *claims, executor_.now()); !why.empty()) co_return refuse(why);
  if (!isId(stringAt(payload, "post_id"))) co_return textResponse(400, "A click needs a post_id.");

  Inbound click = clickIn(*claims);
  const auto genuine = co_await verifier_.verify(*trigger);
  if (genuine && !*genuine) co_return refuse("its trigger_id was not signed by the server");
  const auto direct = co_await directory_.isDirect(click.room);
  if (!genuine || !direct) {
    log::warn("could not check a click: {}", genuine ? direct.error().why : genuine.error().message);
    co_return textResponse(503, "The click could not be checked. Try again.");
  }
  click.key = "click:" + trigger->id;
  if (!useOnce(click.key, trigger->at + kSignatureWindow)) co_return refuse("its trigger_id has been used");
  health_.webhookVerified();

  click.user = trigger->user;
  click.direct = *direct;
  click.target = stringAt(payload, "post_id");
  click.order = orderOf(millisOf(trigger->at));
  click.sentAt = trigger->at;
  if (flagAt(*claims, "dialog")) {
    const bool opened = co_await openDialog(click, stringAt(payload, "trigger_id"));
    if (opened) co_return jsonResponse(Json::object());
  }
  const auto refusal = co_await replies_.accept(inbox_, std::move(click));
  if (!refusal) {
    log::warn("could not store a Mattermost click: {}", refusal.error().message);
    co_return textResponse(503, "The click could not be stored. Try again.");
  }
  co_return jsonResponse(refusal->empty() ? Json::object() : Json{{"ephemeral_text", *refusal}});
}

Task<bool> Webhook::openDialog(Inbound click, std::string trigger) {
  const auto dialog = co_await inbox_.dialogFor(click);
  if (!dialog) co_return false;
  const Json claims = {{"key", "dialog:" + click.key}, {"user", click.user},
                       {"room", click.room},           {"thread", click.thread},
                       {"direct", click.direct},       {"target", click.target},
                       {"order", click.order},         {"action", dialog->action},
                       {"value", dialog->value},       {"expiry", millisOf(executor_.now() + kDialogLife)}};
  const auto shown = dialogJson(*dialog, callback_.sign(Callback::Purpose::dialog, claims));
  if (!shown) {
    log::warn("could not show a form in Mattermost: {}", shown.error().message);
    co_return false;
  }
  const Json body = {{"trigger_id", std::move(trigger)}, {"url", callback_.url}, {"dialog", *shown}};
  const auto opened = co_await api_.post("/actions/dialogs/open", body, kConnectTimeout);
  if (!opened) log::warn("could not show a form in Mattermost: {}", opened.error().why);
  co_return opened.has_value();
}

Task<net::Response> Webhook::serveSubmission(Json payload) {
  const auto claims = callback_.verify(Callback::Purpose::dialog, stringAt(payload, "state"));
  if (!claims) co_return refuse("its dialog was not signed with this webhook_secret");
  if (stringAt(*claims, "user") != stringAt(payload, "user_id")) co_return refuse("its dialog is another user's");
  if (flagAt(payload, "cancelled")) co_return jsonResponse(Json::object());
  const Time expiry(Duration(millisAt(*claims, "expiry")));
  if (executor_.now() > expiry) co_return dialogError("This form has been open too long. Close it, and open it again.");

  Inbound submission = clickIn(*claims);
  submission.key = stringAt(*claims, "key");
  submission.user = stringAt(*claims, "user");
  submission.direct = flagAt(*claims, "direct");
  submission.target = stringAt(*claims, "target");
  submission.order = stringAt(*claims, "order");
  std::get<inbound::Click>(submission.content).inputs = inputsIn(member(payload, "submission"));
  const InputTexts faults = co_await inbox_.faultsIn(submission);
  if (!faults.empty()) co_return jsonResponse(faultsJson(faults));

  if (!useOnce(submission.key, expiry)) co_return refuse("its dialog has been submitted");
  const auto stored = co_await inbox_.accept(std::vector<Inbound>(1, submission));
  if (stored) co_return jsonResponse(Json::object());
  used_.erase(submission.key);
  log::warn("could not store a Mattermost form: {}", stored.error().message);
  co_return dialogError("Your answer could not be stored. Try again.");
}

net::Response Webhook::refuse(std::string_view why) {
  health_.webhookRejected(why);
  return textResponse(401, fmt::format("The request is refused: {}.", why));
}

bool Webhook::useOnce(const std::string& key, Time expiry) {
  if (used_.contains(key)) return false;
  if (used_.size() >= kMaxUsedKeys)
    std::erase_if(used_, [&](const auto& each) { return each.second < executor_.now(); });
  if (used_.size() < kMaxUsedKeys) used_.emplace(key, expiry);
  return true;
}

}  // namespace turnpike::channels::mattermost

#include "channels/teams/receiver.hpp"

#include <utility>

#include "channels/common/webhooks.hpp"
#include "channels/teams/activities.hpp"
#include "channels/teams/cards.hpp"

namespace turnpike::channels::teams {
namespace {

/// A card in this answer would change only the clicker's view, so the outbox edits the message instead.
net::Response clickReceived() {
  return jsonResponse(
      {{"statusCode", 200}, {"type", "application/vnd.microsoft.activity.message"}, {"value", "Sent."}});
}

std::string postOf(const Json& activity) { return stringAt(clickData(activity), "post"); }

}  // namespace

net::Response notStoredResponse(const Error& error) {
  log::warn("could not store a Teams activity: {}", error.message);
  return textResponse(503, "the activity could not be stored; try again");
}

Task<net::Response> Receiver::receive(Json activity) {
  roster_.note(member(activity, "from"));
  if (stringAt(activity, "type") == "invoke") co_return co_await invoke(activity);
  std::vector<Inbound> events = readActivity(activity, settings_, executor_.now());
  if (!events.empty()) co_return co_await accept(std::move(events));
  if (const auto ignored = ignoredIn(activity)) inbox_.ignored(*ignored);
  co_return net::Response();
}

Task<net::Response> Receiver::invoke(const Json& activity) {
  const std::string name = stringAt(activity, "name");
  if (name == "fileConsent/invoke") {
    const auto act = actOf(activity);
    if (!act || !act->direct) co_return textResponse(400, "a file is accepted by a person in their personal chat");
    offers_.onAnswer(act->room, member(activity, "value"));
    co_return net::Response();
  }
  if (name != "adaptiveCard/action" && name != "task/fetch" && name != "task/submit") {
    co_return textResponse(501, "this bot does not take that kind of invoke");
  }
  auto click = readClick(activity);
  if (!click) co_return textResponse(400, "a click needs a person with an Entra account, and one of our buttons");
  if (name == "adaptiveCard/action") {
    const net::Response accepted = co_await acceptClick(activity, *std::move(click));
    co_return accepted.status == 200 ? clickReceived() : accepted;
  }
  if (name == "task/submit") co_return co_await submitDialog(activity, *std::move(click));

  const auto dialog = co_await inbox_.dialogFor(*click);
  if (dialog) co_return jsonResponse(dialogResponse(*dialog, *click, postOf(activity)));
  co_return co_await acceptClick(activity, *std::move(click));
}

/// Teams cannot mark an input as wrong, so the dialog is shown again with its faults.
Task<net::Response> Receiver::submitDialog(const Json& activity, Inbound submission) {
  const InputTexts faults = co_await inbox_.faultsIn(submission);
  if (!faults.empty()) {
    Inbound opener = submission;
    opener.content = openerIn(clickData(activity));
    const auto dialog = co_await inbox_.dialogFor(opener);
    const InputTexts& entered = std::get<inbound::Click>(submission.content).inputs;
    if (dialog) co_return jsonResponse(dialogResponse(*dialog, opener, postOf(activity), entered, faults));
  }
  co_return co_await acceptClick(activity, std::move(submission));
}

Task<net::Response> Receiver::acceptClick(const Json& activity, Inbound click) {
  std::vector<Inbound> events{click};
  net::Response response = co_await accept(std::move(events));
  if (response.status == 200) duplicates_.onClick(click, postOf(activity));
  co_return response;
}

Task<net::Response> Receiver::accept(std::vector<Inbound> events) {
  const auto stored = co_await inbox_.accept(std::move(events));
  if (!stored) co_return notStoredResponse(stored.error());
  co_return net::Response();
}

}  // namespace turnpike::channels::teams

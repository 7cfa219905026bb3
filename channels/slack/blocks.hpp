#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "channels/channel.hpp"
#include "channels/inbound.hpp"

/// Block Kit: messages, buttons and modal views, and what a click or a submission brings back.
namespace turnpike::channels::slack {

/// A message of this size also fits the 4,000 characters of a plain edit, unless it is dense with escapes.
/// About one post a second in a channel. The other methods are limited by workspace: 50 or 100 calls a minute.
constexpr RateLimits kRateLimits{.post = {"chat.postMessage", true, 1s},
                                 .edit = {"chat.update", false, 1200ms},
                                 .whisper = {"chat.postEphemeral", false, 600ms},
                                 .upload = {"files", false, 600ms}};

constexpr Abilities kAbilities{.buttons = true,
                               .reactions = true,
                               .threads = true,
                               .whispers = true,
                               .dialogs = true,
                               .files = true,
                               .direct = true,
                               .streams = true,
                               .draftInterval = 2s,  // chat.update allows 50 a minute, and cards need some.
                               .maxLength = 3'800,
                               .unit = Abilities::Unit::bytes,
                               .spanCost = 16,
                               .maxBlocks = 40,
                               .rateLimits = kRateLimits};

struct Content {
  std::string text;  // Escaped. Beside blocks, it is only the notification.
  Json blocks = Json::array();
};

struct RenderOptions {
  bool tables = false;
  std::function<std::string(const std::string& id)> nameOf;  // For the notification. It, or its result, may be empty.
};

/// Block Kit in which Slack parses none of the message's text.
Content render(const Message& message, const RenderOptions& options = {});

/// Text alone where it fits, and otherwise the simplest block that holds it.
Content renderPlain(const Message& message);

/// Of a button's or an option's label. Slack names no unit, so such limits are counted in UTF-16.
constexpr std::size_t kMaxLabelCharacters = 75;

/// A text object that Slack does not parse. It is never blank, and is cut to fit `limit`.
Json textObject(std::string_view text, std::size_t limit);

/// The action, value and `opensDialog` of the button that an entry of a payload's `actions` stands for.
std::optional<Button> buttonIn(const Json& action);

/// Fails where Slack could not hold all its inputs and options. The view remembers where `click` was.
Result<Json> modalFor(const Dialog& dialog, const Inbound& click);

/// The click that a submitted `view` stands for, without its user.
Result<Inbound> submissionIn(const Json& view);

/// The reply that keeps `view` open and shows `faults` in it.
Json errorsResponse(const Json& view, const InputTexts& faults);

}  // namespace turnpike::channels::slack

#include "channels/discord/components.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text/strings.hpp"
#include "channels/common/markup.hpp"
#include "channels/discord/api.hpp"
#include "channels/discord/markdown.hpp"
#include "channels/discord/snowflake.hpp"

namespace turnpike::channels::discord {
namespace {

enum ComponentType { actionRow = 1, button = 2, stringSelect = 3, textInput = 4, textDisplay = 10, labelled = 18 };

constexpr std::size_t kMaxContent = 2'000;
constexpr std::size_t kMaxTextDisplay = 4'000;
constexpr std::size_t kMaxMentions = 100;  // Of users, and of roles. Further ones are shown, but not notified.
constexpr std::size_t kMaxCustomId = 100;
constexpr std::size_t kMaxButtonLabel = 80;
constexpr std::size_t kButtonsInRow = 5;
constexpr std::size_t kMaxRows = 5;

constexpr std::size_t kMaxModalParts = 5;  // A larger form is not opened, and is answered by typing.
constexpr std::size_t kMaxModalOptions = 25;
constexpr std::size_t kMaxModalLabel = 45;  // Also of its title.
constexpr std::size_t kMaxModalHint = 100;  // Also of an option.
constexpr std::size_t kMaxModalInput = 4'000;

constexpr char kOpensDialog = '?';  // Before the action in a custom id.

/// Discord refuses an empty label.
std::string labelOf(std::string_view text, std::size_t most) {
  return trim(text).empty() ? "…" : clip(trim(text), most);
}

std::string customIdOf(const Button& button) {
  return (button.opensDialog ? std::string(1, kOpensDialog) : "") + button.action + " " + button.value;
}

int styleOf(const Button& button) {
  constexpr int kGrey = 2;
  constexpr int kGreen = 3;
  constexpr int kRed = 4;
  return button.style == Button::Style::primary ? kGreen : button.style == Button::Style::danger ? kRed : kGrey;
}

CallResult<> rowsOf(const std::vector<Button>& buttons) {
  if (buttons.size() > kMaxRows * kButtonsInRow) {
    return refusedCall(fmt::format("Discord shows at most {} buttons", kMaxRows * kButtonsInRow));
  }
  Json rows = Json::array();
  for (std::size_t at = 0; at < buttons.size(); ++at) {
    const std::string id = customIdOf(buttons[at]);
    if (id.size() > kMaxCustomId) {
      return refusedCall(fmt::format("a button needs more than Discord's {} characters of data", kMaxCustomId));
    }
    if (at % kButtonsInRow == 0) rows.push_back({{"type", actionRow}, {"components", Json::array()}});
    rows.back()["components"].push_back({{"type", button},
                                         {"style", styleOf(buttons[at])},
                                         {"label", labelOf(buttons[at].label, kMaxButtonLabel)},
                                         {"custom_id", id}});
  }
  return rows;
}

Json allowedMentions(const Message& message) {
  Json users = Json::array();
  Json roles = Json::array();
  for (const std::string& name : notifiedBy(message)) {
    if (isId(name) && users.size() < kMaxMentions) users.push_back(name);
    if (!roleIn(name).empty() && roles.size() < kMaxMentions) roles.push_back(roleIn(name));
  }
  return {{"parse", Json::array()}, {"users", std::move(users)}, {"roles", std::move(roles)}};
}

Json controlOf(const Input& input) {
  constexpr int kSeveralLines = 2;
  Json control{{"custom_id", input.name}, {"required", input.required}};
  if (input.type == Input::Type::text) {
    control.update({{"type", textInput}, {"style", kSeveralLines}});
    if (!input.initialText.empty()) control["value"] = input.initialText;
    return control;
  }
  for (std::size_t at = 0; at < input.options.size(); ++at) {
    // Labels that are cut may look alike, so they are numbered.
    const std::string& label = input.options[at];
    const std::string shown = fits(label, kMaxModalHint) ? label : fmt::format("{}. {}", at + 1, label);
    control["options"].push_back({{"label", labelOf(shown, kMaxModalHint)},
                                  {"value", fmt::format("#{}", at + 1)},
                                  {"default", contains(input.initialOptions, at)}});
  }
  control.update({{"type", stringSelect},
                  {"min_values", input.required ? 1 : 0},
                  {"max_values", input.type == Input::Type::choice ? 1 : input.options.size()}});
  return control;
}

/// The whole of each of the input's texts that has to be cut.
std::string longTextsOf(const Input& input) {
  std::string texts;
  if (!fits(input.hint, kMaxModalHint)) texts += "\n" + input.hint;
  for (std::size_t at = 0; at < input.options.size(); ++at) {
    if (!fits(input.options[at], kMaxModalHint)) texts += fmt::format("\n{}. {}", at + 1, input.options[at]);
  }
  return texts.empty() && fits(input.label, kMaxModalLabel) ? "" : "\n\n" + input.label + texts;
}

}  // namespace

std::string clip(std::string_view text, std::size_t most) {
  return fits(text, most) ? std::string(text) : fmt::format("{}…", firstUnits(text, most - 1));
}

CallResult<> bodyOf(const Outgoing& outgoing, Layout layout) {
  const Message& message = outgoing.message;
  const std::string ending = message.growing ? "\n-# …" : "";
  std::string text = outgoing.plain ? "" : toMarkdown(message) + ending;
  if (outgoing.plain || !fits(text, kMaxTextDisplay)) text = toPlainMarkdown(message) + ending;
  if (!fits(text, kMaxTextDisplay)) return refusedCall("it is longer than a Discord message may be");
  if (text.empty() && !message.file) text = "…";

  auto rows = rowsOf(message.buttons);
  if (!rows) return rows;
  Json body{{"allowed_mentions", allowedMentions(message)}, {"components", *std::move(rows)}};
  // A file would be hidden beside a text display, and its caption is short.
  if (message.file || (layout == Layout::fitting && fits(text, kMaxContent))) {
    body.update({{"content", text}, {"flags", flag::kNoPreviews}});
  } else {
    const Json display{{"type", textDisplay}, {"content", text}};
    body["components"].insert(body["components"].begin(), display);
    body["flags"] = flag::kComponentsOnly;
  }
  return body;
}

CallResult<> editOf(const Outgoing& outgoing, Layout layout) {
  auto body = bodyOf(outgoing, layout);
  if (body && !body->contains("content")) (*body)["content"] = nullptr;
  return body;
}

void addFlag(Json& body, int flag) { body["flags"] = integerAt(body, "flags").value_or(0) | flag; }

std::optional<Button> buttonOf(std::string_view customId) {
  const bool opensDialog = customId.starts_with(kOpensDialog);
  if (opensDialog) customId.remove_prefix(1);
  const auto space = customId.find(' ');
  if (space == std::string_view::npos || space == 0 || space + 1 == customId.size()) return std::nullopt;
  return Button{.action = std::string(customId.substr(0, space)),
                .value = std::string(customId.substr(space + 1)),
                .opensDialog = opensDialog};
}

Result<Json> modalFor(const Dialog& dialog) {
  if (dialog.inputs.size() > kMaxModalParts) return fail("it has more than {} fields", kMaxModalParts);
  Json parts = Json::array();
  std::string longTexts;
  for (const Input& input : dialog.inputs) {
    if (input.type != Input::Type::text && (input.options.empty() || input.options.size() > kMaxModalOptions)) {
      return fail("a choice needs from 1 to {} options", kMaxModalOptions);
    }
    if (!fits(input.initialText, kMaxModalInput)) return fail("a default is longer than an input may be");
    parts.push_back(
        {{"type", labelled}, {"label", labelOf(input.label, kMaxModalLabel)}, {"component", controlOf(input)}});
    if (!trim(input.hint).empty()) parts.back()["description"] = labelOf(input.hint, kMaxModalHint);
    longTexts += longTextsOf(input);
  }

  // With no room for it, the introduction is still on the card.
  const std::string intro = escapeMarkdown(trim(dialog.intro + longTexts));
  const bool hasRoom = parts.size() < kMaxModalParts && fits(intro, kMaxTextDisplay);
  if (!hasRoom && !longTexts.empty()) return fail("its texts are longer than a modal can show");
  if (parts.empty() || (hasRoom && !intro.empty())) {
    const Json display{{"type", textDisplay}, {"content", labelOf(intro, kMaxTextDisplay)}};
    parts.insert(parts.begin(), display);
  }
  return Json{{"custom_id", customIdOf({.action = dialog.action, .value = dialog.value})},
              {"title", labelOf(dialog.title, kMaxModalLabel)},
              {"components", std::move(parts)}};
}

InputTexts inputsIn(const Json& data) {
  InputTexts inputs;
  for (const Json& part : arrayAt(data, "components")) {
    const Json& control = member(part, "component");
    std::string text = stringAt(control, "value") + join(stringsAt(control, "values"), ",");
    if (!text.empty()) inputs.emplace(stringAt(control, "custom_id"), std::move(text));
  }
  return inputs;
}

}  // namespace turnpike::channels::discord

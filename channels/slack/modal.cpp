#include "base/text/strings.hpp"
#include "channels/common/markup.hpp"
#include "channels/slack/blocks.hpp"

namespace turnpike::channels::slack {
namespace {

constexpr std::size_t kMaxModalTitle = 24;
constexpr std::size_t kMaxModalBlocks = 100;  // A larger form is not opened, and is answered by typing.
constexpr std::size_t kMaxModalBytes = 200'000;
constexpr std::size_t kMaxMetadataBytes = 3'000;
constexpr std::size_t kMaxSectionCharacters = 3'000;
constexpr std::size_t kMaxInputLabel = 2'000;
constexpr std::size_t kMaxInputCharacters = 3'000;
constexpr std::size_t kMaxSelectOptions = 100;
constexpr std::size_t kMaxFaultBytes = 500;  // A longer error beside an input is cut.

/// Each input is alone in a block that has its name.
constexpr std::string_view kInputAction = "input";

/// Takes as many sections as the whole text needs.
void addSections(Json& blocks, std::string_view text) {
  while (!trim(text).empty()) {
    const std::string_view piece = firstUnits(text, kMaxSectionCharacters);
    blocks.push_back({{"type", "section"}, {"text", textObject(piece, kMaxSectionCharacters)}});
    text.remove_prefix(piece.size());
  }
}

/// Labels that are cut may look alike, so they are numbered, and listed in full.
std::string longOptionsOf(const Input& input) {
  std::string list;
  for (std::size_t at = 0; at < input.options.size(); ++at) {
    if (!fits(input.options[at], kMaxLabelCharacters)) list += fmt::format("{}. {}\n", at + 1, input.options[at]);
  }
  return list;
}

Json controlOf(const Input& input) {
  Json control{{"type", "plain_text_input"}, {"action_id", kInputAction}};
  if (!input.initialText.empty()) control["initial_value"] = input.initialText;
  if (input.initialText.find('\n') != std::string::npos) control["multiline"] = true;
  if (input.type == Input::Type::text) return control;
  Json options = Json::array();
  for (const std::string& label : input.options) {
    const std::size_t number = options.size() + 1;
    const std::string shown = fits(label, kMaxLabelCharacters) ? label : fmt::format("{}. {}", number, label);
    options.push_back({{"text", textObject(shown, kMaxLabelCharacters)}, {"value", fmt::format("#{}", number)}});
  }
  const bool single = input.type == Input::Type::choice;
  for (const std::size_t index : input.initialOptions) {
    (single ? control["initial_option"] : control["initial_options"].emplace_back()) = options.at(index);
  }
  control["type"] = single ? "static_select" : "multi_static_select";
  control["options"] = std::move(options);
  return control;
}

Json inputBlock(const Input& input) {
  Json block = {{"type", "input"},
                {"block_id", input.name},
                {"label", textObject(input.label, kMaxInputLabel)},
                {"optional", !input.required},
                {"element", controlOf(input)}};
  if (!trim(input.hint).empty()) block["hint"] = textObject(input.hint, kMaxInputLabel);
  return block;
}

std::string enteredIn(const Json& state) {
  std::vector<std::string> chosen;
  for (const Json& option : arrayAt(state, "selected_options")) chosen.push_back(stringAt(option, "value"));
  return stringAt(state, "value") + stringAt(member(state, "selected_option"), "value") + join(chosen, ",");
}

const Json& statesOf(const Json& view) { return member(member(view, "state"), "values"); }

}  // namespace

Result<Json> modalFor(const Dialog& dialog, const Inbound& click) {
  Json blocks = Json::array();
  addSections(blocks, trim(dialog.intro).empty() && dialog.inputs.empty() ? "…" : std::string_view(dialog.intro));
  for (const Input& input : dialog.inputs) {
    if (input.type != Input::Type::text && (input.options.empty() || input.options.size() > kMaxSelectOptions)) {
      return fail("a choice needs from 1 to {} options", kMaxSelectOptions);
    }
    if (!fits(input.initialText, kMaxInputCharacters)) return fail("a default is longer than an input may be");
    if (!fits(input.label, kMaxInputLabel)) addSections(blocks, input.label);
    blocks.push_back(inputBlock(input));
    if (!fits(input.hint, kMaxInputLabel)) addSections(blocks, input.hint);
    addSections(blocks, longOptionsOf(input));
  }
  const std::string origin = toText({{"room", click.room},
                                     {"thread", click.thread},
                                     {"direct", click.direct},
                                     {"target", click.target},
                                     {"order", click.order},
                                     {"action", dialog.action},
                                     {"value", dialog.value}});
  if (blocks.size() > kMaxModalBlocks || toText(blocks).size() > kMaxModalBytes || origin.size() > kMaxMetadataBytes) {
    return fail("it is larger than a modal may be");
  }
  return Json{{"type", "modal"},
              {"title", textObject(dialog.title, kMaxModalTitle)},
              {"submit", textObject(dialog.submit, kMaxModalTitle)},
              {"private_metadata", origin},
              {"blocks", std::move(blocks)}};
}

Result<Inbound> submissionIn(const Json& view) {
  const Json origin = parseJson(stringAt(view, "private_metadata")).value_or(Json());
  if (stringAt(view, "id").empty() || stringAt(origin, "room").empty()) {
    return fail("a submission needs a view with an id and the metadata that it was opened with");
  }
  inbound::Click submitted{stringAt(origin, "action"), stringAt(origin, "value")};
  for (const auto& block : statesOf(view).items()) {
    std::string text = enteredIn(member(block.value(), kInputAction));
    if (!text.empty()) submitted.inputs.emplace(block.key(), std::move(text));
  }
  return Inbound{.key = "view:" + stringAt(view, "id"),
                 .room = stringAt(origin, "room"),
                 .direct = flagAt(origin, "direct"),
                 .thread = stringAt(origin, "thread"),
                 .target = stringAt(origin, "target"),
                 .order = stringAt(origin, "order"),
                 .content = std::move(submitted)};
}

Json errorsResponse(const Json& view, const InputTexts& faults) {
  const Json& states = statesOf(view);
  Json errors = Json::object();
  for (const auto& [name, fault] : faults) {
    // Slack shows an error only beside an input, so one about the whole form goes beside any.
    const bool placed = states.contains(name) || !states.is_object() || states.empty();
    errors[placed ? name : states.begin().key()] = shorten(fault, kMaxFaultBytes);
  }
  return {{"response_action", "errors"}, {"errors", std::move(errors)}};
}

}  // namespace turnpike::channels::slack

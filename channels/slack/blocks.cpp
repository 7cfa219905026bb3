#include "channels/slack/blocks.hpp"

#include <algorithm>
#include <span>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "base/text/unicode.hpp"
#include "channels/common/markup.hpp"
#include "channels/slack/slack.hpp"

namespace turnpike::channels::slack {
namespace {

constexpr std::size_t kMaxNotificationBytes = 300;  // A longer message gets a preview.
constexpr std::size_t kMaxTextBytes = 4'000;        // chat.update's limit. Longer plain text goes in a block.
constexpr std::size_t kMaxNoteBytes = 2'000;        // A longer note is shown at normal size.
constexpr std::size_t kMaxMentions = 40;            // Repeated in the notification.
constexpr int kMaxIndent = 6;
constexpr std::size_t kMaxTableRows = 100;  // A larger table is shown as text.
constexpr std::size_t kMaxTableColumns = 20;

constexpr std::size_t kMaxActionElements = 25;
constexpr std::size_t kMaxMenuOptions = 5;
constexpr std::size_t kMaxMenuValueBytes = 150;
/// A click brings back only ids, so the id says whether to open a dialog.
constexpr std::string_view kDialogMark = "dialog:";

/// Braces would build each member as an array first, and a card has dozens.
Json typed(std::string_view type, const char* name, Json value) {
  Json object;
  object["type"] = type;
  object[name] = std::move(value);
  return object;
}

Json holding(std::string_view type, Json elements) { return typed(type, "elements", std::move(elements)); }

Json only(Json element) { return Json::array({std::move(element)}); }

Json literal(std::string_view text) { return typed("text", "text", text); }

/// Slack refuses a whole message over one id that is not a user's, and an actor may be a token or a rule.
bool namesUser(const Span& span) {
  return span.kind == Span::Kind::person && (span.text.starts_with('U') || span.text.starts_with('W')) &&
         span.text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == std::string::npos;
}

bool namesGroup(const Span& span) { return span.kind == Span::Kind::person && isGroup(span.text); }

/// Empty for a span that notifies nobody.
std::string mentionOf(const Span& span) {
  if (namesUser(span)) return "<@" + span.text + ">";
  return namesGroup(span) ? "<!subteam^" + span.text + ">" : "";
}

/// Slack does not promise that a mention in a block notifies, so each is repeated at the end of `text`.
std::string mentionsIn(const Message& message) {
  std::vector<std::string> mentions;
  for (const std::string& person : notifiedBy(message)) {
    std::string mention = mentionOf({.kind = Span::Kind::person, .text = person});
    if (!mention.empty() && mentions.size() < kMaxMentions) mentions.push_back(std::move(mention));
  }
  return mentions.empty() ? "" : "\n" + join(mentions, " ");
}

Json elementOf(const Span& span, bool heading) {
  Json element = literal(span.text);
  if (namesUser(span)) element = typed("user", "user_id", span.text);
  if (namesGroup(span)) element = typed("usergroup", "usergroup_id", span.text);
  if (span.kind == Span::Kind::link && !span.url.empty()) {
    element = {{"type", "link"}, {"url", span.url}, {"text", span.text.empty() ? span.url : span.text}};
  }
  if (span.bold || heading) element["style"]["bold"] = true;
  if (span.italic) element["style"]["italic"] = true;
  if (span.strike) element["style"]["strike"] = true;
  if (span.kind == Span::Kind::code) element["style"]["code"] = true;
  return element;
}

Json elementsOf(const Block& block) {
  Json elements = Json::array();
  for (const Span& span : block.spans) {
    if (span.text.empty() && span.url.empty()) continue;
    elements.push_back(elementOf(span, block.kind == Block::Kind::heading));
  }
  return elements;
}

/// Whether mrkdwn would show anything but these very characters. It has no escape for its marks.
bool readsAsMarkup(std::string_view text) {
  const auto mayBeEmoji = [](std::string_view word) { return std::ranges::count(word, ':') > 1; };
  return text.find_first_of("*_~`\n") != std::string_view::npos || trim(text).starts_with('>') ||
         std::ranges::any_of(split(text, ' '), mayBeEmoji);
}

/// A context block holds only mrkdwn, so it is used only for a note that mrkdwn shows unchanged.
std::optional<Json> smallPrint(const Block& note) {
  std::string shown;
  std::string markup;
  for (const Span& span : note.spans) {
    if (span.bold || span.italic || span.strike || span.kind == Span::Kind::link) return std::nullopt;
    shown += span.text;
    if (const std::string mention = mentionOf(span); !mention.empty()) {
      markup += mention;
    } else if (span.kind == Span::Kind::code && !span.text.empty()) {
      markup += "`" + escapeHtml(span.text) + "`";
    } else {
      markup += escapeHtml(span.text);
    }
  }
  if (note.quoted || trim(shown).empty() || readsAsMarkup(shown) || markup.size() > kMaxNoteBytes) return std::nullopt;
  return holding("context", only({{"type", "mrkdwn"}, {"text", markup}, {"verbatim", true}}));
}

std::optional<Json> blockOf(const Block& block) {
  if (block.kind == Block::Kind::rule) return Json{{"type", "divider"}};
  if (block.kind == Block::Kind::note) {
    if (auto context = smallPrint(block)) return context;
  }
  Json part = holding(block.quoted ? "rich_text_quote" : "rich_text_section", elementsOf(block));
  if (part["elements"].empty()) return std::nullopt;
  if (block.kind == Block::Kind::code) {
    part["type"] = "rich_text_preformatted";
    if (block.quoted) part["border"] = 1;
  }
  return holding("rich_text", only(std::move(part)));
}

/// None if Slack's table block cannot hold it.
std::optional<Json> tableBlock(const Table& table) {
  std::size_t columns = table.alignments.size();
  for (const auto& row : table.rows) {
    if (row.size() > columns && !row.back().empty()) columns = row.size();
  }
  if (table.rows.size() > kMaxTableRows || columns > kMaxTableColumns) return std::nullopt;
  Json block = typed("table", "rows", Json::array());
  for (const auto& row : table.rows) {
    Json& cells = block["rows"].emplace_back(Json::array());
    for (std::size_t at = 0; at < columns; ++at) {
      cells.push_back(typed("raw_text", "text", at < row.size() && !row[at].empty() ? row[at] : " "));
    }
  }
  for (const char alignment : table.alignments) {
    const char* align = alignment == 'r' ? "right" : alignment == 'c' ? "center" : "left";
    block["column_settings"].push_back({{"align", align}, {"is_wrapped", true}});
  }
  return block;
}

bool continuesList(const Block& previous, const Block& item) {
  const bool inSequence = previous.number > 0 ? item.number - 1 == previous.number : item.number == 0;
  return inSequence && item.depth == previous.depth && item.quoted == previous.quoted;
}

Json listFrom(const Block& first) {
  Json list = holding("rich_text_list", Json::array());
  list["style"] = first.number > 0 ? "ordered" : "bullet";
  list["indent"] = std::clamp(first.depth, 0, kMaxIndent);
  if (first.number > 1) list["offset"] = first.number - 1;
  if (first.quoted) list["border"] = 1;
  return list;
}

/// Slack's lists do not nest: each run of siblings is a list with its own indent.
Json listsOf(std::span<const Block> items) {
  Json lists = Json::array();
  const Block* previous = nullptr;
  for (const Block& item : items) {
    if (previous == nullptr || !continuesList(*previous, item)) lists.push_back(listFrom(item));
    Json elements = elementsOf(item);
    if (elements.empty()) elements.push_back(literal(" "));
    lists.back()["elements"].push_back(holding("rich_text_section", std::move(elements)));
    previous = &item;
  }
  return holding("rich_text", std::move(lists));
}

std::string actionIdOf(const Button& button) {
  return fmt::format("{}{}", button.opensDialog ? kDialogMark : "", button.action);
}

Json labelOf(const Button& button) { return textObject(replaceAll(button.label, "\n", " "), kMaxLabelCharacters); }

Json buttonElement(const Button& button) {
  Json element = {{"type", "button"}, {"text", labelOf(button)}, {"action_id", actionIdOf(button)}};
  if (!button.value.empty()) element["value"] = button.value;
  if (button.style == Button::Style::primary) element["style"] = "primary";
  if (button.style == Button::Style::danger) element["style"] = "danger";
  return element;
}

/// Adds as many `actions` blocks as `buttons` need.
void addButtons(Json& blocks, const std::vector<Button>& buttons) {
  Json elements = Json::array();
  Json menu = Json::array();
  for (const Button& button : buttons) {
    const std::string both = toText(Json::array({actionIdOf(button), button.value}));
    if (button.style == Button::Style::tucked && menu.size() < kMaxMenuOptions && both.size() <= kMaxMenuValueBytes) {
      menu.push_back({{"text", labelOf(button)}, {"value", both}});
    } else {
      elements.push_back(buttonElement(button));
    }
  }
  if (!menu.empty()) elements.push_back({{"type", "overflow"}, {"action_id", "menu:"}, {"options", std::move(menu)}});

  for (std::size_t at = 0; at < elements.size(); ++at) {
    if (at % kMaxActionElements == 0) blocks.push_back({{"type", "actions"}, {"elements", Json::array()}});
    blocks.back()["elements"].push_back(std::move(elements[at]));
  }
}

Message withNames(Message message, const RenderOptions& options) {
  for (Block& block : message.blocks) {
    for (Span& span : block.spans) {
      const std::string name = namesUser(span) && options.nameOf ? options.nameOf(span.text) : "";
      if (!name.empty()) span.text = visibleLine(name);
    }
  }
  return message;
}

std::string notification(const Message& message, const RenderOptions& options = {}) {
  const std::string text = previewText(withNames(message, options), kMaxNotificationBytes);
  return (trim(text).empty() ? "…" : escapeHtml(text)) + mentionsIn(message);
}

}  // namespace

Content render(const Message& message, const RenderOptions& options) {
  Content content{.text = notification(message, options)};
  bool tableAllowed = options.tables;  // Slack takes one in a message.
  const auto isItem = [](const Block& block) { return block.kind == Block::Kind::item; };
  for (auto at = message.blocks.begin(); at != message.blocks.end();) {
    if (isItem(*at)) {
      const auto end = std::find_if_not(at, message.blocks.end(), isItem);
      content.blocks.push_back(listsOf({at, end}));
      at = end;
    } else if (auto table = tableAllowed && at->table ? tableBlock(*at->table) : std::nullopt) {
      content.blocks.push_back(*std::move(table));
      tableAllowed = false;
      ++at;
    } else if (auto block = blockOf(*at++)) {
      content.blocks.push_back(*std::move(block));
    }
  }
  addButtons(content.blocks, message.buttons);
  return content;
}

Content renderPlain(const Message& message) {
  const std::string text = plainText(message);
  if (trim(text).empty()) return {.text = notification(message)};
  if (std::string escaped = escapeHtml(text) + mentionsIn(message); escaped.size() <= kMaxTextBytes) {
    return {.text = std::move(escaped)};
  }
  return {notification(message), only(holding("rich_text", only(holding("rich_text_section", only(literal(text))))))};
}

std::optional<Button> buttonIn(const Json& action) {
  Button button{.action = stringAt(action, "action_id"), .value = stringAt(action, "value")};
  if (stringAt(action, "type") == "overflow") {
    const Json both = parseJson(stringAt(member(action, "selected_option"), "value")).value_or(Json());
    if (!both.is_array() || both.size() != 2 || !both[0].is_string() || !both[1].is_string()) return std::nullopt;
    button = {.action = both[0].get<std::string>(), .value = both[1].get<std::string>()};
  } else if (stringAt(action, "type") != "button") {
    return std::nullopt;
  }
  button.opensDialog = button.action.starts_with(kDialogMark);
  if (button.opensDialog) button.action.erase(0, kDialogMark.size());
  return button;
}

Json textObject(std::string_view text, std::size_t limit) {
  text = trim(text);
  const bool whole = !text.empty() && fits(text, limit);
  const std::string shown = whole ? std::string(text) : std::string(firstUnits(text, limit - 1)) + "…";
  return {{"type", "plain_text"}, {"text", repairUtf8(shown)}, {"emoji", false}};
}

}  // namespace turnpike::channels::slack

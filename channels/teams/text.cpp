#include "channels/teams/text.hpp"

#include <algorithm>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "channels/common/markup.hpp"

namespace turnpike::channels::teams {
namespace {

constexpr int kMaxListDepth = 4;
constexpr std::size_t kMaxNameBytes = 64;

std::string mentionOf(const Accounts& accounts, const std::string& user) {
  return "<at>" + shownName(accounts, user) + "</at>";
}

std::string htmlOfSpan(const Span& span, const Accounts& accounts) {
  if (span.kind == Span::Kind::person) {
    return span.quiet ? shownName(accounts, span.text) : mentionOf(accounts, span.text);
  }
  std::string html = replaceAll(escapeHtml(span.text.empty() ? span.url : span.text), "\n", "<br>");
  if (span.kind == Span::Kind::code) html = enclose("code", replaceAll(html, "  ", " \u00A0"));
  if (span.kind == Span::Kind::link) html = fmt::format(R"(<a href="{}">{}</a>)", escapeAttribute(span.url), html);
  if (span.bold) html = enclose("b", html);
  if (span.italic) html = enclose("i", html);
  return span.strike ? enclose("s", html) : html;
}

/// Phones show no headings, lists or rules, so those are made of text.
std::string htmlOfBlock(const Block& block, const Accounts& accounts) {
  std::string html = block.kind == Block::Kind::rule ? "———" : listMarkOf(block);
  for (const Span& span : block.spans) {
    html += block.kind == Block::Kind::code ? escapeHtml(span.text) : htmlOfSpan(span, accounts);
  }
  if (block.kind == Block::Kind::heading) html = enclose("b", html);
  if (block.kind == Block::Kind::note) html = enclose("i", html);
  html = enclose(block.kind == Block::Kind::code ? "pre" : block.kind == Block::Kind::item ? "div" : "p", html);
  return block.quoted ? enclose("blockquote", html) : html;
}

Json htmlActivity(const std::string& html) {
  return {{"type", "message"}, {"textFormat", "xml"}, {"text", html.empty() ? "…" : html}};
}

}  // namespace

std::string shownName(const Accounts& accounts, const std::string& user) {
  std::string name = shorten(visibleLine(accounts.at(user).name), kMaxNameBytes);
  std::erase_if(name, [](char each) { return contains(std::string_view("<>&*_~`[]{}\\"), each); });
  return trim(name).empty() ? "someone" : name;
}

Json mentionsIn(const Message& message, const Accounts& accounts) {
  Json entities = Json::array();
  for (const std::string& user : notifiedBy(message)) {
    const Json mentioned{{"id", accounts.at(user).id}, {"name", shownName(accounts, user)}};
    entities.push_back({{"type", "mention"}, {"text", mentionOf(accounts, user)}, {"mentioned", mentioned}});
  }
  return entities;
}

std::string listMarkOf(const Block& block) {
  if (block.kind != Block::Kind::item) return "";
  std::string mark;
  for (int level = 0; level < std::min(block.depth, kMaxListDepth); ++level) mark += "\u2003";
  return mark + (block.number > 0 ? std::to_string(block.number) + ". " : "• ");
}

Json textActivity(const Message& message, const Accounts& accounts) {
  std::string html;
  for (const Block& block : message.blocks) html += htmlOfBlock(block, accounts);
  Json activity = htmlActivity(html);
  if (Json mentions = mentionsIn(message, accounts); !mentions.empty()) activity["entities"] = std::move(mentions);
  return activity;
}

Json verbatimActivity(const Message& message) { return htmlActivity(enclose("pre", escapeHtml(plainText(message)))); }

}  // namespace turnpike::channels::teams

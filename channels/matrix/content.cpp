#include "channels/matrix/content.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text/strings.hpp"
#include "channels/common/markup.hpp"
#include "net/http/url.hpp"

namespace turnpike::channels::matrix {
namespace {

constexpr std::string_view kMarker = "turnpike.output";

/// Leaves room for an edit's summary, the relation, and what the homeserver adds and signs.
constexpr std::size_t kMaxFormattedBytes = 54'000;
constexpr std::size_t kMaxBytesToEncrypt = 46'000;  // Of a whole content. Synapse refuses from about 48,000.
constexpr std::size_t kMaxEditSummaryBytes = 500;   // For clients that show no edits. A longer text gets a preview.
constexpr std::size_t kMaxUserIdBytes = 255;
constexpr int kMaxListDepth = 8;  // Deeper items are shown at this depth.

constexpr auto kInlineImages = std::to_array<std::string_view>({"image/png", "image/jpeg", "image/gif", "image/webp"});

/// An actor may also be a token or a rule.
bool namesUser(const Span& span) {
  const auto allowed = [](char c) { return c > ' ' && c <= '~' && c != '"' && c != '\\'; };
  return span.kind == Span::Kind::person && span.text.starts_with('@') && contains(span.text, ':') &&
         span.text.size() <= kMaxUserIdBytes && std::ranges::all_of(span.text, allowed);
}

/// Empty for a span that is no safe link.
std::string linkOf(const Span& span) {
  if (namesUser(span)) return "https://matrix.to/#/" + net::urlEncode(span.text);
  const std::string url = lowercase(span.url);
  const bool safe = url.starts_with("https://") || url.starts_with("http://") || url.starts_with("mailto:");
  return span.kind == Span::Kind::link && safe ? span.url : "";
}

std::string spanHtml(const Span& span) {
  std::string html = replaceAll(escapeHtml(span.text.empty() ? span.url : span.text), "\n", "<br>");
  if (span.kind == Span::Kind::code) html = enclose("code", html);
  if (const std::string link = linkOf(span); !link.empty()) {
    html = fmt::format("<a href=\"{}\">{}</a>", escapeAttribute(link), html);
  }
  if (span.bold) html = enclose("strong", html);
  if (span.italic) html = enclose("em", html);
  return span.strike ? enclose("del", html) : html;
}

std::string spansHtml(const Block& block) {
  std::string html;
  for (const Span& span : block.spans) html += block.kind == Block::Kind::code ? escapeHtml(span.text) : spanHtml(span);
  return html;
}

std::string blockHtml(const Block& block) {
  const std::string inner = spansHtml(block);
  if (block.kind == Block::Kind::rule) return "<hr>";
  if (block.kind == Block::Kind::heading) return enclose("h3", inner);
  if (block.kind == Block::Kind::note) return enclose("p", enclose("sub", inner));
  if (block.kind != Block::Kind::code) return enclose("p", inner);
  if (block.language.empty()) return enclose("pre", enclose("code", inner));
  return fmt::format("<pre><code class=\"language-{}\">{}</code></pre>", escapeAttribute(block.language), inner);
}

/// Nests a flat run of blocks into quotations and lists.
class HtmlWriter {
 public:
  void add(const Block& block) {
    if (block.quoted != quoted_) quote(block.quoted);
    if (block.kind == Block::Kind::item) return addItem(block);
    closeLists(0);
    html_ += blockHtml(block);
  }

  std::string finish() && {
    quote(false);
    return std::move(html_);
  }

 private:
  void quote(bool quoted) {
    closeLists(0);
    if (quoted != quoted_) html_ += quoted ? "<blockquote>" : "</blockquote>";
    quoted_ = quoted;
  }

  void addItem(const Block& item) {
    const auto depth = std::min(static_cast<std::size_t>(std::clamp(item.depth, 0, kMaxListDepth)), numbers_.size());
    closeLists(depth + 1);
    if (numbers_.size() > depth && item.number - 1 != (numbers_.back() > 0 ? numbers_.back() : -1)) closeLists(depth);
    if (numbers_.size() > depth) {
      html_ += "</li>";
      numbers_.pop_back();
    } else {
      html_ += item.number > 0 ? fmt::format("<ol start=\"{}\">", item.number) : "<ul>";
    }
    numbers_.push_back(item.number);
    html_ += "<li>" + spansHtml(item);
  }

  void closeLists(std::size_t keep) {
    for (; numbers_.size() > keep; numbers_.pop_back()) html_ += numbers_.back() > 0 ? "</li></ol>" : "</li></ul>";
  }

  std::string html_;
  std::vector<int> numbers_;  // Of the open item in each open list.
  bool quoted_ = false;
};

/// Always present, even if empty: without it, homeservers notify for names and `@room` in the text.
Json mentionsIn(const Message& message) {
  std::set<std::string> users;
  for (const std::string& person : notifiedBy(message)) {
    if (namesUser({.kind = Span::Kind::person, .text = person})) users.insert(person);
  }
  return users.empty() ? Json::object() : Json{{"user_ids", users}};
}

Json notice(std::string body, Json mentions) {
  return {{"msgtype", "m.notice"}, {"body", std::move(body)}, {"m.mentions", std::move(mentions)}};
}

Json noticeOf(const Outgoing& outgoing, Json mentions) {
  Json plain = notice(plainText(outgoing.message), std::move(mentions));
  plain[kMarker] = {{"id", outgoing.key}, {"revision", outgoing.revision}};
  if (outgoing.plain) return plain;

  HtmlWriter writer;
  for (const Block& block : outgoing.message.blocks) writer.add(block);
  Json formatted = plain;
  formatted["format"] = "org.matrix.custom.html";
  formatted["formatted_body"] = std::move(writer).finish();
  return toText(formatted).size() <= kMaxFormattedBytes ? formatted : plain;
}

}  // namespace

Json postContent(const Outgoing& outgoing) {
  Json content = noticeOf(outgoing, outgoing.draft ? Json::object() : mentionsIn(outgoing.message));
  if (outgoing.thread.empty()) return content;
  content["m.relates_to"] = {{"rel_type", "m.thread"},
                             {"event_id", outgoing.thread},
                             {"is_falling_back", true},
                             {"m.in_reply_to", {{"event_id", outgoing.thread}}}};
  return content;
}

Json editContent(const Outgoing& outgoing, const std::string& original) {
  Json content = notice("* " + previewText(outgoing.message, kMaxEditSummaryBytes), Json::object());
  content["m.new_content"] = noticeOf(outgoing, Json::object());
  content["m.relates_to"] = {{"rel_type", "m.replace"}, {"event_id", original}};
  return content;
}

std::optional<Json> alertContent(const Outgoing& outgoing, const std::string& original) {
  const Json mentions = mentionsIn(outgoing.message);
  if (outgoing.draft || outgoing.message.file || mentions.empty()) return std::nullopt;
  Json content = editContent(outgoing, original);
  content["msgtype"] = "m.text";
  content["body"] = previewText(outgoing.message, kMaxEditSummaryBytes);
  content["m.mentions"] = content["m.new_content"]["m.mentions"] = mentions;
  return content;
}

Json fileContent(const Outgoing& outgoing, const Json& source) {
  const File& file = *outgoing.message.file;
  Json content = postContent(outgoing);
  content["msgtype"] = contains(kInlineImages, file.type) ? "m.image" : "m.file";
  content["filename"] = file.name;
  content[source.is_string() ? "url" : "file"] = source;
  content["info"] = {{"mimetype", file.type}, {"size", file.bytes.size()}};
  const std::string caption = stringAt(content, "body");
  if (caption.empty() || caption == file.name || caption == "`" + file.name + "`") {
    content["body"] = file.name;
    content.erase("format");
    content.erase("formatted_body");
  }
  return content;
}

Json withinEncryptedLimit(Json content) {
  if (toText(content).size() <= kMaxBytesToEncrypt) return content;
  Json& shown = content.contains("m.new_content") ? content["m.new_content"] : content;
  shown.erase("format");
  shown.erase("formatted_body");
  return content;
}

void copyMarker(const Json& content, Json& sealed) {
  if (content.contains(kMarker)) sealed[kMarker] = member(content, kMarker);
}

Json reactionContent(const std::string& event, const std::string& emoji) {
  return {{"m.relates_to", {{"rel_type", "m.annotation"}, {"event_id", event}, {"key", emoji}}}};
}

std::optional<std::int64_t> revisionPosted(const Json& event, const std::string& key) {
  const Json& marker = member(member(event, "content"), kMarker);
  return stringAt(marker, "id") == key ? integerAt(marker, "revision") : std::nullopt;
}

}  // namespace turnpike::channels::matrix

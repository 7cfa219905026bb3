#include "channels/matrix/html_reader.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/text/strings.hpp"
#include "channels/common/html_entities.hpp"
#include "net/http/url.hpp"

namespace turnpike::channels::matrix {
namespace {

constexpr std::size_t kMaxPills = 100;        // Further mentions in one message are read as text.
constexpr std::size_t kMaxIndentedLists = 8;  // Deeper items are indented no further.
constexpr std::size_t kListIndent = 4;
constexpr std::int64_t kMaxListStart = 1'000'000'000;

constexpr auto kBlockTags = std::to_array<std::string_view>(
    {"p", "div", "ul", "ol", "li", "tr", "hr", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"});

std::string attributeOf(std::string_view tag, const std::string& name) {
  const auto at = lowercase(tag).find(name + "=");
  if (at == std::string::npos) return "";
  tag.remove_prefix(at + name.size() + 1);
  if (!tag.starts_with('"') && !tag.starts_with('\'')) return decodeEntities(tag.substr(0, tag.find(' ')));
  return decodeEntities(tag.substr(1, tag.find(tag.front(), 1) - 1));
}

/// Empty unless `url` is a user's matrix.to link or `matrix:` URI.
std::string userLinkedBy(std::string_view url) {
  constexpr std::string_view kLink = "https://matrix.to/#/";
  constexpr std::string_view kUri = "matrix:u/";
  std::string path;
  if (url.starts_with(kLink)) path = "/" + std::string(url.substr(kLink.size()));
  if (url.starts_with(kUri)) path = "/@" + std::string(url.substr(kUri.size()));
  if (path.empty()) return "";
  const auto target = net::parseTarget(path);
  return target && target->path.size() == 1 && target->path[0].starts_with('@') ? target->path[0] : "";
}

class HtmlReader {
 public:
  void text(std::string_view html) {
    const bool betweenTags = preformatted_ == 0 && atBlockStart() && trim(html).empty();
    if (!betweenTags) write(decodeEntities(html));
  }

  void tag(std::string_view inside) {
    const bool opens = !inside.starts_with('/');
    if (!opens) inside.remove_prefix(1);
    const std::string name = lowercase(inside.substr(0, inside.find_first_of(" \t\r\n/")));
    if (name == "mx-reply") nest(fallback_, opens);
    if (fallback_ > 0) return;

    if (contains(kBlockTags, name)) block(name, opens);
    if (name == "ul" || name == "ol") list(name == "ol", opens, inside);
    if (name == "span" && lowercase(inside).find("data-mx-spoiler") != std::string::npos) read_.saysMore = true;
    if (name == "br") write("\n");
    if (name == "td" || name == "th") write(opens ? "" : " ");
    if (name == "code" && preformatted_ == 0) write("`");
    if (name == "b" || name == "strong") write("**");
    if (name == "i" || name == "em") write("_");
    if (name == "del" || name == "s" || name == "strike") strike(opens);
    if (name == "a" && opens) link_ = {.url = attributeOf(inside, "href"), .at = read_.text.size()};
    if (name == "a" && !opens) endLink();
  }

  Formatted finish() && {
    if (struck_ > 0) write("~");
    const std::string_view trimmed = trim(read_.text);
    const std::size_t dropped = read_.text.find(trimmed);
    for (Pill& pill : read_.pills) pill.at -= std::min(pill.at, dropped);
    read_.text = std::string(trimmed);
    return std::move(read_);
  }

 private:
  static void nest(int& depth, bool opens) { depth = std::max(0, depth + (opens ? 1 : -1)); }

  bool atLineStart() const { return read_.text.empty() || read_.text.ends_with('\n'); }
  bool atBlockStart() const { return atLineStart() || read_.text.size() == markerEnd_; }

  void write(std::string_view text) {
    if (fallback_ > 0) return;
    if (!link_.url.empty()) link_.label += text;
    for (const char c : text) {
      if (quoted_ > 0 && atLineStart()) read_.text += "> ";
      read_.text += c;
    }
  }

  void block(std::string_view name, bool opens) {
    if (name == "li" ? !atLineStart() : !atBlockStart()) write("\n");
    if (name == "li" && opens) item();
    if (name == "pre") {
      nest(preformatted_, opens);
      write("```\n");
    }
    if (name == "blockquote") {
      nest(quoted_, opens);
      read_.saysMore = true;
    }
  }

  void list(bool ordered, bool opens, std::string_view tag) {
    const std::int64_t start =
        std::clamp(parseInteger(attributeOf(tag, "start")).value_or(1), -kMaxListStart, kMaxListStart);
    if (opens) nextNumbers_.push_back(ordered ? std::optional(start) : std::nullopt);
    if (!opens && !nextNumbers_.empty()) nextNumbers_.pop_back();
  }

  void item() {
    const std::size_t depth = std::clamp<std::size_t>(nextNumbers_.size(), 1, kMaxIndentedLists);
    write(std::string(kListIndent * (depth - 1), ' '));
    write(nextNumbers_.empty() || !nextNumbers_.back() ? "- " : std::to_string((*nextNumbers_.back())++) + ". ");
    markerEnd_ = read_.text.size();
  }

  void strike(bool opens) {
    const bool wasStruck = struck_ > 0;
    nest(struck_, opens);
    if (wasStruck != (struck_ > 0)) write("~");
    read_.saysMore = true;
  }

  void endLink() {
    Pill link = std::exchange(link_, {});
    link.user = userLinkedBy(link.url);
    if (link.user.empty() && link.label != link.url) write(" (" + link.url + ")");
    if (!link.user.empty() && quoted_ == 0 && read_.pills.size() < kMaxPills) read_.pills.push_back(std::move(link));
  }

  Formatted read_;
  Pill link_;                                             // The one that is open.
  std::vector<std::optional<std::int64_t>> nextNumbers_;  // Of each open list. One with bullets has none.
  std::size_t markerEnd_ = 0;                             // Where the latest item's own text begins.
  int fallback_ = 0;
  int quoted_ = 0;
  int struck_ = 0;
  int preformatted_ = 0;
};

}  // namespace

Formatted readHtml(std::string_view html) {
  HtmlReader reader;
  for (auto open = html.find('<'); open != std::string_view::npos; open = html.find('<')) {
    const auto close = html.find('>', open);
    if (close == std::string_view::npos) break;
    reader.text(html.substr(0, open));
    reader.tag(html.substr(open + 1, close - open - 1));
    html.remove_prefix(close + 1);
  }
  reader.text(html);
  return std::move(reader).finish();
}

}  // namespace turnpike::channels::matrix

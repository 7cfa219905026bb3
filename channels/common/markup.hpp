#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "base/text/strings.hpp"

/// What the platforms' text formats have in common.
namespace turnpike::channels {

inline std::string escapeHtml(std::string_view text) {
  return replaceAll(replaceAll(replaceAll(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

/// For a value between double quotes.
inline std::string escapeAttribute(std::string_view text) { return replaceAll(escapeHtml(text), "\"", "&quot;"); }

inline std::string enclose(std::string_view tag, std::string_view html) {
  return fmt::format("<{0}>{1}</{0}>", tag, html);
}

/// The start of `text` that is at most `limit` UTF-16 units long.
std::string_view firstUnits(std::string_view text, std::size_t limit);
bool fits(std::string_view text, std::size_t limit);

/// Tidies the text on either side of a mention that is being removed, so that the two read well when joined.
/// `@bot: go`, `go, @bot` and `go @bot now` become `go`, `go` and `go now`.
void joinAroundMention(std::string& before, std::string_view& after);

}  // namespace turnpike::channels

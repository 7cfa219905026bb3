#include "channels/common/markup.hpp"

#include "base/text/unicode.hpp"

namespace turnpike::channels {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::size_t kMaxShortcodeBytes = 100;

void skipSpaces(std::string_view& text) {
  while (text.starts_with(' ') || text.starts_with(kNoBreakSpace)) {
    text.remove_prefix(text.starts_with(' ') ? 1 : kNoBreakSpace.size());
  }
}

bool startsWithShortcode(std::string_view text) {
  const auto end = text.substr(0, kMaxShortcodeBytes).find_first_of(": \n", 1);
  return text.starts_with(':') && end != std::string_view::npos && text[end] == ':';
}

/// Leaves what belongs to the next word, as in `!status` and `:+1:`.
void skipAddressMark(std::string_view& text) {
  if (startsWithShortcode(text)) return;
  for (const std::string_view mark : {":", ",", "：", "，", ";", ".", "!", "-", "–", "—"}) {
    if (!text.starts_with(mark)) continue;
    const std::string_view rest = text.substr(mark.size());
    const bool standsAlone = trim(rest.substr(0, 1)).empty() || rest.starts_with(kNoBreakSpace);
    if (standsAlone || mark == ":" || mark == "," || mark == "：" || mark == "，") text = rest;
    return;
  }
}

}  // namespace

std::string_view firstUnits(std::string_view text, std::size_t limit) {
  std::size_t end = 0;
  for (std::size_t units = 0; end < text.size();) {
    const Character next = firstCharacter(text.substr(end));
    units += next.code > 0xFFFF ? 2 : 1;
    if (units > limit) break;
    end += next.bytes.size();
  }
  return text.substr(0, end);
}

bool fits(std::string_view text, std::size_t limit) { return firstUnits(text, limit).size() == text.size(); }

void joinAroundMention(std::string& before, std::string_view& after) {
  before.erase(before.find_last_not_of(' ') + 1);
  skipSpaces(after);
  if (before.empty() || before.ends_with('\n')) {
    skipAddressMark(after);
    skipSpaces(after);
  } else if (after.empty() || contains(std::string_view(",.?\n"), after.front()) || after == "!") {
    if (before.ends_with(',')) before.pop_back();
  } else {
    before += ' ';
  }
}

}  // namespace turnpike::channels

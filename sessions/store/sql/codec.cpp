#include "sessions/store/sql/codec.hpp"

#include <algorithm>

#include "base/text/unicode.hpp"

namespace turnpike::sessions::sql {

void appendJsonText(std::string& json, const std::string& text) {
  const auto needsNoEscape = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, needsNoEscape)) {
    json.append(1, '"').append(text).append(1, '"');
  } else {
    json += toText(repairUtf8(text) == text ? Json(text) : Json(std::vector<unsigned char>(text.begin(), text.end())));
  }
}

}  // namespace turnpike::sessions::sql

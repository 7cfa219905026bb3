#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace turnpike {

/// Without ASCII white space at either end.
std::string_view trim(std::string_view text);

/// Changes ASCII letters only.
std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replaceAll(std::string_view text, std::string_view from, std::string_view to);

/// The whole of `text` as a decimal number.
std::optional<std::int64_t> parseInteger(std::string_view text);

/// The most times in a row that `of` occurs.
std::size_t longestRun(std::string_view text, char of);

/// At most `bytes` of `text`, cut between characters, then an ellipsis if anything was cut.
std::string shorten(std::string_view text, std::size_t bytes);

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::ranges::find(range, value) != std::ranges::end(range);
}

template <class Map>
std::vector<std::string> keysOf(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& each : map) keys.push_back(each.first);
  return keys;
}

}  // namespace turnpike

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"

/// What the commands print. All of it is safe in a terminal.
namespace turnpike::cli {

/// Columns that are written a page at a time, with the header before the first. A later page may widen them.
class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row header) : widths_(header.size()), header_(std::move(header)) {}

  /// Each row has a cell for each column. A cell takes one line, and an empty one shows as `-`.
  std::string page(std::vector<Row> rows);

 private:
  std::vector<std::size_t> widths_;
  Row header_;  // Until it is written.
};

/// A member as text: a string as it is, nothing for null, and JSON for the rest.
std::string fieldText(const Json& object, std::string_view key);

/// In ASCII, whose escapes lose nothing.
std::string jsonLine(const Json& value);
std::string jsonLines(const Json::array_t& values);

}  // namespace turnpike::cli

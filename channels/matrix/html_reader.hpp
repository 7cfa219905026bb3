#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace turnpike::channels::matrix {

/// A link to a user, which clients show as a mention.
struct Pill {
  std::string user;
  std::string label;
  std::string url;
  std::size_t at = 0;  // Of its label, in the text.
};

/// What a `formatted_body` shows, less its reply fallback.
struct Formatted {
  std::string text;         // With Markdown's marks, and struck text between `~`.
  bool saysMore = false;    // It has a quotation, struck text or a spoiler, which `body` need not show.
  std::vector<Pill> pills;  // Outside quotations.
};

/// Takes any text, well formed or not.
Formatted readHtml(std::string_view html);

}  // namespace turnpike::channels::matrix

#include "base/text/shell.hpp"

#include "base/text/strings.hpp"

namespace turnpike {

std::string shellWord(std::string_view word) {
  constexpr std::string_view kBare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  if (!word.empty() && word.find_first_not_of(kBare) == std::string_view::npos) return std::string(word);
  return "'" + replaceAll(word, "'", R"('\'')") + "'";
}

}  // namespace turnpike

#pragma once

#include <string>
#include <string_view>

namespace turnpike {

/// The characters with which a shell chains, substitutes or redirects.
constexpr std::string_view kShellOperators = ";&|$<>`\n";

constexpr bool isShellOperator(char c) { return kShellOperators.find(c) != std::string_view::npos; }

/// `word` as a shell reads it back unchanged. It is quoted only if it has to be.
std::string shellWord(std::string_view word);

}  // namespace turnpike

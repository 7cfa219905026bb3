#pragma once

#include <string_view>

namespace turnpike::bench {

/// Ends every reply, so that the stand-in knows when a turn is over.
constexpr std::string_view kLastWord = "Done.";

/// An ACP agent on standard input and output, for any number of sessions. A prompt that ends in `deploy` asks for a
/// permission first, and one that ends in a number streams that many bytes.
void runAgent();

}  // namespace turnpike::bench

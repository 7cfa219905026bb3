#pragma once

#include <string>
#include <string_view>

namespace turnpike {

/// One line of `turnpike doctor`. It never holds a secret.
struct Finding {
  enum class Level { ok, warning, broken };

  Level level = Level::ok;
  std::string what;
  std::string fix;  // Empty if the level is ok.

  /// For an error that reads "the cause; the fix". `usualFix` is for one that gives only its cause.
  static Finding ofError(const std::string& message, std::string_view usualFix) {
    const auto advice = message.rfind("; ");
    if (advice == std::string::npos) return {Level::broken, message, std::string(usualFix)};
    return {Level::broken, message.substr(0, advice), message.substr(advice + 2)};
  }
};

}  // namespace turnpike

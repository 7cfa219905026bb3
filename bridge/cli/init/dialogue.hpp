#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace turnpike::cli {

/// Gets the answers that no flag gave: from a person at a terminal, from a pipe's lines, or from the defaults.
class Dialogue {
 public:
  enum class Source { terminal, pipe, defaults };

  /// Takes an answer, or says what is wrong with it.
  using Taker = std::function<Result<>(const std::string&)>;

  Dialogue(Source source, int input) : source_(source), input_(input) {}

  /// Gives `take` what a flag has `given`, or else an answer, or else `fallback`. Only a person is asked twice.
  Result<> settle(const std::string& given, std::string_view question, const std::string& fallback, const Taker& take);

  bool asks() const { return source_ != Source::defaults; }

 private:
  Result<std::string> ask(std::string_view question, const std::string& fallback);

  /// None once the input has ended, or a pipe has fallen silent.
  Result<std::optional<std::string>> readLine() const;

  Source source_;
  int input_;
};

/// Refuses what could not be shown, or written to the config as it is.
Result<> checkTyped(std::string_view text);

}  // namespace turnpike::cli

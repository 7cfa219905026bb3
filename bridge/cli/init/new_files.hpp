#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace turnpike::cli {

struct NewFile {
  std::filesystem::path path;
  std::optional<std::string> text;  // None for a folder.
};

/// Fails if anything has that name, even a link to nothing.
Result<> checkAbsent(const std::filesystem::path& path);

/// Makes all of them or none, and overwrites nothing. One that is already just as wanted is left as it is.
Result<> createFiles(const std::vector<NewFile>& files);

}  // namespace turnpike::cli

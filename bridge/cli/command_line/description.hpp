#pragma once

#include <CLI/CLI.hpp>

#include "bridge/cli/command_line/usage.hpp"

namespace turnpike::cli {

/// All that CLI11 was told of the commands and their flags.
Usage describeProgram(const CLI::App& app);

}  // namespace turnpike::cli

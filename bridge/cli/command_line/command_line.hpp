#pragma once

namespace turnpike::cli {

/// Runs the command that the program's arguments name, and gives the exit status.
int runCommandLine(int count, char** arguments);

}  // namespace turnpike::cli

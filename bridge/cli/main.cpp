#include "bridge/cli/command_line/command_line.hpp"

int main(int count, char** arguments) { return turnpike::cli::runCommandLine(count, arguments); }

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "config/starter.hpp"

namespace turnpike::cli {

/// Each is empty where its flag was not given.
struct InitOptions {
  std::string platform;
  std::string agent;
  std::vector<std::string> agentCommand;
  std::vector<std::string> allow;
  std::string cwd;
  config::Answers more;  // By platformFlags().
  bool yes = false;
};

/// The flags that the platforms add, and their help.
std::map<std::string, std::string> platformFlags();

int init(const std::filesystem::path& config, const InitOptions& options);

}  // namespace turnpike::cli

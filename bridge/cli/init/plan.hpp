#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "bridge/cli/init/dialogue.hpp"
#include "bridge/cli/init/init.hpp"

namespace turnpike::cli {

/// All that `init` has been told.
struct FirstPlan {
  std::string platform;
  config::PlatformGuide guide;
  config::Starter channel;
  std::vector<std::string> allow;
  std::string protocol;
  config::Starter agent;
  std::string newFolder;  // To make beside the config, for the agent. May be empty.
};

Result<FirstPlan> planFirstConfig(const InitOptions& options, Dialogue& dialogue);

std::string firstConfig(const FirstPlan& plan);
std::string nextSteps(const FirstPlan& plan, const std::filesystem::path& config);

}  // namespace turnpike::cli

#include "agents/acp/profiles/launch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <system_error>

#include "agents/acp/profiles/profile.hpp"
#include "agents/acp/profiles/settings_files.hpp"
#include "base/crypto.hpp"
#include "base/text/strings.hpp"

namespace turnpike::agents::acp {
namespace {

/// An agent's own account must be able to read from it, and no other account may write to it.
Result<std::filesystem::path> handOverFolder() {
  std::error_code ignored;
  auto folder =
      absolute(std::filesystem::temp_directory_path(ignored) / fmt::format("turnpike-{}", geteuid()), ignored);
  if (mkdir(folder.c_str(), 0700) == 0) chmod(folder.c_str(), 0755);
  struct stat status = {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return fail("{} is not a folder that only this account can write to", folder.string());
  }
  return folder;
}

Result<std::string> writeForAgent(process::Options& options, std::string_view name, std::string_view text) {
  const auto folder = handOverFolder();
  if (!folder) return fail(folder.error());
  // Named by its content and renamed into place, since another agent may be reading it.
  std::string file = *folder / fmt::format("{}-{}", sha256Hex(options.user + std::string(text)).substr(0, 16), name);
  const std::string draft = *folder / secureRandomHex(8);
  std::ofstream stream(draft);
  const bool written = chmod(draft.c_str(), options.user.empty() ? 0600 : 0644) == 0 && stream << text << std::flush;
  if (!written || rename(draft.c_str(), file.c_str()) != 0) {
    unlink(draft.c_str());
    return fail("{} cannot be written", file);
  }
  if (options.sandbox && !contains(options.sandbox->read, folder->string())) options.sandbox->read.push_back(*folder);
  return file;
}

}  // namespace

std::string Launch::variable(const std::string& name, std::string otherwise) const {
  const auto found = options.env.find(name);
  return found == options.env.end() || found->second.empty() ? std::move(otherwise) : found->second;
}

std::string Launch::home() const {
  if (std::string given = variable("HOME"); !given.empty()) return given;
  return process::homeOf(options.user).value_or("/");
}

Result<std::string> Launch::handOver(std::string_view name, std::string_view text) {
  acting_.reset();
  auto file = writeForAgent(options, name, text);
  acting_.emplace(account_);
  return file;
}

bool Launch::distrust(const std::vector<std::string>& settings, const std::vector<std::string>& instructions) {
  if (trustsRepository || options.cwd == home()) return false;
  const auto found = findInRepository(options.cwd, settings);
  if (found.empty()) return false;
  prepared.untrustedFor = found.front();
  prepared.instructions = instructionsInRepository(options.cwd, instructions);
  return true;
}

Preparations prepareLaunch(process::Options& options, bool trustsRepository) {
  const Profile* named = profileOfCommand(options.command);
  const auto account = process::accountOf(options.user).value_or(std::nullopt);  // The launch reports a missing one.
  Preparations all;
  for (const Profile& profile : profiles()) {
    if (profile.prepare == nullptr) continue;
    Launch launch(options, trustsRepository, account);
    if (named != nullptr && named != &profile) {
      launch.prepared.whyMayNotAsk = fmt::format("its command looks like that of {}", named->name);
    } else if (const Result<> done = profile.prepare(launch); !done) {
      launch.prepared.whyMayNotAsk = done.error().message;
    }
    all.emplace(profile.name, std::move(launch.prepared));
  }
  return all;
}

}  // namespace turnpike::agents::acp

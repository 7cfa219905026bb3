#include "sessions/policy/workspace.hpp"

#include "base/text/regex.hpp"
#include "base/text/strings.hpp"
#include "sessions/policy/call_type.hpp"
#include "sessions/policy/globs.hpp"

namespace turnpike::sessions {
namespace {

// Of one lookup, which must fit on a command line.
constexpr std::size_t kMaxLookedUpPaths = 2000;
constexpr std::size_t kMaxLookedUpBytes = std::size_t{100} << 10U;

std::string joinedPath(std::string_view name, const std::string& folder) {
  return name.starts_with('/') || folder.empty() ? std::string(name) : (folder + "/").append(name);
}

}  // namespace

bool hasPercentEscape(std::string_view path) {
  return contains(path, '%') && searchRegex("%[[:xdigit:]]{2}", path).value_or(true);
}

bool isLiteralPath(std::string_view path) {
  return path.find_first_of("*?\\") == std::string::npos && path.find_first_of("~@$") != 0 && trim(path) == path &&
         path.find("://") == std::string::npos && !contains(path, '\0') && !hasPercentEscape(path) &&
         !contains(split(path, '/'), "..");
}

bool folderHolds(std::string_view folder, std::string_view path) {
  return path.starts_with(folder) && (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

Workspace::Workspace(const Request& request)
    : facts_(request.disk),
      checkoutTree_(request.checkoutTree),
      checkoutSource_(request.checkoutSource),
      root_(resolvePath(request.cwd, "")),
      realRoot_(root_),
      home_(request.home.empty() ? "/~" : resolvePath(request.home, "")) {
  for (const auto& [path, target] : facts_.links) links_.emplace(path, target);
  if (links_.contains(root_)) realRoot_ = links_.at(root_);
  addPath(root_, "");
}

std::optional<std::string_view> Workspace::relative(std::string_view resolved) const {
  if (root_.empty()) {
    if (resolved.starts_with('/') || folderHolds("..", resolved)) return std::nullopt;
    return resolved == "." ? "" : resolved;
  }
  if (!folderHolds(root_, resolved)) return std::nullopt;
  resolved.remove_prefix(root_.size());
  return resolved.substr(resolved.starts_with('/') ? 1 : 0);
}

std::vector<std::string> Workspace::globsOf(const Rule& rule) const {
  std::vector<std::string> globs = pathGlobs(rule, home_);
  for (std::size_t index = 0, written = globs.size(); index < written && !checkoutSource_.empty(); ++index) {
    if (!folderHolds(checkoutSource_, globs[index])) continue;
    globs.push_back(std::string(checkoutTree_) + globs[index].substr(checkoutSource_.size()));
  }
  return globs;
}

bool Workspace::hasTooMany() const { return paths_.size() > kMaxLookedUpPaths || pathBytes_ > kMaxLookedUpBytes; }

void Workspace::addPath(std::string_view name, const std::string& folder) {
  if (isRemote() || hasTooMany()) return;
  std::string path = joinedPath(name, folder);
  if (!path.starts_with('/') || contains(path, '\0')) return;
  const std::size_t bytes = path.size();
  if (paths_.insert(std::move(path)).second) pathBytes_ += bytes;
}

std::vector<std::string> Workspace::paths() const {
  return hasTooMany() ? std::vector<std::string>() : std::vector(paths_.begin(), paths_.end());
}

std::optional<std::string> Workspace::target(std::string_view name, const std::string& folder) const {
  const std::string path = joinedPath(name, folder);
  std::string resolved = resolvePath(path, "");
  if (isRemote() || (resolved == root_ && !contains(split(path, '/'), ".."))) return resolved;
  usedDisk_ = true;
  if (facts_.state == DiskState::unknown || hasTooMany() || !paths_.contains(path)) return std::nullopt;
  const auto link = links_.find(path);
  const std::string real(link == links_.end() ? resolved : link->second);
  return realRoot_ != "/" && folderHolds(realRoot_, real) ? root_ + real.substr(realRoot_.size()) : real;
}

std::optional<std::vector<std::string>> Workspace::foundIn(const std::string& folder) const {
  usedDisk_ = true;
  if (facts_.state != DiskState::known || hasTooMany()) return std::nullopt;
  std::vector<std::string> found;
  std::size_t bytes = 0;
  for (const std::string& path : facts_.found) {
    bytes += path.size();
    if (folderHolds(folder, path)) found.push_back(path);
  }
  return bytes < kEnoughFoundBytes ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace turnpike::sessions

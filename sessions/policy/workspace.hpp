#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sessions/model/policy.hpp"
#include "sessions/model/request.hpp"

namespace turnpike::sessions {

/// A call's folder and home, and what is known of the disk around them.
class Workspace {
 public:
  /// `request` must outlive it.
  explicit Workspace(const Request& request);

  /// Without a final slash. Empty if the call names no folder.
  const std::string& root() const { return root_; }

  /// If the agent's is not known, a folder that stands for it.
  const std::string& home() const { return home_; }

  /// The globs of a rule's `path`. One that names a file in the source also stands for that file in the checkout.
  std::vector<std::string> globsOf(const Rule& rule) const;

  bool isRemote() const { return facts_.state == DiskState::remote; }

  /// A resolved path from the root: empty for the root itself, and none for a path outside it.
  std::optional<std::string_view> relative(std::string_view resolved) const;

  /// Adds a path to those that are looked up. Of any other, and of all if there are too many, nothing is known.
  void addPath(std::string_view name, const std::string& folder);
  std::vector<std::string> paths() const;

  /// Where `name` leads from `folder`, through every link. One inside the workspace starts with root(), even if that is
  /// itself a link. None if it is not known.
  std::optional<std::string> target(std::string_view name, const std::string& folder) const;

  /// What the search found in a resolved folder. None if there may be more.
  std::optional<std::vector<std::string>> foundIn(const std::string& folder) const;

  /// Whether any answer so far has depended on the disk.
  bool usedDisk() const { return usedDisk_; }

 private:
  bool hasTooMany() const;

  const DiskFacts& facts_;
  std::string_view checkoutTree_;
  std::string_view checkoutSource_;
  std::string root_;
  std::string realRoot_;
  std::string home_;
  std::map<std::string_view, std::string_view> links_;
  std::set<std::string> paths_;
  std::size_t pathBytes_ = 0;
  mutable bool usedDisk_ = false;
};

/// Whether it holds `%` and two hex digits.
bool hasPercentEscape(std::string_view path);

/// Agents' file tools expand, decode or trim some names, and so would open another file than the one that was checked.
bool isLiteralPath(std::string_view path);

/// Whether `path` is `folder` or is under it. Both are resolved.
bool folderHolds(std::string_view folder, std::string_view path);

}  // namespace turnpike::sessions

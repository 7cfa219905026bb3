#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

/// Looking at the file system. All of this may block.
namespace turnpike::process {

using Path = std::filesystem::path;

/// Whether `path` is `folder` or lies below it, going by their names alone.
bool isWithin(const Path& path, const Path& folder);

/// Where a path leads.
struct Resolved {
  Path real;                   // With no link in it. Empty if the links form a loop.
  std::map<Path, Path> links;  // Each link on the way, and its text.
  bool exists = false;         // False too if we may not look.
};

/// `path` must be absolute.
Resolved resolve(const Path& path);

bool isFolder(const Path& path);

/// Whether `folder` is the top of a git work tree.
bool isRepository(const Path& folder);

/// The top of the git work tree that holds `folder`, which must be absolute.
std::optional<Path> repositoryOf(Path folder);

/// Whether programs need what is in this folder, so that it cannot be hidden whole.
bool isSystemFolder(const Path& folder);

/// The first bytes of an ordinary file. Empty if it is anything else, or cannot be read at once.
std::string readStart(const Path& file, std::size_t maxBytes);

}  // namespace turnpike::process

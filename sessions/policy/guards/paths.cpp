#include <algorithm>

#include "base/text/strings.hpp"
#include "sessions/policy/globs.hpp"
#include "sessions/policy/guards/guards.hpp"

namespace turnpike::sessions {
namespace {

/// A guard's `path`. It covers what is under it. One with no folder matches in any folder, and a relative one also
/// matches a path outside the workspace.
class GuardedPath {
 public:
  GuardedPath(std::string glob, const Workspace& workspace)
      : glob_(std::move(glob)), workspace_(workspace), rootCounts_(rootIsUnderIt()) {}

  bool covers(const std::string& path, bool (*matches)(std::string_view, std::string_view) = matchesPathGlob) const {
    if (glob_.starts_with('/')) return matches(glob_ + "/**", path);
    const auto relative = workspace_.relative(path);
    if (relative && !relative->empty() && matches(glob_ + "/**", *relative)) return true;
    if (relative && contains(glob_, '/') && !rootCounts_) return false;
    // The folders above the workspace could have the pattern's name by chance.
    return matches("**/" + glob_, path) || matches("**/" + glob_ + "/**", rootCounts_ ? path : relative.value_or(path));
  }

  /// By its name alone.
  bool isUnder(const std::string& folder) const {
    const std::string start(literalStart(glob_));
    return contains(start, '/') && folderHolds(folder, resolvePath(start, workspace_.root()));
  }

  /// Globs for whole paths, in which `*` also matches `/`. They find all that it covers, and maybe more.
  std::vector<std::string> searchGlobs() const {
    std::string glob = replaceAll(glob_.ends_with("/**") ? glob_.substr(0, glob_.size() - 3) : glob_, "/**/", "/*");
    if (glob.starts_with("**/")) glob.erase(0, 3);
    if (glob.starts_with('/')) return {glob};
    if (!matchesGlob("*/" + glob, workspace_.root())) return {"*/" + glob};
    return {workspace_.root() + "/" + glob, workspace_.root() + "/*/" + glob};  // Or the search would end at once.
  }

 private:
  /// Whether the workspace is inside the pattern's first folder, as `deploy` is for `deploy/prod/**`. A pattern of one
  /// folder, such as `tmp/**`, does not count, since the workspace's path could hold that name by chance.
  bool rootIsUnderIt() const {
    const auto folders = split(literalStart(glob_), '/');
    return folders.size() > 1 && !folders[1].empty() && contains(split(workspace_.root(), '/'), folders.front());
  }

  std::string glob_;
  const Workspace& workspace_;
  bool rootCounts_;
};

/// By an agent's file tool, into a name that cannot be told here.
bool mayBeRewritten(std::string_view name) {
  return name.starts_with('@') || contains(name, '\\') || hasPercentEscape(name);
}

Match matchName(const GuardedPath& guarded, const std::string& name, const std::string& base,
                const Workspace& workspace) {
  const std::string resolved = resolvePath(name, base);
  if (guarded.covers(resolved)) return Match::yes;
  const auto target = workspace.target(name, base);
  if (target && *target != resolved && guarded.covers(*target)) return Match::yes;
  return target ? Match::no : Match::unknown;
}

Match matchTree(const GuardedPath& guarded, const std::string& folder, const Workspace& workspace) {
  if (workspace.isRemote()) return guarded.isUnder(folder) ? Match::maybe : Match::no;
  const auto found = workspace.foundIn(folder);
  if (!found) return Match::unknown;
  const auto covered = [&](const std::string& path) { return guarded.covers(path); };
  if (std::ranges::any_of(*found, covered)) return Match::maybe;
  // The search did not go below what it found.
  for (const std::string& glob : guarded.searchGlobs()) {
    if (std::ranges::any_of(*found, [&](const std::string& path) { return matchesGlob(glob, path); }))
      return Match::unknown;
  }
  return Match::no;
}

}  // namespace

Match matchPath(const Rule& guard, const CallPart& part, const Workspace& workspace) {
  Match best = part.folders.empty() ? Match::unknown : Match::no;
  for (std::string& glob : workspace.globsOf(guard)) {
    const GuardedPath guarded(std::move(glob), workspace);
    for (const std::string& base : part.bases) {
      for (const std::string& name : part.names) {
        best = std::max(best, matchName(guarded, name, base, workspace));
        if (best == Match::yes) return best;
        const bool expands = part.expands && name.find_first_of("*?[{") != std::string::npos;
        if (expands && guarded.covers(resolvePath(name, base), mayExpandToMatch)) best = Match::maybe;
        if (part.guardedText.lines.empty() && mayBeRewritten(name)) best = Match::maybe;
      }
    }
    for (const Tree& tree : part.trees) {
      for (const std::string& folder : part.folders) {
        const std::string resolved = resolvePath(tree.name, folder);
        // The search went by the link's name, which says nothing of what its target holds.
        const auto target = workspace.target(tree.name, folder);
        if (target && *target != resolved && guarded.isUnder(*target)) best = Match::maybe;
        if (target != resolved && contains(split(tree.name, '/'), "..")) best = std::max(best, Match::unknown);
        best = std::max(best, matchTree(guarded, resolved, workspace));
      }
    }
  }
  return best;
}

std::vector<std::string> searchGlobsOf(const Rule& guard, const Workspace& workspace) {
  std::vector<std::string> all;
  for (std::string& glob : workspace.globsOf(guard)) {
    for (const std::string& each : GuardedPath(std::move(glob), workspace).searchGlobs())
      all.push_back(escapeBrackets(each));
  }
  return all;
}

}  // namespace turnpike::sessions

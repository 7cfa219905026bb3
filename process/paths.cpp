#include "process/paths.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <string_view>
#include <system_error>

#include "base/text/strings.hpp"
#include "process/descriptor.hpp"

namespace turnpike::process {
namespace {

constexpr int kMaxLinks = 40;  // The kernel's limit.

constexpr auto kSystemFolders = std::to_array<std::string_view>(
    {"/",         "/etc",           "/etc/default",   "/etc/pki",       "/etc/pki/tls",   "/etc/pki/tls/certs",
     "/etc/ssl",  "/etc/ssl/certs", "/opt",           "/srv",           "/usr",           "/usr/bin",
     "/usr/lib",  "/usr/local",     "/usr/local/bin", "/usr/local/etc", "/usr/local/lib", "/usr/local/share",
     "/usr/sbin", "/usr/share",     "/var",           "/var/lib"});

}  // namespace

bool isWithin(const Path& path, const Path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

Resolved resolve(const Path& path) {
  Resolved resolved{.real = "/"};
  std::deque<Path> rest(path.begin(), path.end());
  std::error_code error;
  for (int followed = 0; !rest.empty();) {
    const Path name = std::move(rest.front());
    rest.pop_front();
    if (name.empty() || name == ".") continue;
    const Path next = name == ".." ? resolved.real.parent_path() : resolved.real / name;
    if (const Path target = std::filesystem::read_symlink(next, error); error) {
      resolved.real = next;
    } else {
      if (++followed > kMaxLinks) return {};
      resolved.links.emplace(next, target);
      rest.insert(rest.begin(), target.begin(), target.end());
    }
  }
  resolved.exists = std::filesystem::exists(resolved.real, error);
  return resolved;
}

bool isFolder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool isRepository(const Path& folder) {
  std::error_code ignored;
  return exists(folder / ".git", ignored);
}

std::optional<Path> repositoryOf(Path folder) {
  for (; !isRepository(folder); folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return std::nullopt;
  }
  return folder;
}

bool isSystemFolder(const Path& folder) { return contains(kSystemFolders, folder.native()); }

std::string readStart(const Path& file, std::size_t maxBytes) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return {};
  const Fd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(maxBytes, '\0');
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(::read(fd.get(), bytes.data(), bytes.size()), 0)));
  return bytes;
}

}  // namespace turnpike::process

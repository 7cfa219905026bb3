#include "process/stamp.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "base/crypto.hpp"

namespace turnpike::process {
namespace {

constexpr int kMaxStampedEntries = 2000;  // Below one watched folder. A change to any other goes unseen.

bool isSameMount(const Mounts::value_type& one, const Mounts::value_type& other) {
  return one.first == other.first && one.second.kind == other.second.kind && one.second.source == other.second.source;
}

std::string inodeOf(const Path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? fmt::format("{} {}\n", path.native(), status.st_ino) : "";
}

std::string lastWriteOf(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}.{}\n", path.native(), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string lastWritesIn(const Path& path) {
  std::string writes = lastWriteOf(path);
  std::error_code error;
  std::filesystem::recursive_directory_iterator entry(path, error);
  for (int count = 0; !error && entry != end(entry) && count < kMaxStampedEntries; ++count, entry.increment(error)) {
    writes += lastWriteOf(entry->path());
  }
  return writes;
}

}  // namespace

Result<std::string> stampOf(const Options& options, const std::optional<Mounts>& mounts, const PrivateFiles& ours,
                            const std::vector<std::string>& watched) {
  const auto account = accountOf(options.user);
  if (!account) return fail(account.error());
  if (mounts && !std::ranges::equal(*mounts, planMounts(options, *account, ours), isSameMount)) {
    return fail("its sandbox would now show other files");
  }
  const ActingAs acting(*account);
  std::string seen;
  for (const auto& [path, mount] : mounts.value_or(Mounts())) seen += inodeOf(path);
  for (const std::string& path : watched) seen += lastWritesIn(path);
  return sha256Hex(seen);
}

}  // namespace turnpike::process

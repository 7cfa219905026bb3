#include "agents/acp/profiles/settings_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/log.hpp"
#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "process/paths.hpp"

namespace turnpike::agents::acp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSettingsBytes = std::size_t{256} << 10U;  // A larger file is not read.

/// `opened` is the file's link in /proc, so that it cannot be swapped between the checks and the read.
Result<std::string> readOpened(const fs::path& opened, const fs::path& within) {
  std::error_code error;
  const fs::path inside = fs::read_symlink(opened, error).lexically_relative(fs::canonical(within, error));
  if (inside.empty() || *inside.begin() == "..") return fail("it leads out of {}", within.string());
  if (!fs::is_regular_file(opened, error)) return fail("it is not a file");
  std::ifstream stream(opened);
  if (!stream) return fail("this account may not read it");
  std::string text(kMaxSettingsBytes + 1, '\0');
  text.resize(static_cast<std::size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > kMaxSettingsBytes) return fail("it is over {} KiB", kMaxSettingsBytes >> 10U);
  return text;
}

Error unreadable(const fs::path& file, std::string_view why) {
  return {visibleLine(fmt::format("{} cannot be read: {}", file.string(), why))};
}

/// `folder` and the folders above it, up to the top of its git repository. Outermost first.
std::vector<fs::path> foldersInRepository(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (fs::path each = folder; each.has_relative_path(); each = each.parent_path()) {
    folders.insert(folders.begin(), each);
    if (process::isRepository(each)) return folders;
  }
  return {folder};
}

}  // namespace

Result<std::string> readSettingsFile(const fs::path& file, const fs::path& within) {
  const int descriptor = ::open(file.c_str(), O_PATH | O_CLOEXEC);
  if (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR)) return std::string();
  if (descriptor < 0) return fail(unreadable(file, std::generic_category().message(errno)));
  auto text = readOpened(fmt::format("/proc/self/fd/{}", descriptor), within);
  ::close(descriptor);
  if (!text) return fail(unreadable(file, text.error().message));
  return text;
}

Result<Json> readJsonSettings(const fs::path& file, const fs::path& within) {
  const auto text = readSettingsFile(file, within);
  if (!text) return fail(text.error());
  if (trim(*text).empty()) return Json::object();
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < kMaxJsonDepth; };
  Json settings = Json::parse(*text, shallow, false, true);
  if (!settings.is_object()) return fail(unreadable(file, "it is not a JSON object"));
  return settings;
}

std::vector<std::string> listInRepository(const std::string& folder, std::string_view file, std::string_view section,
                                          std::string_view key) {
  const auto settings = readJsonSettings(fs::path(folder) / file, foldersInRepository(folder).front());
  if (settings) return stringsAt(member(*settings, section), key);
  log::warn("a repository's own denials do not apply, as {}", settings.error().message);
  return {};
}

std::vector<fs::path> findInRepository(const std::string& folder, const std::vector<std::string>& names) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::path& each : foldersInRepository(folder)) {
    for (const std::string& name : names) {
      if (fs::symlink_status(each / name, ignored).type() != fs::file_type::not_found) found.push_back(each / name);
    }
  }
  return found;
}

std::string instructionsInRepository(const std::string& folder, const std::vector<std::string>& names) {
  const fs::path top = foldersInRepository(folder).front();
  std::vector<std::string> texts;
  std::string instructions;
  for (const fs::path& file : findInRepository(folder, names)) {
    const auto text = readSettingsFile(file, top);
    if (!text) log::warn("a repository's instructions are left out, as {}", text.error().message);
    if (!text || trim(*text).empty() || contains(texts, *text)) continue;
    texts.push_back(*text);
    instructions += fmt::format("The repository's instructions, from {}:\n\n{}\n\n", file.string(), trim(*text));
  }
  return instructions;
}

}  // namespace turnpike::agents::acp

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "base/text/strings.hpp"
#include "bridge/cli/doctor/doctor.hpp"
#include "process/bubblewrap.hpp"
#include "process/mounts.hpp"
#include "process/run.hpp"

namespace turnpike::cli {
namespace {

constexpr Duration kProbeTimeout = 30s;
constexpr std::size_t kMaxProbeBytes = std::size_t{1} << 20U;

/// Prints each of the files that it can open.
constexpr std::string_view kProbe = R"(printf '%s\n' "$TURNPIKE_PROBE" | while IFS= read -r file; do
  if (: <"$file") 2>/dev/null; then printf '%s\n' "$file"; fi
done)";

/// The agent's own command stays among the arguments, so that the sandbox opens what it names.
process::Options probeOf(process::Options launch, const process::PrivateFiles& ours) {
  launch.command.insert(launch.command.begin(), {"/bin/sh", "-c", std::string(kProbe), "sh"});
  launch.env["TURNPIKE_PROBE"] = join(ours.files, "\n");
  return launch;
}

std::vector<Finding> findingsOfMounts(const process::Mounts& mounts) {
  using Kind = process::Mount::Kind;
  std::vector<std::string> readable{"the system"};
  std::vector<std::string> writable{"a private /tmp"};
  for (const auto& [path, mount] : mounts) {
    const Kind outer = process::mountOf(mounts, path.parent_path()).second.kind;
    if (mount.kind == outer || (outer == Kind::filtered && process::isSystemFolder(path.parent_path()))) continue;
    if (mount.kind == Kind::read && outer != Kind::write) readable.push_back(path);
    if (mount.kind == Kind::write) writable.push_back(path);
    if (mount.kind == Kind::privateHome) writable.push_back("a private home, kept in " + mount.source.string());
  }
  return {{Finding::Level::ok, "can write to " + join(writable, ", ")},
          {Finding::Level::ok, "can read " + join(readable, ", ")}};
}

}  // namespace

Task<std::vector<Finding>> diagnoseSandbox(Executor& executor, net::Network& network, process::Options launch,
                                           process::PrivateFiles ours) {
  std::vector<Finding> found;
  if (!process::trySandbox(launch.user)) co_return found;  // addRisks() gives the cause.
  const auto probed =
      co_await process::runToEnd(executor, network.spawn(probeOf(launch, ours)), kProbeTimeout, kMaxProbeBytes);
  if (!probed || probed->status != 0) {
    const std::string why = probed ? probed->errors : probed.error().message;
    found.push_back({Finding::Level::broken, "its sandbox does not start: " + why, "check its cwd and sandbox"});
  } else if (!probed->output.empty()) {
    found.push_back({Finding::Level::broken, "its sandbox shows " + replaceAll(trim(probed->output), "\n", ", "),
                     "move that to a folder which holds only the bridge's files"});
  } else {
    const auto account = process::accountOf(launch.user).value_or(std::nullopt);
    found = findingsOfMounts(process::planMounts(launch, account, ours));
    found.insert(found.begin(), {Finding::Level::ok, "a command in its sandbox could open none of the bridge's files"});
  }
  co_return found;
}

}  // namespace turnpike::cli

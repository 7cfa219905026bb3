#include <unistd.h>

#include <algorithm>

#include "sessions/store/maintenance.hpp"
#include "sessions/store/postgres/postgres.hpp"
#include "sessions/store/sqlite/sqlite.hpp"

namespace turnpike::sessions {
namespace {

constexpr Duration kLongestDiagnosis = 2s;  // The check of the pages stops here, and says so.
constexpr sql::Timeouts kDiagnosticTimeouts{.silence = 1400ms, .work = 1s};
constexpr Duration kHarmlessSkew = 1s;
constexpr std::uintmax_t kMegabyte = 1 << 20;
constexpr std::uintmax_t kLowDiskBytes = 100 * kMegabyte;

Finding findingOf(std::string_view store, const std::string& error) {
  return Finding::ofError(fmt::format("{}: {}", store, error), "check `store`");
}

std::string describeSchema(std::int64_t format) {
  if (format == sql::kNoFormat) return "empty; its tables will be made at the first start";
  return fmt::format("schema version {}{}", format, format < sql::kFormat ? ", which the next start will migrate" : "");
}

Finding diagnoseFile(const std::filesystem::path& file) {
  const std::string name = "SQLite store " + file.string();
  if (::access(file.c_str(), F_OK) != 0 && !sql::hasLog(file))
    return {.what = name + " will be made at the first start"};
  if (::access(file.c_str(), R_OK | W_OK) != 0 && ::access(file.c_str(), F_OK) == 0) {
    return {Finding::Level::broken, name + " cannot be written by this account", "run as its owner, or chown it"};
  }
  try {
    sql::Sqlite database(file, sql::Sqlite::Access::readOnly);
    const std::int64_t format = database.checkedFormat();
    database.requireNotMoved();
    const bool whole = database.checkPages(kLongestDiagnosis);
    return {.what = fmt::format("{}: {}{}", name, describeSchema(format),
                                whole ? "" : "; too large to check whole here, as `backup` does")};
  } catch (const sql::DatabaseError& error) {
    return findingOf(name, error.what());
  }
}

Finding diagnoseClock(sql::Postgres& database) {
  const auto now = [] { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); };
  const Time before = now();
  const Time theirs{Duration(database.number("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint"))};
  const Duration skew = theirs - std::clamp(theirs, before, std::max(before, now()));
  if (std::chrono::abs(skew) <= kHarmlessSkew) return {.what = "PostgreSQL's clock agrees with this machine's"};
  return {Finding::Level::warning,
          fmt::format("PostgreSQL's clock is {} {} this machine's", formatDuration(std::chrono::abs(skew)),
                      skew > 0ms ? "ahead of" : "behind"),
          "run NTP on both; expiries and loops follow each node's own clock"};
}

}  // namespace

std::vector<Finding> diagnoseSqlite(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.has_parent_path() ? file.parent_path() : ".";
  if (::access(folder.c_str(), W_OK | X_OK) != 0) {
    return {{Finding::Level::broken,
             fmt::format("the store's folder {} is missing or cannot be written", folder.string()),
             "create it for this account, or set another `store`"}};
  }
  std::vector<Finding> findings{diagnoseFile(file)};
  std::error_code unknown;
  const std::uintmax_t free = std::filesystem::space(folder, unknown).available;
  if (!unknown && free < kLowDiskBytes) {
    findings.push_back({free < kMegabyte ? Finding::Level::broken : Finding::Level::warning,
                        fmt::format("the store's disk has only {} MB free", free / kMegabyte),
                        "free some space, and consider setting `retention`"});
  }
  return findings;
}

std::vector<Finding> diagnosePostgres(const std::string& url) {
  constexpr std::string_view kName = "PostgreSQL store";
  try {
    const sql::DatabaseUrl address(url);
    sql::requireOwnSession(address);
    sql::Postgres database(address, {.timeouts = kDiagnosticTimeouts});
    const std::int64_t format = sql::formatOf(database);
    sql::requireKnownFormat(format);
    if (database.number("SELECT current_setting('transaction_read_only')::boolean") != 0) {
      return {findingOf(kName, "the server is read-only; point `store` at the primary")};
    }
    if (format < sql::kFormat &&
        database.number("SELECT COALESCE(has_schema_privilege(current_schema(), 'CREATE'), FALSE)") == 0) {
      return {findingOf(kName, "this user cannot create tables; make it the owner of the database or schema")};
    }
    return {{.what = fmt::format("{}: {}", kName, describeSchema(format))}, diagnoseClock(database)};
  } catch (const sql::DatabaseError& error) {
    return {findingOf(kName, error.what())};
  }
}

}  // namespace turnpike::sessions

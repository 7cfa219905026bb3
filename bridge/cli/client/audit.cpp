#include "bridge/cli/client/api_client.hpp"
#include "bridge/cli/client/audit_format.hpp"
#include "bridge/cli/commands.hpp"
#include "bridge/cli/output.hpp"

namespace turnpike::cli {
namespace {

Result<net::Fields> auditQuery(const AuditOptions& options, Time now) {
  net::Fields query;
  if (!options.actor.empty()) query.emplace_back("actor", options.actor);
  if (!options.session.empty()) query.emplace_back("session", options.session);
  std::vector<Time> bounds;
  for (const auto& [name, given] : net::Fields{{"since", options.since}, {"until", options.until}}) {
    if (given.empty()) continue;
    const auto moment = parseMoment(given, now);
    if (!moment) return fail("--{} {}", name, moment.error().message);
    query.emplace_back(name, formatTime(*moment));
    bounds.push_back(*moment);
  }
  if (bounds.size() == 2 && bounds.front() >= bounds.back()) {
    return fail("--since must be before --until; a date stands for the start of its day");
  }
  return query;
}

}  // namespace

int audit(const Remote& remote, const AuditOptions& options) {
  const auto format = sessions::named<AuditFormat>(options.format);
  if (!format) return complain({"--format must be table, jsonl or csv"}, kExitBadInput);
  const auto runtime = net::makeRuntime();
  const auto query = auditQuery(options, runtime->now());
  if (!query) return complain(query.error(), kExitBadInput);
  auto client = ApiClient::open(*runtime, remote);
  if (!client) return complain(client.error(), kExitBadInput);

  AuditWriter writer(*format);
  const auto write = [&](const Json::array_t& events) { return emit(writer.page(events)); };
  return conclude(runToEnd(*runtime, client->eachPage("/events", *query, "events", write)));
}

}  // namespace turnpike::cli

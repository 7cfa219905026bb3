#include <algorithm>

#include "base/log.hpp"
#include "bridge/api/health.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/routes.hpp"

namespace turnpike::api {
namespace {

constexpr int kMaxLoopsInStatus = 100;  // /v1/loops lists them all.

Json backlogOf(const std::string& channel, const std::vector<sessions::BacklogStat>& backlogStats) {
  Json backlog = Json::object();
  for (const std::string_view name : namesOf(sessions::Backlog())) backlog[std::string(name)] = 0;
  for (const sessions::BacklogStat& stat : backlogStats) {
    if (stat.channel == channel) backlog[std::string(nameOf(stat.backlog))] = stat.count;
  }
  return backlog;
}

Json stateAndProblem(const PartHealth& health) {
  return {{"state", health.state}, {"problem", orNull(health.problem)}};
}

Json channelsOf(const HealthReport& report) {
  Json channels = Json::object();
  for (const auto& [name, health] : report.channels) {
    channels[name] = stateAndProblem(health);
    channels[name].update({{"type", health.type},
                           {"agent", health.agent},
                           {"backlog", report.backlogs ? backlogOf(name, *report.backlogs) : Json()},
                           {"undelivered_since", orNull(health.undeliveredSince)}});
  }
  return channels;
}

Json agentsOf(const HealthReport& report) {
  Json agents = Json::object();
  for (const auto& [name, health] : report.agents) {
    agents[name] = stateAndProblem(health);
    agents[name].update({{"type", health.type}, {"waiting_turns", health.waiting}, {"spares", health.spares}});
  }
  return agents;
}

Json drainOf(const Services& services) {
  const auto left = services.drain.timeLeft();
  return {{"node", services.node},
          {"draining", left.has_value()},
          {"deadline", left ? Json(formatTime(services.executor.now() + *left)) : Json()},
          {"running_turns", services.drain.runningTurns()}};
}

}  // namespace

/// It answers even while the store is down.
Task<net::Response> getStatus(Call call) {
  const Services& services = call.services;
  const HealthReport report = co_await checkHealth(call.services);
  Json nodes = Json::array();
  if (report.backlogs && services.store.clustered()) {
    const auto cluster = co_await call.read(sessions::query::Members());
    if (!cluster) co_return cluster.error();
    for (const sessions::Member& each : *cluster) nodes.push_back(each.node);
  }
  Json pausedLoops = Json::array();
  if (report.backlogs) {
    const sessions::query::LoopsWithProblems query{kMaxLoopsInStatus};
    const auto loops = co_await call.read(query);
    if (!loops) co_return loops.error();
    for (const sessions::LoopAndSession& each : *loops) pausedLoops.push_back(view(each, services));
  }
  co_return jsonResponse({{"node", services.node},
                          {"nodes", nodes},
                          {"version", services.version},
                          {"config", stateAndProblem(report.config)},
                          {"store", stateAndProblem(report.store)},
                          {"channels", channelsOf(report)},
                          {"agents", agentsOf(report)},
                          {"drain", drainOf(services)},
                          {"failing_loops", pausedLoops}});
}

Task<net::Response> getDrain(Call call) { co_return jsonResponse(drainOf(call.services)); }

Task<net::Response> beginDrain(Call call) {
  const auto given = call.text("timeout");
  if (!given) co_return given.error();
  const auto timeout = given->empty() ? Result<Duration>(runner::kDefaultDrainTimeout) : parseDuration(*given);
  if (!timeout) co_return problem(400, fmt::format("timeout: {}", timeout.error().message));
  log::info("a drain was asked for by {}", call.actor().text());
  call.services.drain.begin(*timeout);
  co_return jsonResponse(drainOf(call.services), 202);
}

Task<net::Response> getHealth(Call /*call*/) { co_return jsonResponse({{"status", "ok"}}); }

Task<net::Response> getReadiness(Call call) {
  if (!call.services.recovered) co_return problem(503, "Recovery is not done.");
  for (const auto& [name, info] : call.services.channels) {
    const bool connecting = !info.standby && info.channel->health().state == channels::Health::State::connecting;
    if (connecting) co_return problem(503, "A channel is still connecting.");
  }
  if (!co_await call.read(sessions::query::Ping())) co_return problem(503, "The store does not answer.");
  // This route needs no token, so it causes a write only to see whether a fault has passed.
  sessions::MonitoredStore& commits = call.services.commits;
  if (!commits.problem().empty()) co_await commits.check();
  if (!commits.problem().empty()) co_return problem(503, "The store takes no changes.");
  co_return jsonResponse({{"status", "ready"}});
}

Task<net::Response> listIgnored(Call call) {
  const auto page = call.page();
  if (!page) co_return page.error();
  const auto after = positionAfter(*page);
  if (!after) co_return unknownCursor();
  const auto cursor = static_cast<std::uint64_t>(*after);

  const auto fits = [&](std::string_view filter, const std::string& value) {
    const std::string wanted = call.parameter(filter);
    return wanted.empty() || wanted == value;
  };
  std::vector<runner::Metrics::Ignored> found;
  for (const auto& each : call.services.metrics.ignored) {
    if (cursor != 0 && (page->newestFirst ? each.id >= cursor : each.id <= cursor)) continue;
    if (fits("channel", each.channel) && fits("user", each.message.user) && fits("message", each.message.message)) {
      found.push_back(each);
    }
  }
  if (page->newestFirst) std::ranges::reverse(found);
  found.resize(std::min(found.size(), static_cast<std::size_t>(page->limit)));
  co_return call.listing("ignored", found, page->limit);
}

}  // namespace turnpike::api

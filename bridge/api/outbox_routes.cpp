#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/routes.hpp"
#include "bridge/runner/registry.hpp"

namespace turnpike::api {
namespace {

/// Reads `OWNER.INDEX`. Anything else gives a query that finds nothing.
sessions::query::OutputByKey outputNamed(const std::string& id) {
  const std::size_t dot = id.rfind('.');
  if (dot == std::string::npos) return {};
  const auto index = parseInteger(std::string_view(id).substr(dot + 1));
  if (!index || !std::in_range<int>(*index)) return {};
  return {id.substr(0, dot), static_cast<int>(*index)};
}

/// The output that the path names, with what it shows, if it is dead or waiting.
Task<OrProblem<sessions::OutputContents>> findUndelivered(const Call& call) {
  auto found = co_await call.find(outputNamed(call.id), "output");
  if (found && !found->output.progress.dead && found->output.wanted <= found->output.progress.delivered) {
    co_return refuse(409, "That output was already delivered or dropped.");
  }
  co_return found;
}

/// By channel and then by id, for the rooms whose platform has a name for them.
using RoomNames = std::map<std::string, std::map<std::string, std::string>>;

/// Each platform is asked once, as for a text that mentions each room on a line of its own.
Task<RoomNames> roomNamesOf(const Call& call, const std::vector<sessions::Output>& outputs) {
  RoomNames names;
  for (const sessions::Output& output : outputs) {
    if (!contains(output.place.room, '\n')) names[output.channel].try_emplace(output.place.room);
  }
  for (auto& each : names) {
    const auto platform = call.services.dispatcher.registry().platform(each.first);
    if (!platform) continue;
    const std::vector<std::string> rooms = keysOf(each.second);
    const std::string named = co_await platform->withNames("#" + join(rooms, "\n#"));
    const auto lines = split(named, '\n');
    for (std::size_t at = 0; at < rooms.size() && lines.size() == rooms.size(); ++at) {
      if (lines[at] != "#" + rooms[at]) each.second[rooms[at]] = lines[at];
    }
  }
  co_return names;
}

/// Each output's view(), with the fields that take a lookup.
Task<OrProblem<Json>> outputViews(const Call& call, std::vector<sessions::Output> outputs) {
  RoomNames names = co_await roomNamesOf(call, outputs);
  Json views = Json::array();
  for (const sessions::Output& output : outputs) {
    Json whole = view(output, call.services);
    const std::string& name = names[output.channel][output.place.room];
    whole["room_name"] = orNull(name);
    whole["droppable"] = whole["state"] != "done";
    if (output.kind == sessions::OutputKind::card) {
      const sessions::query::InteractionById query{{output.owner}};
      const auto row = co_await call.readUnfiltered(query);
      if (!row) co_return tl::unexpected(row.error());
      if (*row && (*row)->pending()) whole["droppable"] = false;
    }
    views.push_back(std::move(whole));
  }
  co_return views;
}

/// Gives the output as it then stands.
Task<net::Response> changeOutput(const Call& call, sessions::Changes changes, std::string_view done) {
  const auto committed = co_await call.services.store.commit(changes);
  if (!committed) co_return problem(503, committed.error().message);
  log::info("output={} {} by {}", call.id, done, call.actor().text());
  const auto found = co_await call.find(outputNamed(call.id), "output");
  if (!found) co_return found.error();
  const std::vector<sessions::Output> changed{found->output};
  const auto views = co_await outputViews(call, changed);
  co_return views ? jsonResponse(views->front()) : views.error();
}

}  // namespace

Task<net::Response> listOutputs(Call call) {
  const std::string state = net::field(call.query, "state").value_or("dead");
  if (state != "dead" && state != "waiting") co_return problem(400, "state must be dead or waiting.");
  const auto page = co_await call.pageAfter(outputNamed(call.parameter("after")));
  if (!page) co_return page.error();
  const sessions::query::Outputs query{state == "dead", *page};
  auto outputs = co_await call.read(query);
  if (!outputs) co_return outputs.error();
  const bool more = std::ssize(*outputs) == page->limit;
  if (more) outputs->pop_back();
  const auto views = co_await outputViews(call, *std::move(outputs));
  if (!views) co_return views.error();
  co_return jsonResponse({{"outputs", *views}, {"next", more ? views->back().at("id") : Json()}});
}

Task<net::Response> retryOutput(Call call) {
  const auto found = co_await findUndelivered(call);
  if (!found) co_return found.error();
  sessions::Changes changes;
  changes.retried = {found->output};
  co_return co_await changeOutput(call, std::move(changes), "retried");
}

Task<net::Response> dropOutput(Call call) {
  const auto found = co_await findUndelivered(call);
  if (!found) co_return found.error();
  const auto* row = std::get_if<sessions::Interaction>(&found->subject);
  if (found->output.kind == sessions::OutputKind::card && row && row->pending()) {
    co_return problem(409,
                      fmt::format("Without this card, nobody would see its request. Retire {} first.", row->id.text));
  }
  sessions::Changes changes;
  changes.dropped = {found->output};
  co_return co_await changeOutput(call, std::move(changes), "dropped");
}

}  // namespace turnpike::api

#include <cstdio>
#include <functional>
#include <set>
#include <utility>

#include "base/text/invisible.hpp"
#include "base/text/strings.hpp"
#include "bridge/cli/client/api_client.hpp"
#include "bridge/cli/client/formats.hpp"
#include "bridge/cli/commands.hpp"
#include "net/http/url.hpp"

namespace turnpike::cli {
namespace {

constexpr std::size_t kMaxRequestCodeBytes = 4;

/// One command's calls to the bridge, one after another, and its output.
class AdminClient {
 public:
  AdminClient(net::Runtime& runtime, ApiClient& client, bool json) : runtime_(runtime), client_(client), json_(json) {}

  Result<Json> get(std::string path) { return finish(client_.get(std::move(path), {}, 0ms)); }
  Result<Json> post(std::string path, Json body) { return finish(client_.post(std::move(path), std::move(body))); }

  Result<> show(const Json& answer, const std::string& text) const { return emit(json_ ? jsonLine(answer) : text); }

  /// Reports one of several changes: as a line now, or as `item`, if any, in the list that `showChanges` prints.
  Result<> noteChange(Json item, std::string_view line) {
    if (!item.is_null()) changes_.push_back(std::move(item));
    return json_ ? Result<>() : emit(visibleLine(line) + "\n");
  }

  /// What was changed before a failure is still shown.
  Result<> showChanges(const char* name, const Result<>& outcome) const {
    if (!outcome && changes_.empty()) return outcome;
    return show(Json::object({{name, changes_}}), "").and_then([&] { return outcome; });
  }

  Result<> list(const ListLayout& layout, net::Fields filters) {
    std::erase_if(filters, [](const auto& filter) { return filter.second.empty(); });
    return json_ ? listAsJson(layout, filters) : listAsTable(layout, filters);
  }

  /// The interaction with this id, or the only pending one with this code. Codes repeat across conversations.
  Result<Json> request(const std::string& idOrCode) {
    if (idOrCode.size() > kMaxRequestCodeBytes) return get("/interactions/" + net::urlEncode(idOrCode));
    const ListLayout& layout = kPendingLayout;
    Json::array_t found;
    const auto keep = [&](const Json::array_t& items) {
      for (const Json& item : items) {
        if (stringAt(item, "code") == uppercase(idOrCode)) found.push_back(item);
      }
      return Result<>();
    };
    if (const auto done = eachPage(layout, {{"status", "pending"}}, keep); !done) return fail(done.error());
    if (found.size() == 1) return found.front();
    if (found.empty()) {
      return fail("no pending request has the code \"{}\"; turnpike pending lists them", visibleLine(idOrCode));
    }
    return fail("{} pending requests have that code, so nothing was done; give the id of one:\n{}", found.size(),
                trim(Table(layout.header).page(rowsOf(layout, found))));
  }

  Result<Json::array_t> all(const ListLayout& layout) {
    Json::array_t found;
    const auto keep = [&](const Json::array_t& items) {
      found.insert(found.end(), items.begin(), items.end());
      return Result<>();
    };
    return eachPage(layout, {}, keep).map([&] { return std::move(found); });
  }

 private:
  Result<> eachPage(const ListLayout& layout, const net::Fields& filters, const ApiClient::PageHandler& handle) {
    return runToEnd(runtime_, client_.eachPage(layout.path, filters, layout.name, handle));
  }

  std::vector<Table::Row> rowsOf(const ListLayout& layout, const Json::array_t& items) const {
    std::vector<Table::Row> rows;
    for (const Json& item : items) rows.push_back(layout.row(item, runtime_.now()));
    return rows;
  }

  Result<> listAsTable(const ListLayout& layout, const net::Fields& filters) {
    Table table(layout.header);
    bool any = false;
    const auto write = [&](const Json::array_t& items) -> Result<> {
      if (items.empty()) return {};
      any = true;
      return emit(table.page(rowsOf(layout, items)));
    };
    return eachPage(layout, filters, write).and_then([&] {
      return emit(any ? layout.footer : layout.whenEmpty + "\n");
    });
  }

  /// All pages as one. A failure part-way leaves it unclosed, so that it cannot pass for the whole list.
  Result<> listAsJson(const ListLayout& layout, const net::Fields& filters) {
    std::string unwritten = fmt::format(R"({{"{}":[)", layout.name);
    const char* separator = "";
    const auto write = [&](const Json::array_t& items) {
      for (const Json& item : items) unwritten.append(std::exchange(separator, ",")).append(trim(jsonLine(item)));
      return emit(std::exchange(unwritten, {}));
    };
    return eachPage(layout, filters, write).and_then([] { return emit("],\"next\":null}\n"); });
  }

  Result<Json> finish(Task<ApiReply> call) {
    return runToEnd(runtime_, std::move(call)).map_error([](const ApiError& error) { return Error{error.message}; });
  }

  net::Runtime& runtime_;
  ApiClient& client_;
  bool json_;
  Json::array_t changes_;
};

int operate(const Remote& remote, const AdminOptions& options, const std::function<Result<>(AdminClient&)>& work,
            int statusOnFailure = kExitBadInput) {
  const auto runtime = net::makeRuntime();
  auto client = ApiClient::open(*runtime, remote);
  if (!client) return printError(client.error(), kExitBadInput);
  AdminClient bridge(*runtime, *client, options.json);
  return exitStatusOf(work(bridge), statusOnFailure);
}

int showList(const Remote& remote, const AdminOptions& options, const ListLayout& layout, const net::Fields& filters) {
  return operate(remote, options, [&](AdminClient& bridge) { return bridge.list(layout, filters); });
}

/// Posts to one of a request's routes, and shows the row that comes back.
int actOnRequest(const Remote& remote, const AdminOptions& options, std::string_view route, const Json& body,
                 std::string (*describe)(const Json& row)) {
  return operate(remote, options, [&](AdminClient& bridge) -> Result<> {
    const auto row = bridge.request(options.target);
    if (!row) return fail(row.error());
    const auto after =
        bridge.post(fmt::format("/interactions/{}/{}", net::urlEncode(stringAt(*row, "id")), route), body);
    if (!after) return fail(after.error());
    return bridge.show(*after, describe(*after));
  });
}

int castVote(const Remote& remote, const AdminOptions& options, const char* decision) {
  return actOnRequest(remote, options, "respond", {{"decision", decision}, {"reason", options.reason}}, voteResult);
}

/// False if it was settled already.
Result<bool> retireOne(AdminClient& bridge, const Json& row, const std::string& reason) {
  const std::string id = stringAt(row, "id");
  const auto path = fmt::format("/sessions/{}/interactions/retire", net::urlEncode(stringAt(row, "session_id")));
  const auto answer = bridge.post(path, {{"ids", Json::array({id})}, {"reason", reason}});
  if (!answer) return fail(answer.error());
  const bool retired = contains(stringsAt(*answer, "retired"), id);
  const std::string line =
      fmt::format("{} {} ({}).", retired ? "Retired" : "Already settled, so not retired:", stringAt(row, "code"),
                  requestSummary(row));
  return bridge.noteChange(retired ? Json(id) : Json(), line).map([&] { return retired; });
}

/// False if any was settled already. All are found first, so that a mistyped one changes nothing.
Result<bool> retireAll(AdminClient& bridge, const AdminOptions& options) {
  Json::array_t rows;
  for (const std::string& target : options.targets) {
    auto row = bridge.request(target);
    if (!row) return fail("{}: {}", visibleLine(target), row.error().message);
    if (!contains(rows, *row)) rows.push_back(*std::move(row));
  }
  bool all = true;
  for (const Json& row : rows) {
    const auto retired = retireOne(bridge, row, options.reason);
    if (!retired) return fail(retired.error());
    all = all && *retired;
  }
  return all;
}

Result<> changeEach(AdminClient& bridge, const std::vector<std::string>& ids, const char* action, const char* done) {
  for (const std::string& id : ids) {
    const auto answer = bridge.post(fmt::format("/outbox/{}/{}", net::urlEncode(id), action), Json::object());
    if (!answer) return fail("{}: {}", visibleLine(id), answer.error().message);
    if (auto noted = bridge.noteChange(*answer, fmt::format("{} {}.", done, id)); !noted) return noted;
  }
  return {};
}

/// All are found first, so that a mistyped one changes nothing.
Result<> revokeEach(AdminClient& bridge, const AdminOptions& options) {
  const auto granted = bridge.all(kAccessLayout);
  if (!granted) return fail(granted.error());
  std::set<std::string> ids;
  for (const std::string& target : options.targets) {
    bool found = false;
    for (const Json& each : *granted) {
      if (!options.channel.empty() && stringAt(each, "channel") != options.channel) continue;
      if (target != stringAt(each, "actor") && target != "person:" + stringAt(each, "person")) continue;
      ids.insert(stringAt(each, "id"));
      found = true;
    }
    if (!found) {
      return fail(
          "\"{}\" was not let in on request, so nothing was done; turnpike access list shows who was, and anyone else "
          "is in the config's allow",
          visibleLine(target));
    }
  }
  for (const std::string& id : ids) {
    const auto answer = bridge.post(fmt::format("/access/{}/revoke", net::urlEncode(id)), Json::object());
    if (!answer) return fail(answer.error());
    const std::string who = nameWithId(stringAt(*answer, "name"), stringAt(*answer, "actor"));
    const std::string line = fmt::format("Revoked the access of {} to {}.", who, stringAt(*answer, "channel"));
    if (auto noted = bridge.noteChange(*answer, line); !noted) return noted;
  }
  return {};
}

int changeOutputs(const Remote& remote, const AdminOptions& options, const char* action, const char* done) {
  return operate(remote, options, [&](AdminClient& bridge) {
    return bridge.showChanges("outputs", changeEach(bridge, options.targets, action, done));
  });
}

}  // namespace

int showStatus(const Remote& remote, const AdminOptions& options) {
  const auto report = [](AdminClient& bridge) {
    return bridge.get("/status").and_then(
        [&](const Json& status) { return bridge.show(status, statusReport(status)); });
  };
  return operate(remote, options, report, kExitFailure);
}

int showSessions(const Remote& remote, const AdminOptions& options) {
  return showList(remote, options, kSessionsLayout, {{"channel", options.channel}, {"state", options.state}});
}

int showPending(const Remote& remote, const AdminOptions& options) {
  if (options.target.empty()) {
    return showList(remote, options, kPendingLayout, {{"status", "pending"}, {"session", options.session}});
  }
  return operate(remote, options, [&](AdminClient& bridge) {
    return bridge.request(options.target).and_then([&](const Json& row) {
      return bridge.show(row, requestInFull(row));
    });
  });
}

int showOutbox(const Remote& remote, const AdminOptions& options) {
  return showList(remote, options, kOutboxLayout, {{"state", options.state}});
}

int showIgnored(const Remote& remote, const AdminOptions& options) {
  const net::Fields filters{{"channel", options.channel}, {"user", options.user}, {"message", options.message}};
  return showList(remote, options, kIgnoredLayout, filters);
}

int showLoops(const Remote& remote, const AdminOptions& options) { return showList(remote, options, kLoopsLayout, {}); }

int showAccess(const Remote& remote, const AdminOptions& options) {
  return showList(remote, options, kAccessLayout, {{"channel", options.channel}, {"state", options.state}});
}

int revokeAccess(const Remote& remote, const AdminOptions& options) {
  return operate(remote, options,
                 [&](AdminClient& bridge) { return bridge.showChanges("access", revokeEach(bridge, options)); });
}

int showConsoleLink(const Remote& remote, const AdminOptions& options) {
  return operate(remote, options, [&](AdminClient& bridge) -> Result<> {
    const auto link = bridge.post("/sign-in-links", Json::object());
    if (!link) return fail(link.error());
    if (!options.json) {
      fmt::print(stderr, "This link signs a browser in once, until {}:\n", visibleLine(stringAt(*link, "expires_at")));
    }
    return bridge.show(*link, visibleLine(stringAt(*link, "url")) + "\n");
  });
}

int approveRequest(const Remote& remote, const AdminOptions& options) { return castVote(remote, options, "approve"); }

int denyRequest(const Remote& remote, const AdminOptions& options) { return castVote(remote, options, "deny"); }

int reissueRequest(const Remote& remote, const AdminOptions& options) {
  return actOnRequest(remote, options, "reissue", Json::object(), reissueResult);
}

int retireRequests(const Remote& remote, const AdminOptions& options) {
  bool all = true;
  const int status = operate(remote, options, [&](AdminClient& bridge) {
    return bridge.showChanges("retired", retireAll(bridge, options).map([&](bool each) { all = each; }));
  });
  return status == 0 && !all ? kExitFailure : status;
}

int cancelTurn(const Remote& remote, const AdminOptions& options) {
  return operate(remote, options, [&](AdminClient& bridge) -> Result<> {
    const std::string path = fmt::format("/sessions/{}/cancel", net::urlEncode(options.target));
    Json body{{"cause", options.cause}};
    if (!options.turn.empty()) body["turn_id"] = options.turn;
    const auto answer = bridge.post(path, std::move(body));
    if (!answer) return fail(answer.error());
    const std::string turn = stringAt(*answer, "turn_id");
    const auto line = fmt::format("Ended {}, with the cause {}.", turn.empty() ? "the turn" : turn, options.cause);
    return bridge.show(*answer, visibleLine(line) + "\n");
  });
}

int retryOutputs(const Remote& remote, const AdminOptions& options) {
  return changeOutputs(remote, options, "retry", "Will try again to deliver");
}

int dropOutputs(const Remote& remote, const AdminOptions& options) {
  return changeOutputs(remote, options, "drop", "Dropped");
}

}  // namespace turnpike::cli

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "bridge/api/api.hpp"
#include "net/http/json_response.hpp"

namespace turnpike::api {

// Rows as the API publishes them. Absent values are null, and secrets are masked.

Json view(const sessions::Session& session, const Services& services);
Json view(const sessions::Turn& turn, const Services& services);
Json view(const sessions::Interaction& row, const Services& services);
Json view(const sessions::AuditEvent& event, const Services& services);
Json view(const sessions::TranscriptEntry& record, const Services& services);
Json view(const sessions::LoopAndSession& found, const Services& services);
Json view(const sessions::DailyUsage& daily, const Services& services);
Json view(const sessions::Output& output, const Services& services);
Json view(const sessions::Admission& admission, const Services& services);
Json view(const runner::Metrics::Ignored& ignored, const Services& services);

/// A value, or the problem to send instead.
template <class T>
using OrProblem = tl::expected<T, net::Response>;

/// The error for an OrProblem, as fail() makes the error for a Result.
template <class... Args>
tl::unexpected<net::Response> refuse(int status, fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(problem(status, fmt::format(format, std::forward<Args>(args)...)));
}

inline tl::unexpected<net::Response> refuse(int status, const Error& error) {
  return tl::unexpected(problem(status, error.message));
}

/// One authorised request, as its route sees it.
struct Call {
  Services& services;
  Token token;     // A copy, since a reload replaces the tokens at any wait. Empty on a route that is open to all.
  std::string id;  // From the path.
  net::Fields query;
  Json body;             // An object.
  bool ownOnly = false;  // The token may see only what it asked for itself.
  net::Fields headers;
  std::optional<sessions::Participant> person;  // See Caller. Only a route that is `forPeople` ever has one.

  sessions::Actor actor() const { return person ? person->actor() : sessions::Actor::Token{token.name}; }
  /// A person acts from their own channel, and with no groups: runner::asVoter() looks those up afresh.
  sessions::Participant actingIn(const std::string& channel) const;

  /// Which sessions the caller sees. Its `identities` are all of the caller's person's.
  sessions::Viewer viewer() const;
  /// Whether the policy takes some answer to the row from the caller, pending or not. It asks no platform.
  bool mayAnswer(const sessions::Interaction& row) const;
  /// For a room of a web channel. A token's own is for that token's person, and for `admin`.
  bool mayReadRoom(std::string_view room) const;

  /// A parameter of the query; empty if absent.
  std::string parameter(std::string_view name) const { return net::field(query, name).value_or(""); }

  /// Finds only what the caller may see, if the query has a `viewer` or a readVisible(). Use any other query only for
  /// a session or a request that was found so.
  template <class Query>
  Task<OrProblem<typename Query::Found>> read(Query what) const;

  /// For what decides an answer, and is not shown in it.
  template <class Query>
  Task<OrProblem<typename Query::Found>> readUnfiltered(Query what) const;

  /// The one row that a query names, or a 404 that says that there is no such `noun`.
  template <class Query>
  Task<OrProblem<typename Query::Found::value_type>> find(Query what, std::string_view noun) const;

  /// Reads until the result is worth sending, or for as long as `wait` says.
  template <class Query>
  Task<OrProblem<typename Query::Found>> poll(Query what) const;
  OrProblem<Instant> pollDeadline() const;

  /// `limit`, `after` and `order`. The page asks for one row more, which tells whether there is a next.
  OrProblem<sessions::query::Page> page() const;

  /// As page(), but `after` must name a row, which `lookup` would find.
  template <class Query>
  Task<OrProblem<sessions::query::Page>> pageAfter(Query lookup) const;

  /// `{name: [...], next}`, for rows that were read with the `limit` of a page().
  template <class Row>
  net::Response listing(std::string_view name, const std::vector<Row>& rows, int limit) const;

  /// Reads the query's page, and gives its listing().
  template <class Query>
  Task<net::Response> list(std::string_view name, Query what) const;

  /// A string in the body; empty if absent or null.
  OrProblem<std::string> text(std::string_view key, std::size_t maxBytes = std::string::npos) const;
};

using net::jsonResponse;

net::Response withHeader(net::Response response, std::string name, std::string_view value);

net::Response unknownCursor();

// visibility.cpp: the reads that the store cannot filter alone, since a caller also sees the requests that they may
// answer. A list is read on until its page is full.
Task<OrProblem<std::optional<sessions::Interaction>>> readVisible(const Call& call,
                                                                  sessions::query::InteractionById query);
Task<OrProblem<std::vector<sessions::Interaction>>> readVisible(const Call& call, sessions::query::Interactions query);
Task<OrProblem<std::vector<sessions::AuditEvent>>> readVisible(const Call& call, sessions::query::Events query);

template <class Query>
Task<OrProblem<typename Query::Found>> Call::read(Query what) const {
  if constexpr (requires { what.viewer; }) what.viewer = viewer();
  if constexpr (requires { readVisible(*this, what); }) {
    return readVisible(*this, std::move(what));
  } else {
    return readUnfiltered(std::move(what));
  }
}

template <class Query>
Task<OrProblem<typename Query::Found>> Call::readUnfiltered(Query what) const {
  auto found = co_await services.store.read(std::move(what));
  if (!found) co_return refuse(503, found.error());
  co_return *std::move(found);
}

template <class Query>
Task<OrProblem<typename Query::Found::value_type>> Call::find(Query what, std::string_view noun) const {
  auto found = co_await read(std::move(what));
  if (!found) co_return tl::unexpected(found.error());
  if (!*found) co_return refuse(404, "There is no such {}.", noun);
  co_return **std::move(found);
}

template <class Row>
bool endsWait(const std::vector<Row>& rows) {
  return !rows.empty();
}
inline bool endsWait(const std::optional<sessions::Interaction>& row) { return !row || !row->pending(); }

template <class Query>
Task<OrProblem<typename Query::Found>> Call::poll(Query what) const {
  const auto deadline = pollDeadline();
  if (!deadline) co_return tl::unexpected(deadline.error());
  while (true) {
    const auto seen = services.changes.count();
    auto found = co_await read(what);
    const Duration left = *deadline - services.executor.steadyNow();
    if (!found || endsWait(*found) || left <= 0ms) co_return found;
    co_await services.changes.next(seen, left);
  }
}

template <class Query>
Task<OrProblem<sessions::query::Page>> Call::pageAfter(Query lookup) const {
  auto wanted = page();
  if (!wanted || wanted->after.empty()) co_return wanted;
  const auto row = co_await read(std::move(lookup));
  if (!row) co_return tl::unexpected(row.error());
  if (!*row) co_return tl::unexpected(unknownCursor());
  co_return wanted;
}

/// Turns a store error or a refusal into a problem.
OrProblem<sessions::Accepted> accepted(const runner::SubmitResult& result);

/// Names the turn that an event acted on, or gives the problem.
Task<net::Response> turnResponse(Task<runner::SubmitResult> pending);

/// For a list of numbered rows: the number that `page` follows, or 0 at the start. Nullopt if it is no such number.
std::optional<std::int64_t> positionAfter(const sessions::query::Page& page);

template <class Row>
net::Response Call::listing(std::string_view name, const std::vector<Row>& rows, int limit) const {
  Json items = Json::array();
  for (const Row& row : rows | std::views::take(limit - 1)) items.push_back(view(row, services));
  const Json next = std::ssize(rows) == limit ? items.back()["id"] : Json();
  return jsonResponse({{name, std::move(items)}, {"next", next}});
}

template <class Query>
Task<net::Response> Call::list(std::string_view name, Query what) const {
  const auto rows = co_await read(what);
  co_return rows ? listing(name, *rows, what.page.limit) : rows.error();
}

}  // namespace turnpike::api

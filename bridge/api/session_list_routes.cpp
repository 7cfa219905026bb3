#include <algorithm>
#include <iterator>

#include "base/text/letter_case.hpp"
#include "base/text/strings.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/routes.hpp"
#include "bridge/api/search.hpp"
#include "bridge/runner/registry.hpp"

// Sessions, each with where it stands.
namespace turnpike::api {
namespace {

using sessions::Session;
using sessions::SessionOverview;
using sessions::TurnState;

constexpr std::size_t kTitleBytes = 200;
constexpr std::size_t kBytesMaskedForTitle = 4000;
constexpr std::size_t kBytesBeforeMatch = 40;

/// An open session's status, in the order of TurnState.
constexpr auto kSessionStatuses =
    sessions::names("interrupted", "stopped", "failed", "idle", "queued", "running", "waiting");
static_assert(kSessionStatuses.size() == namesOf(TurnState()).size());

std::string_view statusOf(const Session& session, const SessionOverview& overview) {
  if (session.state == sessions::SessionState::closed) return "closed";
  const auto& turn = overview.open ? overview.open : overview.recoverable ? overview.recoverable : overview.last;
  return kSessionStatuses.at(static_cast<std::size_t>(turn ? turn->state : TurnState::completed));
}

Json titleOf(std::string_view prompt, const Masker& masker) {
  if (prompt.size() > kBytesMaskedForTitle) {
    prompt = prompt.substr(0, kBytesMaskedForTitle);
    prompt.remove_suffix(masker.unfinishedBytes(prompt));
  }
  return trim(prompt).empty() ? Json() : Json(shorten(masker.mask(trim(prompt)), kTitleBytes));
}

Json chatOf(const Session& session, const sessions::Place& place, const Call& call) {
  const Services& services = call.services;
  const auto channel = services.channels.find(session.channel);
  if (channel == services.channels.end() || place.room.empty()) return {};
  const bool web = channel->second.channel->abilities().console;
  if (web && (call.person || !call.mayReadRoom(place.room))) return {};
  const std::string url = services.dispatcher.registry().linkTo({session.channel, place});
  return {{"room", place.room}, {"url", orNull(url)}, {"web", web}};
}

Json overviewView(const Session& session, const SessionOverview& overview, const Call& call) {
  const Services& services = call.services;
  const auto& turn = overview.open ? overview.open : overview.last;
  Json loops = Json::array();
  for (const auto& loop : overview.loops) loops.push_back(view(sessions::LoopAndSession{loop, session}, services));
  sessions::Place place = overview.loops.empty() ? sessions::Place() : overview.loops.front().place;
  if (turn) place = turn->place;
  Json whole = view(session, services);
  whole.update({{"title", titleOf(overview.opening, services.masker)},
                {"status", statusOf(session, overview)},
                {"turn", turn ? view(*turn, services) : Json()},
                {"recoverable_turn_id", overview.recoverable ? Json(overview.recoverable->id.text) : Json()},
                {"loops", std::move(loops)},
                {"chat", chatOf(session, place, call)},
                {"match", nullptr}});
  return whole;
}

/// Where the words are found once secrets are masked. The store searches the unmasked text, and if that alone decided,
/// a secret could be guessed a letter at a time.
std::optional<std::string> matchIn(std::vector<std::string> texts, const std::vector<std::string>& words,
                                   const Masker& masker) {
  for (std::string& text : texts) {
    text = masker.mask(text);
    const std::string lower = lowercaseLetters(text);
    if (std::ranges::any_of(words, [&](const std::string& word) { return lower.find(word) == std::string::npos; }))
      continue;
    const std::size_t at = lower.find(words.front());
    if (at <= kBytesBeforeMatch) return shorten(trim(text), kTitleBytes);
    const std::size_t start = std::min(at, text.find(' ', at - kBytesBeforeMatch));
    return "…" + shorten(trim(std::string_view(text).substr(start)), kTitleBytes);
  }
  return std::nullopt;
}

OrProblem<void> readSessionFilters(const Call& call, sessions::query::Sessions& query) {
  query.channel = call.parameter("channel");
  const std::string state = call.parameter("state");
  query.state = sessions::named<sessions::SessionState>(state);
  if (!state.empty() && !query.state) return refuse(400, "state must be open or closed.");

  const std::string status = call.parameter("status");
  if (const auto* found = std::ranges::find(kSessionStatuses, status); found != kSessionStatuses.end()) {
    query.turnState = static_cast<TurnState>(found - kSessionStatuses.begin());
  } else if (status == "closed" && state != "open") {
    query.state = sessions::SessionState::closed;
  } else if (!status.empty()) {
    return refuse(400, "status must be closed or, for an open session, one of {}.", fmt::join(kSessionStatuses, ", "));
  }

  const std::string mine = call.parameter("mine");
  if (!mine.empty() && mine != "true" && mine != "false") return refuse(400, "mine must be true or false.");
  query.onlyOwn = mine == "true";

  return searchWordsIn(call).map([&](std::vector<std::string> words) { query.words = std::move(words); });
}

/// A session moves when it changes, so in that order the cursor is `MILLISECONDS.ID`.
std::string cursorAt(const Session& session, bool byUpdate) {
  return byUpdate ? fmt::format("{}.{}", session.updatedAt.time_since_epoch().count(), session.id.text)
                  : session.id.text;
}

Task<OrProblem<sessions::query::Sessions>> sessionsWanted(const Call& call) {
  const std::string sort = call.parameter("sort");
  if (!sort.empty() && sort != "created" && sort != "updated")
    co_return refuse(400, "sort must be created or updated.");
  sessions::query::Sessions query{.byUpdate = sort == "updated"};
  const sessions::query::SessionById cursor{{call.parameter("after")}};
  auto page = call.page();
  if (!query.byUpdate) page = co_await call.pageAfter(cursor);
  if (!page) co_return tl::unexpected(page.error());
  query.page = *page;
  if (query.byUpdate && !page->after.empty()) {
    const std::size_t dot = page->after.find('.');
    const auto time = parseInteger(std::string_view(page->after).substr(0, dot));
    if (!time || dot == std::string::npos) co_return tl::unexpected(unknownCursor());
    query.afterUpdate = Time(Duration(*time));
    query.page.after = page->after.substr(dot + 1);
  }
  if (const auto read = readSessionFilters(call, query); !read) co_return tl::unexpected(read.error());
  co_return query;
}

struct ListedSession {
  Json item;
  std::string cursor;
};

/// Adds those of `rows` that the search finds, or all if there is none.
Task<OrProblem<void>> addListed(const Call& call, const sessions::query::Sessions& query,
                                const std::vector<Session>& rows, std::vector<ListedSession>& listed) {
  sessions::query::SessionOverviews details{.words = query.words};
  std::ranges::transform(rows, std::back_inserter(details.sessions), &Session::id);
  auto overviews = co_await call.read(details);
  if (!overviews) co_return tl::unexpected(overviews.error());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Session& session = rows[index];
    SessionOverview& overview = (*overviews)[index];
    Json item = overviewView(session, overview, call);
    if (!query.words.empty()) {
      overview.matches.push_back(session.id.text + " " + session.conversation);
      const auto match = matchIn(std::move(overview.matches), query.words, call.services.masker);
      if (!match) continue;
      item["match"] = *match;
    }
    listed.push_back({std::move(item), cursorAt(session, query.byUpdate)});
  }
  co_return OrProblem<void>();
}

}  // namespace

Task<net::Response> listSessions(Call call) {
  auto query = co_await sessionsWanted(call);
  if (!query) co_return query.error();
  const int limit = query->page.limit;
  std::vector<ListedSession> listed;
  while (std::ssize(listed) < limit) {
    const auto rows = co_await call.read(*query);
    if (!rows) co_return rows.error();
    const auto added = co_await addListed(call, *query, *rows, listed);
    if (!added) co_return added.error();
    if (std::ssize(*rows) < limit) break;
    query->page.after = rows->back().id.text;
    query->afterUpdate = rows->back().updatedAt;
  }
  Json items = Json::array();
  for (ListedSession& each : listed | std::views::take(limit - 1)) items.push_back(std::move(each.item));
  const Json next = std::ssize(listed) >= limit ? Json(listed[items.size() - 1].cursor) : Json();
  co_return jsonResponse(
      {{"sessions", std::move(items)}, {"channels", keysOf(call.services.channels)}, {"next", next}});
}

Task<net::Response> getSession(Call call) {
  const auto session = co_await findSession(call);
  if (!session) co_return session.error();
  const sessions::query::SessionOverviews query{{session->id}};
  const auto overviews = co_await call.read(query);
  co_return overviews ? jsonResponse(overviewView(*session, overviews->front(), call)) : overviews.error();
}

}  // namespace turnpike::api

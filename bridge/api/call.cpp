#include "bridge/api/call.hpp"

#include "base/text/strings.hpp"
#include "bridge/api/or_null.hpp"

namespace turnpike::api {
namespace {

constexpr int kDefaultPage = 100;
constexpr int kLargestPage = 1000;       // A larger `limit` gets a 400.
constexpr Duration kLongestWait = 5min;  // A longer `wait` gets a 400.

std::string_view statusTitle(int status) {
  switch (status) {
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 409: return "Conflict";
    case 413: return "Content Too Large";
    case 431: return "Request Header Fields Too Large";
    case 503: return "Service Unavailable";
    default: return "Error";
  }
}

}  // namespace

net::Response withHeader(net::Response response, std::string name, std::string_view value) {
  response.headers.emplace_back(std::move(name), value);
  return response;
}

net::Response problem(int status, std::string_view detail) {
  const Json body{{"type", "about:blank"}, {"title", statusTitle(status)}, {"status", status}, {"detail", detail}};
  return {status, {{"Content-Type", "application/problem+json"}}, toText(body)};
}

net::Response unknownCursor() {
  return problem(400, "after names nothing in this list. Pass the next of a page, or leave it out to start again.");
}

std::optional<std::int64_t> positionAfter(const sessions::query::Page& page) {
  if (page.after.empty()) return 0;
  const auto position = parseInteger(page.after);
  if (!position || *position < 0) return std::nullopt;
  return position;
}

Task<net::Response> turnResponse(Task<runner::SubmitResult> pending) {
  const auto done = accepted(co_await pending);
  if (!done) co_return done.error();
  co_return jsonResponse({{"turn_id", orNull(done->turn.text)}});
}

OrProblem<sessions::Accepted> accepted(const runner::SubmitResult& result) {
  if (!result) return refuse(503, result.error());
  return result->map_error([](const sessions::Refusal& refusal) {
    if (refusal.kind == sessions::Refusal::Kind::invalid) return problem(400, refusal.why.plain());
    return problem(refusal.kind == sessions::Refusal::Kind::forbidden ? 403 : 409, refusal.why.plain());
  });
}

OrProblem<sessions::query::Page> Call::page() const {
  const auto given = net::field(query, "limit");
  const auto limit = given ? parseInteger(*given) : kDefaultPage;
  if (!limit || *limit < 1 || *limit > kLargestPage) {
    return refuse(400, "limit must be a number from 1 to {}.", kLargestPage);
  }
  const std::string order = net::field(query, "order").value_or("oldest");
  if (order != "oldest" && order != "newest") return refuse(400, "order must be oldest or newest.");
  return sessions::query::Page{parameter("after"), static_cast<int>(*limit) + 1, order == "newest"};
}

OrProblem<Instant> Call::pollDeadline() const {
  const auto wait = parseDuration(net::field(query, "wait").value_or("0s"));
  if (!wait || *wait > kLongestWait) return refuse(400, "wait must be a duration like 30s, and at most 5m.");
  return services.executor.steadyNow() + *wait;
}

OrProblem<std::string> Call::text(std::string_view key, std::size_t maxBytes) const {
  const Json& value = member(body, key);
  if (!value.is_null() && !value.is_string()) return refuse(400, "{} must be a string.", key);
  std::string given = stringAt(body, key);
  if (given.size() > maxBytes) return refuse(400, "{} can hold at most {} bytes.", key, maxBytes);
  return given;
}

}  // namespace turnpike::api

#include "base/log.hpp"
#include "base/text/strings.hpp"
#include "bridge/api/access.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/routes.hpp"
#include "bridge/runner/registry.hpp"

namespace turnpike::api {
namespace {

constexpr Duration kCookieLife = 7 * 24h;
constexpr Duration kPersonsCookieLife = 24h;  // Short, since few platforms tell us of a closed account.

Json identityView(const Services& services, const Caller& caller) {
  const Token& token = caller.token;
  Json scopes = Json::array();
  for (const Scope scope : {Scope::ask, Scope::read, Scope::respond, Scope::admin}) {
    if (hasScope(token, scope)) scopes.push_back(sessions::nameOf(scope));
  }
  const sessions::Identity identity =
      caller.person ? caller.person->identity : sessions::Identity({}, sessions::Actor::Token{token.name});
  const sessions::Person person = services.dispatcher.registry().people.personOf(identity);
  Json actors = Json::array();
  for (const sessions::Identity& each : person.identities) actors.push_back(each.actor.text());
  return {{"name", token.name},
          {"scopes", std::move(scopes)},
          {"kind", caller.person ? "person" : "token"},
          {"actor", identity.actor.text()},
          {"actors", std::move(actors)},
          {"person", orNull(person.key)}};
}

/// The caller that a ticket stood in for, if this call is the one to spend it.
Task<OrProblem<std::optional<Caller>>> redeem(Services& services, std::string secret, sessions::TicketKind kind) {
  const auto held = co_await findTicket(services, std::move(secret), kind);
  if (!held) co_return refuse(503, held.error());
  if (!held->has_value()) co_return std::nullopt;
  const auto spent = co_await spendTicket(services, (*held)->row);
  if (!spent) co_return refuse(503, spent.error());
  if (!*spent) co_return std::nullopt;
  co_return (*held)->caller;
}

Task<OrProblem<Caller>> presentedCaller(const Call& call) {
  const std::string secret(trim(stringAt(call.body, "token")));
  const std::string code(trim(stringAt(call.body, "code")));
  if (secret.empty() == code.empty()) co_return refuse(400, "Send either token or code, as a string.");
  if (!secret.empty())
    co_return tokenWithSecret(call.services, secret).map([](const Token& token) { return Caller{token}; });
  const auto caller = co_await redeem(call.services, code, sessions::TicketKind::link);
  if (!caller) co_return tl::unexpected(caller.error());
  if (!caller->has_value())
    co_return tl::unexpected(unauthorized("That link was used, or has expired. Get a new one."));
  co_return **caller;
}

/// Ends the sign-ins that the request's cookies stand for. Gives the problem, if there is one.
Task<std::optional<net::Response>> revokeCookies(const Call& call) {
  const std::vector<std::string> cookies = cookiesIn(call.services, call.headers);
  for (const std::string& secret : cookies) {
    const auto revoked = co_await redeem(call.services, secret, sessions::TicketKind::cookie);
    if (!revoked) co_return revoked.error();
  }
  co_return std::nullopt;
}

/// The console's address, without a final slash. Empty if it is not known.
std::string baseUrl(const Call& call) {
  const std::string& published = call.services.publicUrl;
  if (!published.empty()) return published.substr(0, published.find_last_not_of('/') + 1);
  if (!addressOf(call.services, call.headers)) return {};
  return (call.services.tls ? "https://" : "http://") + net::field(call.headers, "Host").value_or("");
}

}  // namespace

Task<net::Response> whoAmI(Call call) {
  co_return jsonResponse(identityView(call.services, {call.token, call.person}));
}

Task<net::Response> signIn(Call call) {
  if (const auto refusal = foreignHost(call.services, call.headers)) co_return *refusal;
  const auto caller = co_await presentedCaller(call);
  if (!caller) co_return caller.error();
  if (const auto failure = co_await revokeCookies(call)) co_return *failure;
  const auto& person = caller->person;
  const Duration life = person ? kPersonsCookieLife : kCookieLife;
  const Time expiresAt = call.services.executor.now() + life;
  const auto secret = co_await issueTicket(call.services, *caller, sessions::TicketKind::cookie, expiresAt);
  if (!secret) co_return problem(503, secret.error().message);
  if (person) {
    log::info("channel={} user={} a browser signed in", person->identity.channel, person->id());
  } else {
    log::info("token={} a browser signed in", caller->token.name);
  }
  co_return withHeader(jsonResponse(identityView(call.services, *caller)), "Set-Cookie",
                       setCookie(call.services, call.headers, *secret, life));
}

Task<net::Response> signOut(Call call) {
  if (const auto failure = co_await revokeCookies(call)) co_return *failure;
  co_return withHeader(jsonResponse(Json::object()), "Set-Cookie", setCookie(call.services, call.headers, "", 0s));
}

Task<net::Response> createSignInLink(Call call) {
  // Otherwise a cookie could renew itself for ever.
  if (!bearerIn(call.headers)) co_return problem(403, "Only a token can make a link. Send it as a bearer.");
  const std::string base = baseUrl(call);
  if (base.empty()) co_return problem(400, "A link needs an address. Send a Host header, or set admin.public_url.");
  const Time expiresAt = call.services.executor.now() + runner::kSignInLinkLife;
  const Caller caller{call.token};
  const auto code = co_await issueTicket(call.services, caller, sessions::TicketKind::link, expiresAt);
  if (!code) co_return problem(503, code.error().message);
  co_return jsonResponse({{"url", base + "/#code=" + *code}, {"code", *code}, {"expires_at", formatTime(expiresAt)}},
                         201);
}

}  // namespace turnpike::api

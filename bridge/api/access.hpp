#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bridge/api/call.hpp"

/// Who a request comes from: a bearer token, or a cookie that stands in for one.
namespace turnpike::api {

Task<OrProblem<Token>> authenticate(Services& services, const net::Request& request);

bool hasScope(const Token& token, Scope scope);

OrProblem<Token> tokenWithSecret(const Services& services, std::string_view secret);

/// What follows `Authorization: Bearer`. A proxy's own Basic credentials do not count.
std::optional<std::string> bearerIn(const net::Fields& headers);

/// The secrets of the cookies that may be ours, the likeliest first.
std::vector<std::string> cookiesIn(const Services& services, const net::Fields& headers);

/// The value of a `Set-Cookie` header. With no life, it removes the cookie.
std::string setCookie(const Services& services, const net::Fields& headers, std::string_view secret, Duration life);

net::Response unauthorized(std::string_view detail);

}  // namespace turnpike::api

#pragma once

#include <chrono>
#include <string_view>

#include "base/json.hpp"
#include "base/time.hpp"
#include "net/http/http.hpp"
#include "net/http/json_response.hpp"

/// What the platforms' webhooks have in common.
namespace turnpike::channels {

/// How far a signed timestamp may be from our clock. It bounds how long a captured request can be replayed.
constexpr std::chrono::seconds kSignatureWindow = 5min;

std::chrono::seconds unixSeconds(Time time);

/// Whether `stamp` is in Unix seconds, and within kSignatureWindow of `now`.
bool isFresh(std::string_view stamp, Time now);

using net::jsonResponse;

/// An error in plain text. A 405 says that POST is allowed.
net::Response textResponse(int status, std::string_view why);

}  // namespace turnpike::channels

#include "channels/common/webhooks.hpp"

#include "base/text/strings.hpp"
#include "channels/channel.hpp"

namespace turnpike::channels {

std::chrono::seconds unixSeconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
}

bool isFresh(std::string_view stamp, Time now) {
  const auto signedAt = parseInteger(stamp);
  const std::chrono::seconds clock = unixSeconds(now);
  return signedAt && *signedAt >= (clock - kSignatureWindow).count() && *signedAt <= (clock + kSignatureWindow).count();
}

net::Response textResponse(int status, std::string_view why) {
  net::Response response{status, {{"Content-Type", "text/plain; charset=utf-8"}}, fmt::format("{}\n", why)};
  if (status == 405) response.headers.emplace_back("Allow", "POST");
  return response;
}

Task<net::Response> Channel::webhook(net::Request /*request*/) {
  co_return textResponse(404, "This channel takes no webhooks.");
}

}  // namespace turnpike::channels

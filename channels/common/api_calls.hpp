#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/async/scope.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "channels/channel.hpp"

/// What the platforms' HTTP APIs have in common.
namespace turnpike::channels {

/// For a first call. It is short, since readiness waits for it.
constexpr Duration kConnectTimeout = 5s;
constexpr Duration kCallTimeout = 20s;
constexpr Duration kTransferTimeout = 60s;  // For a file, in either direction.

/// The longest wait that a platform may ask of us.
constexpr std::chrono::seconds kMaxRetryAfter = 1h;

/// The least time between polls, for a platform or a proxy that answers a long poll at once.
constexpr Duration kMinIdlePoll = 250ms;

struct CallFailure {
  Sent::Status status = Sent::Status::unknown;
  std::string why;
  std::string code;  // The platform's name for the error, if it gave one.
  std::optional<Duration> retryAfter;
  std::optional<std::string> movedTo;  // The room now has this id.
  bool rateLimited = false;
  bool gone = false;  // The message that the call names has been deleted.

  Sent sent() const {
    return {.status = status, .why = why, .retryAfter = retryAfter, .rateLimited = rateLimited, .gone = gone};
  }
};

template <class T = Json>
using CallResult = tl::expected<T, CallFailure>;

tl::unexpected<CallFailure> refusedCall(std::string why);

/// For the failure of a call that comes before a post, which therefore cannot have arrived.
tl::unexpected<CallFailure> beforePosting(CallFailure failure);

CallFailure noResponse(std::string_view platform, const net::HttpError& error);

/// What was received could not be committed, so it must be fetched or delivered again.
CallFailure notStored(std::string_view platform, const Error& error);

/// A failed call, as `turnpike doctor` shows it. `fix` is for a failure that carries no advice of its own.
Finding findingOf(const CallFailure& failure, std::string_view fix);

/// What came of looking a user up in several groups. Failed lookups are an error only if no group is confirmed.
Result<std::vector<std::string>> confirmedGroups(std::vector<std::string> confirmed,
                                                 const std::vector<std::string>& failures);

/// The `Retry-After` header, where it is a number of seconds. At most kMaxRetryAfter.
std::optional<Duration> retryAfterOf(const net::Response& response);

/// Turns `unknown` into `retry`, for a call that is safe to repeat.
Sent repeatable(Sent sent);

/// Progress makes no sound, nor does small print for nobody. An edit cannot make one, so a reply's first words do.
bool isSilent(const Outgoing& outgoing);

/// The size that a platform claims for a file; 0 if it gives none that makes sense.
std::size_t sizeAt(const Json& file, std::string_view key);

/// The time that a platform gives as a count of `unit` since 1970. Nothing if it gives none that makes sense.
std::optional<Time> unixTime(std::optional<std::int64_t> count, Duration unit = 1s);

/// Reads a download to its end, or only until it is longer than kMaxFileBytes.
Task<Result<std::string>> readFileBody(net::Body& body);

/// Runs a download, and fails it past kTransferTimeout or kMaxFileBytes.
Task<Result<std::string>> limitDownload(Executor& executor, Task<Result<std::string>> download);
tl::unexpected<Error> fileTooLarge();

/// Runs calls whose result nobody needs, such as a typing notice. A call past `limit` at once is not made.
class BackgroundCalls {
 public:
  explicit BackgroundCalls(std::size_t limit) : limit_(limit) {}

  template <class T>
  void start(Task<CallResult<T>> call) {
    if (running_ < limit_) scope_.spawn(run(std::move(call)));
  }

 private:
  template <class T>
  Task<> run(Task<CallResult<T>> call) {
    ++running_;
    const CallResult<T> result = co_await call;
    --running_;
    if (!result) log::debug("{}", result.error().why);
  }

  std::size_t limit_;
  std::size_t running_ = 0;
  Scope scope_;
};

/// Delays that double from a second to a minute.
class Backoff {
 public:
  /// Never less than what the platform asked for.
  Duration next(std::optional<Duration> asked = std::nullopt);

 private:
  Duration delay_ = 1s;
};

}  // namespace turnpike::channels

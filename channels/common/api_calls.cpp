#include "channels/common/api_calls.hpp"

#include <algorithm>
#include <utility>

#include "base/async/within.hpp"
#include "base/file.hpp"
#include "base/text/strings.hpp"

namespace turnpike::channels {
namespace {

constexpr Duration kMaxBackoff = 1min;
constexpr Duration kLatestUnixTime = std::chrono::years(8000);  // So that sums of times cannot overflow.

}  // namespace

tl::unexpected<CallFailure> refusedCall(std::string why) {
  return tl::unexpected(CallFailure{Sent::Status::refused, std::move(why)});
}

tl::unexpected<CallFailure> beforePosting(CallFailure failure) {
  if (failure.status == Sent::Status::unknown) failure.status = Sent::Status::retry;
  return tl::unexpected(std::move(failure));
}

CallFailure noResponse(std::string_view platform, const net::HttpError& error) {
  return {.status = error.maybeSent ? Sent::Status::unknown : Sent::Status::retry,
          .why = fmt::format("no answer from {}: {}", platform, error.message)};
}

CallFailure notStored(std::string_view platform, const Error& error) {
  return {Sent::Status::retry, fmt::format("{} is waiting for the store: {}", platform, error.message)};
}

Finding findingOf(const CallFailure& failure, std::string_view fix) { return Finding::ofError(failure.why, fix); }

Result<std::vector<std::string>> confirmedGroups(std::vector<std::string> confirmed,
                                                 const std::vector<std::string>& failures) {
  if (confirmed.empty() && !failures.empty()) return fail("{}", join(failures, "; "));
  for (const std::string& failure : failures) log::warn("{}", failure);
  return confirmed;
}

std::optional<Duration> retryAfterOf(const net::Response& response) {
  const auto seconds = parseInteger(trim(net::field(response.headers, "Retry-After").value_or("")));
  if (!seconds || *seconds < 0) return std::nullopt;
  return std::min(std::chrono::seconds(*seconds), kMaxRetryAfter);
}

Sent repeatable(Sent sent) {
  if (sent.status == Sent::Status::unknown) sent.status = Sent::Status::retry;
  return sent;
}

bool isSilent(const Outgoing& outgoing) {
  const Message& message = outgoing.message;
  if (outgoing.draft) return !message.growing;
  const auto isNote = [](const Block& block) { return block.kind == Block::Kind::note; };
  return !message.blocks.empty() && std::ranges::all_of(message.blocks, isNote) && notifiedBy(message).empty();
}

std::size_t sizeAt(const Json& file, std::string_view key) {
  return static_cast<std::size_t>(std::max<std::int64_t>(integerAt(file, key).value_or(0), 0));
}

std::optional<Time> unixTime(std::optional<std::int64_t> count, Duration unit) {
  if (!count || *count < 0 || *count > kLatestUnixTime / unit) return std::nullopt;
  return Time(*count * unit);
}

Task<Result<std::string>> readFileBody(net::Body& body) {
  std::string bytes;
  while (bytes.size() <= kMaxFileBytes) {
    const auto piece = co_await body.read(kCallTimeout);
    if (!piece) co_return fail(piece.error());
    if (piece->empty()) break;
    bytes += *piece;
  }
  co_return bytes;
}

Task<Result<std::string>> limitDownload(Executor& executor, Task<Result<std::string>> download) {
  auto bytes = co_await within(executor, kTransferTimeout, std::move(download));
  if (!bytes) co_return fail("it took longer than the limit of {}", formatDuration(kTransferTimeout));
  if (*bytes && (*bytes)->size() > kMaxFileBytes) co_return fileTooLarge();
  co_return *std::move(bytes);
}

tl::unexpected<Error> fileTooLarge() { return fail("it is larger than the limit of {} MiB", kMaxFileBytes >> 20U); }

Duration Backoff::next(std::optional<Duration> asked) {
  const Duration delay = std::exchange(delay_, std::min(2 * delay_, kMaxBackoff));
  return std::max(delay, asked.value_or(0ms));
}

}  // namespace turnpike::channels

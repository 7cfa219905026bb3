#include "bridge/gate/mcp/outcomes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/crypto.hpp"
#include "base/text/strings.hpp"

namespace turnpike::gate::mcp {
namespace {

using sessions::Outcome;

constexpr std::size_t kMaxFollowedCalls = 128;  // Past it, the outcome of the oldest is unknown.
constexpr Duration kLongestInputRound = 1h;     // A later answer to the server's question needs a new approval.
constexpr std::size_t kReportedOutputBytes = std::size_t{16} << 10U;  // Over what the bridge keeps, so it sees the cut.

std::string outputOf(const Json& response) {
  std::vector<std::string> texts{stringAt(member(response, "error"), "message")};
  for (const Json& block : arrayAt(member(response, "result"), "content")) texts.push_back(stringAt(block, "text"));
  std::erase(texts, "");
  const std::string output = join(texts, "\n");
  return output.substr(output.size() - std::min(output.size(), kReportedOutputBytes));
}

Task<> sendReport(std::shared_ptr<Hold> hold, Outcome outcome, std::string output) {
  co_await hold->report(outcome, std::move(output));
}

}  // namespace

std::string Outcomes::digestOf(const Json& params) {
  Json call = params;
  for (const char* key : {"_meta", "task", "inputResponses", "requestState"}) call.erase(key);
  return sha256Hex(toText(call));
}

bool Outcomes::noteResponse(std::shared_ptr<Hold> hold, const std::string& digest, const Json& response) {
  const Json& result = member(response, "result");
  const std::string type = stringAt(result, "resultType");
  const std::string task =
      stringAt(type == "task" && result.contains("taskId") ? result : member(result, "task"), "taskId");
  if (type != "input_required" && task.empty()) {
    reportResponse(std::move(hold), response);
  } else {
    follow({std::move(hold), task, digest, member(result, "requestState"), executor_.steadyNow()});
  }
  return !task.empty();
}

std::shared_ptr<Hold> Outcomes::resume(const Json& params) {
  if (!params.contains("inputResponses") && !params.contains("requestState")) return nullptr;
  const std::string digest = digestOf(params);
  const auto round = std::ranges::find_if(followed_, [&](const Followed& each) {
    return each.task.empty() && each.digest == digest && each.state == member(params, "requestState") &&
           executor_.steadyNow() - each.since < kLongestInputRound;
  });
  if (round == followed_.end()) return nullptr;
  std::shared_ptr<Hold> hold = std::move(round->hold);
  followed_.erase(round);
  return hold;
}

void Outcomes::noteTaskStatus(const Json& task) {
  const std::string status = stringAt(task, "status");
  if (!contains(sessions::names("completed", "failed", "cancelled"), status)) return;
  const auto call = findTask(stringAt(task, "taskId"));
  if (call == followed_.end()) return;
  if (status != "cancelled") call->outcome = status == "failed" ? Outcome::failed : Outcome::ran;
  // In revision 2025-11-25 only tasks/result gives the result.
  if (status != "cancelled" && !task.contains("result") && !task.contains("error")) return;
  Followed ended = std::move(*call);
  followed_.erase(call);
  if (status == "completed") return reportResponse(std::move(ended.hold), task);
  report(std::move(ended.hold), ended.outcome, outputOf(task));
}

void Outcomes::noteTaskResult(const std::string& task, const Json& response) {
  const auto call = findTask(task);
  if (call == followed_.end()) return;
  reportResponse(std::move(call->hold), response);
  followed_.erase(call);
}

void Outcomes::report(std::shared_ptr<Hold> hold, Outcome outcome, std::string output) {
  reporting_.spawn(sendReport(std::move(hold), outcome, std::move(output)));
}

void Outcomes::abandon() {
  for (Followed& each : std::exchange(followed_, {})) report(std::move(each.hold), each.outcome);
}

void Outcomes::follow(Followed call) {
  followed_.push_back(std::move(call));
  if (followed_.size() <= kMaxFollowedCalls) return;
  report(std::move(followed_.front().hold), followed_.front().outcome);
  followed_.pop_front();
}

std::deque<Outcomes::Followed>::iterator Outcomes::findTask(const std::string& task) {
  return task.empty() ? followed_.end() : std::ranges::find(followed_, task, &Followed::task);
}

void Outcomes::reportResponse(std::shared_ptr<Hold> hold, const Json& response) {
  const bool failed = !member(response, "error").is_null() || flagAt(member(response, "result"), "isError");
  report(std::move(hold), failed ? Outcome::failed : Outcome::ran, outputOf(response));
}

}  // namespace turnpike::gate::mcp

#include "bridge/runner/progress_batcher.hpp"

#include <utility>

#include "sessions/rules/rules.hpp"

namespace turnpike::runner {
namespace {

constexpr Duration kBatchTime = 1s;

}  // namespace

void ProgressBatcher::beginExchange(int earlierCalls) {
  earlierCalls_ = earlierCalls;
  textOfExchange_ = 0;
  activityShown_ = false;
}

void ProgressBatcher::hold(const sessions::agent::Said& said) {
  if (textOfExchange_ > sessions::kMaxReplyBytes) return;
  textOfExchange_ += std::ssize(said.text);
  text_ += said.text;
  flushSoon();
}

void ProgressBatcher::hold(sessions::agent::Worked worked) {
  activity_ = std::move(worked.activity);
  activity_->calls += earlierCalls_;
  flushSoon();
}

/// A report may come with every piece of text, so they are added up. A total that starts again must not hide the last.
void ProgressBatcher::hold(sessions::agent::Spent spent) {
  if (spent_ && spent_->totalCost && spent.totalCost && spent.totalCost->amount < spent_->totalCost->amount) flush();
  if (!spent_) spent_.emplace();
  spent_->tokens += spent.tokens;
  if (spent.totalCost) spent_->totalCost = std::move(spent.totalCost);
  flushSoon();
}

void ProgressBatcher::flushText(bool ongoing) {
  if (!text_.empty()) next_(sessions::agent::Said{std::exchange(text_, {}), ongoing});
}

void ProgressBatcher::flushAtPause() {
  // What ends or parks within a moment needs no line of activity.
  if (!activityShown_) activity_.reset();
  flushText(false);
  flush();
}

void ProgressBatcher::flushSoon() {
  if (!flushTimer_) flushTimer_ = executor_.after(kBatchTime, [this] { flush(); });
}

void ProgressBatcher::flush() {
  flushTimer_.reset();
  activityShown_ = activityShown_ || activity_;
  if (activity_) next_(sessions::agent::Worked{*std::move(activity_)});
  activity_.reset();
  flushText(true);
  if (spent_) next_(*std::move(spent_));
  spent_.reset();
}

}  // namespace turnpike::runner

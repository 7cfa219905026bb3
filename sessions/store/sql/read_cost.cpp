#include "sessions/store/sql/read_cost.hpp"

#include "base/overloaded.hpp"

namespace turnpike::sessions::sql {
namespace {

bool isLookup(const query::Any& any) {
  if (const auto* subject = std::get_if<query::OutputByKey>(&any)) return !subject->withFile;
  return holdsOneOf<query::Unhandled, query::InboxEntryByKey, query::SessionOfMessage, query::OpenSession,
                    query::OutputAt, query::Cards, query::InteractionById, query::Undelivered, query::LastRestore,
                    query::CostOfDay, query::UnclaimedCall>(any);
}

template <class Query>
bool isOfOwnSessions(const query::Any& any) {
  const auto* list = std::get_if<Query>(&any);
  return list != nullptr && list->viewer.sees == Viewer::Sees::own;
}

/// An index for every filter of the API's lists would slow down each commit.
bool mayScan(const query::Any& any) {
  if (isOfOwnSessions<query::Sessions>(any) || isOfOwnSessions<query::Interactions>(any) ||
      isOfOwnSessions<query::Events>(any)) {
    return true;
  }
  if (const auto* list = std::get_if<query::Sessions>(&any)) {
    return !list->channel.empty() || list->state || list->turnState || !list->words.empty() || list->onlyOwn;
  }
  if (const auto* list = std::get_if<query::SessionOverviews>(&any)) return !list->words.empty();
  if (const auto* list = std::get_if<query::Interactions>(&any)) {
    return !list->requester.empty() || !list->channel.empty() || !list->text.empty();
  }
  if (const auto* list = std::get_if<query::Events>(&any)) return !list->actor.empty() || list->since || list->until;
  return holdsOneOf<query::SessionsWrittenAfter, query::Loops, query::UsageByDay, query::RecentActivity,
                    query::InboxHeads, query::BacklogStats, query::CardsOfLatestTurns, query::ChatRooms, query::Stale>(
      any);
}

}  // namespace

ReadCost costOf(const query::Any& any) {
  if (isLookup(any)) return ReadCost::lookup;
  return mayScan(any) ? ReadCost::scan : ReadCost::indexed;
}

}  // namespace turnpike::sessions::sql

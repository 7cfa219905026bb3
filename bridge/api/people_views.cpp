#include "bridge/api/people_views.hpp"

#include <optional>
#include <string>
#include <vector>

#include "bridge/api/or_null.hpp"
#include "bridge/runner/registry.hpp"
#include "sessions/model/involved.hpp"

namespace turnpike::api {
namespace {

void addName(Json& names, const sessions::Actor& actor, const sessions::Person& person, const Services& services) {
  if (!person.displayName().empty()) names[actor.text()] = personView(person, services);
}

Json namesView(const sessions::Interaction& row, const Services& services) {
  std::vector<sessions::Actor> actors = namedApprovers(row);
  for (const auto& asker : askersOf(row)) actors.push_back(asker.actor);
  for (const auto& vote : row.votes) actors.push_back(vote.by.actor());
  for (const auto& recipient : row.routing.recipients) actors.push_back(recipient.account.actor);
  const sessions::People& today = services.dispatcher.registry().people;
  Json names = Json::object();
  for (const sessions::Actor& actor : actors) {
    // A row that had no card keeps no people.
    const sessions::Person known = personIn(row, actor);
    addName(names, actor, known.displayName().empty() ? today.personOf(known.identities.front()) : known, services);
  }
  return names;
}

}  // namespace

Json personView(const sessions::Person& person, const Services& services) {
  const std::string& name = person.displayName();
  return {{"person", orNull(person.key)}, {"name", name.empty() ? Json() : Json(services.masker.mask(name))}};
}

Json namesView(const sessions::Session& session, const Services& services) {
  std::vector<sessions::Author> authors = session.workspace.authors;
  if (!session.starter.isNobody()) authors.insert(authors.begin(), {session.starter});
  Json names = Json::object();
  for (const sessions::Author& author : authors) {
    const sessions::Participant who{.identity = sessions::Identity::named(session.channel, author.actor.text()),
                                    .name = author.name};
    addName(names, author.actor, services.dispatcher.registry().people.personOf(who), services);
  }
  return names;
}

Json peopleFields(const sessions::Interaction& row, const Services& services) {
  Json awaited = Json::array();
  for (const sessions::Actor& actor : awaitedBy(row)) awaited.push_back(actor.text());
  Json unreached = Json::array();
  for (const sessions::Recipient& each : unreachedBy(row)) {
    unreached.push_back({{"actor", each.account.actor.text()}, {"why", services.masker.mask(each.problem)}});
  }
  return {{"names", namesView(row, services)},         {"waiting_for", std::move(awaited)},
          {"unreached", std::move(unreached)},         {"escalated_to", row.routing.escalatedTo},
          {"escalates_at", orNull(row.escalatesAt())}, {"reissued_at", orNull(row.routing.reissuedAt)}};
}

}  // namespace turnpike::api

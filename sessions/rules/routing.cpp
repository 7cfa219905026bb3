#include <algorithm>
#include <utility>

#include "base/text/strings.hpp"
#include "sessions/model/involved.hpp"
#include "sessions/policy/approvers.hpp"
#include "sessions/rules/step.hpp"

// Where a request's cards go. A direct one takes two steps: the outbox looks its recipient up, and the answer adds the
// card. If too few approvers can be reached, a card is also shown where the request was made.
namespace turnpike::sessions::rules {
namespace {

constexpr std::size_t kMaxRecipients = 100;     // Of one request. The rest answer where it was asked.
constexpr std::size_t kMaxApproversKept = 100;  // In a row, for display. The rest may approve, but are not named.

Interaction* pendingRow(Step& step, const InteractionId& id) {
  Interaction* const row = step.interaction(id);
  return row != nullptr && row->pending() ? row : nullptr;
}

/// Asking for a card that was refused is asking to try it again.
void addCard(Interaction& row, const Address& address) {
  std::erase(row.routing.lostCards, address);
  if (!contains(row.cards, address)) row.cards.push_back(address);
}

/// A request that was made in someone's direct chat has their card just there.
Address cardOf(const Interaction& row, const Recipient& recipient) {
  const bool askedThere = recipient.account.channel == row.channel && recipient.room == row.origin.conversation;
  return askedThere ? row.originAddress() : Address{recipient.account.channel, Place::topOf(recipient.room)};
}

/// The cards that were not refused, and are no one person's own.
std::vector<Address> sharedCards(const Interaction& row) {
  std::vector<Address> shared = row.cards;
  for (const Address& lost : row.routing.lostCards) std::erase(shared, lost);
  for (const Recipient& each : row.routing.recipients) {
    if (each.found && !each.group) std::erase(shared, cardOf(row, each));
  }
  return shared;
}

/// Where they can be written to: first the channel that the policy names, or else the request's own.
std::vector<Identity> accountsOf(const Step& step, const Interaction& row, const Person& person) {
  std::vector<Identity> accounts = person.identities;
  for (Identity& each : accounts) {
    if (each.channel.empty() && step.config.channel.tokensChat) each.channel = row.channel;
  }
  std::erase_if(accounts, [](const Identity& each) { return each.channel.empty(); });
  const bool named = row.policy.postTo == kDirectly && !row.policy.postChannel.empty();
  const std::string& preferred = named ? row.policy.postChannel : row.channel;
  const auto first = std::ranges::find(accounts, preferred, &Identity::channel);
  if (first != accounts.end()) std::rotate(accounts.begin(), first, first + 1);
  return accounts;
}

bool hasAccountIn(const Step& step, const Interaction& row, const Person& person, const std::string& channel) {
  return std::ranges::count(accountsOf(step, row, person), channel, &Identity::channel) > 0;
}

/// Whether they have a direct card, or may yet get one.
bool isRecipient(const Interaction& row, const Person& person) {
  return std::ranges::any_of(row.routing.recipients,
                             [&](const Recipient& each) { return each.problem.empty() && person.has(each.account); });
}

bool mayApprove(const Step& step, const Interaction& row, const Participant& who) {
  return !whyNotVote(row, step.config, who, Decision::approve);
}

/// With no approvers named, those are whoever asked, or for a script or a file's loop everyone in `allow`.
std::vector<std::string> namesToReach(const Step& step, const Interaction& row) {
  std::vector<std::string> names = approverNames(row);
  if (!row.policy.approvers.empty()) return names;
  const ChannelConfig& channel = step.config.channel;
  bool askerDecides = !row.requester.isNobody();
  if (row.sessionKind == SessionKind::gate) {
    const Person asker = step.personOf(step.identityOf(row.requester));
    const auto mayAnswer = [&](const Identity& account) { return mayApprove(step, row, {account}); };
    askerDecides = !asker.key.empty() && std::ranges::any_of(accountsOf(step, row, asker), mayAnswer);
  }
  const auto more = askerDecides ? std::vector{row.requester.text()} : channel.people.flatten(channel.allow);
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

/// Adds the recipient, or tries again one that could not be reached.
void lookUp(Step& step, Interaction& row, const Recipient& wanted) {
  auto& recipients = row.routing.recipients;
  auto known = std::ranges::find(recipients, wanted.account, &Recipient::account);
  if (known == recipients.end()) {
    if (recipients.size() == kMaxRecipients) return addCard(row, row.originAddress());
    known = recipients.insert(known, wanted);
  }
  *known = wanted;
  if (!wanted.awaitsLookup()) return;
  const std::string id = wanted.account.actor.text();
  const auto position = static_cast<std::size_t>(known - recipients.begin());
  Output& lookup = step.show(OutputKind::lookup, row.id.text, lookupIndex(position), Place::topOf(id));
  lookup.channel = wanted.account.channel;
  lookup.whisperTo = id;
}

/// `groups` are the platform's that they are known to be in.
void writeTo(Step& step, Interaction& row, const Person& person, const std::vector<std::string>& groups) {
  const std::vector<Identity> accounts = accountsOf(step, row, person);
  if (accounts.empty() && person.key.empty()) return;  // A program's token, which answers through the API.
  if (row.routing.recipients.size() == kMaxRecipients) return addCard(row, row.originAddress());
  const Participant who{.identity = accounts.empty() ? person.identities.front() : accounts.front(), .groups = groups};
  if (isRecipient(row, person) || !mayApprove(step, row, who) || hasApproved(row, step.config, who)) return;
  involve(step, row, who.identity);
  lookUp(step, row, {.account = who.identity, .problem = accounts.empty() ? "they have no id under people" : ""});
}

void tryNextAccount(Step& step, Interaction& row, const Identity& failed) {
  const Person person = step.personOf(failed);
  const std::vector<Identity> accounts = accountsOf(step, row, person);
  const auto tried = std::ranges::find(accounts, failed);
  if (isRecipient(row, person) || tried == accounts.end() || tried + 1 == accounts.end()) return;
  lookUp(step, row, {.account = *(tried + 1)});
}

/// Whether a quorum of approvers can each see a card, or may yet.
bool reachesEnough(const Step& step, const Interaction& row, const std::vector<Address>& shared) {
  const ChannelConfig& channel = step.config.channel;
  const auto seesCard = [&](const Person& person) {
    const auto isThere = [&](const Address& card) { return hasAccountIn(step, row, person, card.channel); };
    return isRecipient(row, person) || std::ranges::any_of(shared, isThere);
  };
  std::vector<Identity> reached;
  for (const Vote& vote : row.votes) reached.push_back(vote.by.identity);
  const auto count = [&](const Person& person) {
    const bool barred = !row.policy.allowSelf && askedFor(row, person);
    if (!barred && !person.hasAnyOf(reached) && seesCard(person)) reached.push_back(person.identities.front());
  };
  for (const std::string& name : namesToReach(step, row)) {
    if (name == "*") return false;
    if (!contains(channel.groups, name)) {
      if (const auto person = channel.people.named(row.channel, name)) count(*person);
    } else if (!shared.empty()) {
      return true;
    }
  }
  for (const Recipient& each : row.routing.recipients) {
    if (each.group && each.awaitsLookup()) return true;
    if (!each.group) count(step.personOf(each.account));
  }
  return std::ssize(reached) >= row.policy.quorum;
}

void showAtOriginIfNeeded(const Step& step, Interaction& row) {
  const std::vector<Address> shared = sharedCards(row);
  const bool shownHere = std::ranges::count(shared, row.channel, &Address::channel) > 0;
  if (shownHere || contains(row.cards, row.originAddress()) || reachesEnough(step, row, shared)) return;
  addCard(row, row.originAddress());
}

void interruptIfUnseen(Step& step, Interaction& row, const Provenance& provenance) {
  const Routing& routing = row.routing;
  if (routing.lostCards.size() < row.cards.size() || std::ranges::any_of(routing.recipients, &Recipient::awaitsLookup))
    return;
  if (step.snapshot.session.outside) return retire(step, row, "Its card could not be posted. Tell an admin.");
  cancelTurn(step, *step.head(), provenance);
}

void involveApprovers(const Step& step, Interaction& row, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (row.people.size() >= kMaxApproversKept) return;
    const auto person = step.config.channel.people.named(row.channel, name);
    if (person) involve(step, row, person->identities.front());
  }
}

}  // namespace

void involve(const Step& step, Interaction& row, const Identity& identity) {
  Person person = step.personOf(identity);
  person.email.clear();
  const auto known = std::ranges::find_if(
      row.people, [&](const Person& each) { return each.key == person.key && each.identities == person.identities; });
  if (known == row.people.end()) {
    if (!person.displayName().empty()) row.people.push_back(std::move(person));
  } else if (!person.platformName.empty()) {
    known->platformName = person.platformName;
  }
}

void sendDirectCards(Step& step, Interaction& row, const std::vector<std::string>& names) {
  const ChannelConfig& channel = step.config.channel;
  involveApprovers(step, row, names);
  for (const std::string& name : names) {
    if (contains(channel.groups, name)) {
      lookUp(step, row, {.account = Identity::named(row.channel, name), .group = true});
    } else if (const auto person = channel.people.named(row.channel, name)) {
      writeTo(step, row, *person, {});
    }
  }
}

void sendCards(Step& step, Interaction& row) {
  const Policy& policy = row.policy;
  involveApprovers(step, row, approverNames(row));
  std::vector<std::string> names = namesToReach(step, row);
  if (policy.postTo != kDirectly) {
    const std::string& channel = policy.postChannel.empty() ? row.channel : policy.postChannel;
    const Address card{channel, policy.postTo.empty() ? row.origin : Place::topOf(policy.postTo)};
    addCard(row, card);
    if (row.people.empty() && channel == row.channel) return;
    if (reachesEnough(step, row, {card}) || policy.approvers.empty()) return showAtOriginIfNeeded(step, row);
    // The quorum needs people who are not on that card's channel.
    std::erase_if(names, [&](const std::string& name) {
      const auto person = step.config.channel.people.named(row.channel, name);
      return !person || contains(policy.approvers, "*") || hasAccountIn(step, row, *person, channel);
    });
  }
  sendDirectCards(step, row, names);
  showAtOriginIfNeeded(step, row);
}

Verdict on(Step& step, const event::LookedUp& answer) {
  Interaction* row = pendingRow(step, answer.interaction);
  if (row == nullptr) return {};
  const Lookup& lookup = answer.lookup;
  const auto recipient = std::ranges::find(row->routing.recipients, lookup.account, &Recipient::account);
  if (recipient == row->routing.recipients.end() || recipient->found) return {};
  const bool knownToFail = !recipient->problem.empty();
  recipient->problem = lookup.problem;
  recipient->found = lookup.problem.empty();
  recipient->room = lookup.room;

  if (!recipient->found) {
    if (!recipient->group && !knownToFail) tryNextAccount(step, *row, lookup.account);
  } else if (!recipient->group) {
    addCard(*row, cardOf(*row, *recipient));
  } else {
    for (const std::string& member : lookup.members) {
      writeTo(step, *row, step.personOf(Identity::named(row->channel, member)), {lookup.account.actor.text()});
    }
  }
  showAtOriginIfNeeded(step, *row);
  interruptIfUnseen(step, *row, Provenance(Cause::undeliverable));
  return {};
}

Verdict on(Step& step, const event::CardLost& lost) {
  Interaction* row = pendingRow(step, lost.interaction);
  if (row == nullptr || contains(row->routing.lostCards, lost.card)) return {};
  auto& recipients = row->routing.recipients;
  const auto recipient = std::ranges::find_if(
      recipients, [&](const Recipient& each) { return each.found && !each.group && cardOf(*row, each) == lost.card; });
  row->routing.lostCards.push_back(lost.card);
  if (recipient != recipients.end()) {
    recipient->problem = lost.why.empty() ? "the platform refused the card" : lost.why;
    const Identity account = recipient->account;
    tryNextAccount(step, *row, account);
  }
  if (!recipients.empty()) showAtOriginIfNeeded(step, *row);
  interruptIfUnseen(step, *row, lost.provenance);
  return {};
}

}  // namespace turnpike::sessions::rules

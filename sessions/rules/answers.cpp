#include <algorithm>

#include "base/invariant.hpp"
#include "base/text/strings.hpp"
#include "sessions/policy/approvers.hpp"
#include "sessions/policy/decision.hpp"
#include "sessions/policy/grants.hpp"
#include "sessions/rules/step.hpp"

// How a request is answered or retired, and how an "Always allow" is taken back.
namespace turnpike::sessions {
namespace rules {
namespace {

void queueReason(Step& step, const Interaction& row, const Identity& by, const std::string& messageKey) {
  Turn& denied = *step.head();
  addSteerer(step, denied, by);
  // The requester stays the same, since the approver who denies it need not be in `allow`.
  enqueue(step, {.origin = by.actor.isUser() ? Origin::message : Origin::api,
                 .requester = denied.requester,
                 .place = denied.place,
                 .prompt = fmt::format(
                     "Your {} was denied, with this reason: {}",
                     row.kind == Kind::approval ? "request to use " + row.request.tool : "last request", row.reason),
                 .messageKey = messageKey,
                 .urgent = true,
                 .steerers = denied.steerers});
}

std::optional<RichText> whyNotGrant(const Step& step, const Interaction& row, const event::Respond& response) {
  if (!mayGrant(row, step.config, response.by)) {
    return RichText("That settled nothing: this request can be approved only once, not always.");
  }
  if (response.wider && !row.offer.wider)
    return RichText("That settled nothing: this request offers no wider Always allow.");
  if (step.snapshot.session.grants.size() < kMaxGrants) return std::nullopt;
  return RichText(fmt::format("That settled nothing: {} things are always allowed here already. ", kMaxGrants))
      .code("!forget")
      .say(" makes room.");
}

void grant(Step& step, Interaction& row, const event::Respond& response) {
  row.always = true;
  row.offer.widerTaken = response.wider;
  step.snapshot.session.grants.push_back(grantFrom(row, response.by));
}

}  // namespace

void decideRow(Step& step, Interaction& row, Decision decision, std::vector<Actor> by) {
  invariant(row.pending() && !by.empty(), "a request is decided once, and by somebody");
  row.status = Status::answered;
  row.decision = decision;
  row.decidedBy = std::move(by);
  step.head()->justDenied = decision == Decision::deny;
  row.settledAt = step.now;
}

bool anyPending(const Step& step) { return std::ranges::any_of(step.snapshot.interactions, &Interaction::pending); }

bool anyUnfinished(const Step& step) {
  return std::ranges::any_of(step.snapshot.interactions, [](const Interaction& row) {
    return row.pending() || (row.live() && row.status == Status::answered);
  });
}

void handOver(Step& step, Interaction& row) {
  invariant(!row.pending(), "only a settled request is handed over");
  row.handover = Handover::done;
  if (row.approved()) row.outcome = Outcome::handedOver;
  leavePlanMode(step, row);
  const Answer decided = row.accepted() ? Answer::allow : Answer::reject;
  step.effects.emplace_back(effect::Resolve{row.token, row.status == Status::answered ? decided : Answer::cancel,
                                            row.accepted() ? row.content : Content()});
}

void handOverIfAttached(Step& step, Interaction& row) {
  if (step.snapshot.link != Link::prompted || step.stopping) return;
  handOver(step, row);
  if (!anyPending(step)) setWorking(step, *step.head(), true);
}

void retire(Step& step, Interaction& row, std::string reason) {
  if (row.approved()) row.outcome = Outcome::unused;
  row.status = Status::retired;
  row.reason = std::move(reason);
  row.settledAt = step.now;
}

tl::expected<Interaction*, Refusal> findAnswerable(Step& step, const InteractionId& id, const Participant& by,
                                                   Decision decision) {
  Interaction* const row = step.interaction(id);
  const bool known = row != nullptr;
  if (!known || !row->pending()) {
    step.audit(AuditType::refusal, by.actor(), "It was already settled.").interaction = id;
    return refuse(known ? tooLate(*row) : RichText("That request is already settled."));
  }
  auto why = whyNotVote(*row, step.config, by, decision);
  if (!why) return row;
  step.audit(AuditType::refusal, by.actor(), why->plain(), row);
  return refuse(*std::move(why), Refusal::Kind::forbidden);
}

Verdict on(Step& step, const event::Respond& response) {
  const auto found = findAnswerable(step, response.interaction, response.by, response.decision);
  if (!found) return tl::unexpected(found.error());
  Interaction* row = *found;
  if (row->kind != Kind::approval && response.decision == Decision::approve) {
    const Content content = response.content.value_or(row->content);
    if (auto why = whyIncomplete(*row, content)) return refuse(*std::move(why), Refusal::Kind::invalid);
    row->content = content;
    if (row->kind == Kind::question) addSteerer(step, *step.head(), response.by.identity);
  }
  const bool always = response.always && response.decision == Decision::approve;
  if (auto why = always ? whyNotGrant(step, *row, response) : std::nullopt) {
    step.audit(AuditType::refusal, response.by.actor(), why->plain(), row);
    return refuse(*std::move(why));
  }
  const bool repeated = response.decision == Decision::approve && hasApproved(*row, step.config, response.by);
  if (!repeated) {
    involve(step, *row, response.by.identity);
    row->votes.push_back({response.by, response.decision, step.now, step.personOf(response.by.identity).key});
  }

  if (response.decision == Decision::deny) {
    row->reason = response.reason;
    if (!row->reason.empty() && row->sessionKind != SessionKind::gate) {
      queueReason(step, *row, response.by.identity, response.messageKey);
    }
    decideRow(step, *row, Decision::deny, {response.by.actor()});
  } else if (approvalStands(*row, step.config)) {
    if (always) grant(step, *row, response);
    decideRow(step, *row, Decision::approve, countedApprovers(*row, step.config));
  } else if (repeated) {
    step.audit(AuditType::refusal, response.by.actor(), "Their approval was already counted.", row);
    return refuse(RichText("Your approval is already counted. It needs someone else's too."));
  }
  if (!row->pending()) handOverIfAttached(step, *row);
  return {};
}

Verdict on(Step& step, const event::Forget& request) {
  auto& grants = step.snapshot.session.grants;
  // Two cards for one call may each have been answered with "always".
  const auto coded = std::ranges::find(grants, request.code, &Grant::code);
  const std::string key = coded == grants.end() ? "" : coded->key;
  const auto forgotten = std::erase_if(grants, [&](const Grant& each) {
    if (!request.code.empty() && each.key != key) return false;
    step.audit(AuditType::forget, request.from.who.actor(), each.subject).interaction = each.from;
    return true;
  });
  if (forgotten == 0) {
    return refuse(
        RichText("There is nothing like that to forget. ").code("!status").say(" lists what is always allowed."));
  }
  step.tell(request.from.place, RichText(fmt::format("Forgot {} that {} always allowed. The agent must ask again.",
                                                     forgotten == 1 ? "one thing" : fmt::format("{} things", forgotten),
                                                     forgotten == 1 ? "was" : "were")));
  return {};
}

void retireUnsatisfiable(Step& step, Time raisedSince) {
  for (const Interaction& row : step.snapshot.interactions) {
    if (row.createdAt < raisedSince) continue;
    const auto why = row.pending() ? whyUnsatisfiable(row, step.config) : std::nullopt;
    if (why) on(step, event::Retire{{row.id}, *why});
  }
}

Verdict on(Step& step, const event::Retire& request) {
  Accepted accepted;
  if (!request.actor.isNobody()) step.retiredBy = request.actor;
  auto& rows = step.snapshot.interactions;
  for (Interaction& row : rows) {
    if (!row.pending() || !contains(request.interactions, row.id)) continue;
    retire(step, row, request.reason);
    accepted.retired.push_back(row.id);
  }
  if (accepted.retired.empty() || step.snapshot.session.outside) return accepted;

  if (!anyUnfinished(step)) {
    cancelTurn(step, *step.head(), Provenance(Cause::interactionLost));
    return accepted;
  }
  for (Interaction& row : rows) {
    if (contains(accepted.retired, row.id)) handOverIfAttached(step, row);
  }
  return accepted;
}

}  // namespace rules

RichText tooLate(const Interaction& row) {
  return RichText("That changed nothing, as request ").code(row.code).say(" is settled. ").say(settlementOf(row));
}

}  // namespace turnpike::sessions

#include "base/text/strings.hpp"
#include "bridge/api/routes.hpp"
#include "channels/common/message_json.hpp"
#include "outbox/render/markdown/parse.hpp"

namespace turnpike::api {
namespace {

OrProblem<sessions::Provenance> provenanceOf(const Call& call) {
  const auto cause = sessions::causeNamed(stringAt(call.body, "cause"));
  if (!cause) {
    std::vector<std::string> known;
    for (const auto each : sessions::kCauses) known.emplace_back(meaningOf(each).name);
    return refuse(400, "cause must be one of {}.", join(known, ", "));
  }
  const Json& metadata = member(call.body, "metadata");
  if (!metadata.is_null() && !metadata.is_object()) return refuse(400, "metadata must be an object.");
  return sessions::Provenance(*cause, call.actor(), metadata.is_null() ? "" : toText(metadata));
}

/// As Call::page(), but `after` must name one of the rows that `Query` lists for the session.
template <class Query>
Task<OrProblem<sessions::query::Page>> pageWithin(const Call& call, sessions::SessionId session) {
  auto wanted = call.page();
  if (!wanted || wanted->after.empty()) co_return wanted;

  // A row is there if another comes before it, or if it is the first.
  const Query previous{session, {.after = wanted->after, .limit = 1, .newestFirst = true}};
  auto rows = co_await call.read(previous);
  if (rows && !rows->empty()) co_return wanted;
  const Query first{session, {.limit = 1}};
  if (rows) rows = co_await call.read(first);
  if (!rows) co_return tl::unexpected(rows.error());
  if (rows->empty() || rows->front().id.text != wanted->after) co_return tl::unexpected(unknownCursor());
  co_return wanted;
}

struct TurnTarget {
  sessions::Session session;
  sessions::TurnId turn;  // Empty if the body has no `turn_id`.
};

Task<OrProblem<TurnTarget>> findTurnTarget(const Call& call) {
  const auto session = co_await findSession(call);
  if (!session) co_return tl::unexpected(session.error());
  co_return call.text("turn_id").map([&](const std::string& turn) { return TurnTarget{*session, {turn}}; });
}

using Entries = std::vector<sessions::TranscriptEntry>;

/// A reply is stored in pieces, and a secret that straddles two would be masked in neither.
void rejoinSecret(sessions::Record& first, sessions::Record& second, const Masker& masker) {
  if (first.type != sessions::RecordType::message || second.type != first.type || second.turn != first.turn) return;
  const std::size_t cut = first.text.size() - masker.unfinishedBytes(first.text);
  if (cut == first.text.size()) return;
  std::string joined = first.text.substr(cut) + second.text;

  // If no secret was split after all, nothing moves, since the two records may be read in different pages.
  const bool apart = masker.mask(joined) == masker.mask(first.text.substr(cut)) + masker.mask(second.text);
  if (apart && masker.unfinishedBytes(joined) <= second.text.size()) return;
  second.text = std::move(joined);
  first.text.resize(cut);
}

/// `cursor` holds the record that the page follows, if there is one.
void rejoinSecrets(Entries& records, const Entries& cursor, bool newestFirst, const Masker& masker) {
  records.insert(records.begin(), cursor.begin(), cursor.end());
  if (newestFirst) std::ranges::reverse(records);
  for (std::size_t index = 1; index < records.size(); ++index) rejoinSecret(records[index - 1], records[index], masker);
  if (newestFirst) std::ranges::reverse(records);
  records.erase(records.begin(), records.begin() + std::ssize(cursor));
}

/// As Call::listing(), with each reply also as a chat shows it.
net::Response listingWithBlocks(const Call& call, const Entries& entries, int limit) {
  Json items = Json::array();
  for (const sessions::TranscriptEntry& entry : entries | std::views::take(limit - 1)) {
    Json item = view(entry, call.services);
    if (entry.type == sessions::RecordType::message) {
      item["blocks"] = channels::blocksJson({.blocks = outbox::parseMarkdown(stringAt(item, "text"))});
    }
    items.push_back(std::move(item));
  }
  const Json next = std::ssize(entries) == limit ? items.back()["id"] : Json();
  return jsonResponse({{"entries", std::move(items)}, {"next", next}});
}

}  // namespace

Task<OrProblem<sessions::Session>> findSession(const Call& call) {
  const sessions::query::SessionById query{{call.id}};
  return call.find(query, "session");
}

Task<net::Response> listTurns(Call call) {
  const auto session = co_await findSession(call);
  if (!session) co_return session.error();
  const auto page = co_await pageWithin<sessions::query::Turns>(call, session->id);
  if (!page) co_return page.error();
  const sessions::query::Turns query{session->id, *page};
  co_return co_await call.list("turns", query);
}

Task<net::Response> getDiff(Call call) {
  const auto session = co_await findSession(call);
  if (!session) co_return session.error();
  if (!session->workspace.checkout) co_return problem(409, "This session has no checkout of its own.");
  if (call.services.store.clustered() && session->node != call.services.node) {
    co_return problem(409, fmt::format("The checkout is on the node {}. Ask that node, or say !diff.", session->node));
  }
  const auto agent = call.services.dispatcher.agent(session->agent);
  if (!agent || agent->checkouts() == nullptr) co_return problem(409, "The session's agent is no longer configured.");
  const auto change = co_await agent->checkouts()->diff(session->id, *session->workspace.checkout);
  const Masker& masker = call.services.masker;
  if (!change) co_return problem(409, masker.mask(change.error().message));
  co_return jsonResponse({{"diff", masker.mask(change->text)}, {"truncated", change->cut}});
}

Task<net::Response> cancelSession(Call call) {
  const auto target = co_await findTurnTarget(call);
  if (!target) co_return target.error();
  const auto provenance = provenanceOf(call);
  if (!provenance) co_return provenance.error();
  co_return co_await turnResponse(
      call.services.dispatcher.cancelSession(target->session.id, *provenance, target->turn));
}

Task<net::Response> continueSession(Call call) {
  const auto target = co_await findTurnTarget(call);
  if (!target) co_return target.error();
  const sessions::event::Continue request{{call.actingIn(target->session.channel)}, target->turn, target->turn.empty()};
  co_return co_await turnResponse(call.services.dispatcher.submit(target->session, request));
}

Task<net::Response> closeSession(Call call) {
  const auto target = co_await findTurnTarget(call);
  if (!target) co_return target.error();
  const sessions::event::Close request{.from = {call.actingIn(target->session.channel)}, .turn = target->turn};
  co_return co_await turnResponse(call.services.dispatcher.submit(target->session, request));
}

Task<net::Response> listLoops(Call call) {
  const auto page = call.page();
  if (!page) co_return page.error();
  const sessions::query::Loops query{*page};
  co_return co_await call.list("loops", query);
}

Task<net::Response> getTranscript(Call call) {
  const auto session = co_await findSession(call);
  if (!session) co_return session.error();
  const auto page = co_await pageWithin<sessions::query::Transcript>(call, session->id);
  if (!page) co_return page.error();
  const std::string replies = call.parameter("replies");
  if (!replies.empty() && replies != "pieces" && replies != "whole") {
    co_return problem(400, "replies must be pieces or whole.");
  }
  const sessions::query::Transcript query{session->id, *page, replies == "whole"};
  auto rows = co_await call.poll(query);
  if (!rows) co_return rows.error();
  if (query.wholeReplies) co_return listingWithBlocks(call, *rows, page->limit);

  OrProblem<Entries> cursor;
  if (!page->after.empty() && !rows->empty()) {
    const sessions::query::Transcript back{session->id, {rows->front().id.text, 1, !page->newestFirst}};
    cursor = co_await call.read(back);
  }
  if (!cursor) co_return cursor.error();
  rejoinSecrets(*rows, *cursor, page->newestFirst, call.services.masker);
  co_return call.listing("entries", *rows, page->limit);
}

}  // namespace turnpike::api

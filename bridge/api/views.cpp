#include "agents/common/form_answer.hpp"
#include "bridge/api/call.hpp"
#include "bridge/api/forms.hpp"
#include "bridge/api/or_null.hpp"
#include "bridge/api/people_views.hpp"
#include "bridge/api/rights.hpp"
#include "sessions/model/display.hpp"

namespace turnpike::api {
namespace {

/// `name` is the key that `json` is under, which may say that it is a secret.
void maskStrings(Json& json, const Masker& masker, const std::string& name = {}) {
  if (json.is_string()) json = masker.maskValue(name, json.get_ref<const std::string&>());
  if (json.is_array()) {
    for (Json& child : json) maskStrings(child, masker, name);
  }
  if (!json.is_object()) return;
  const std::string pairName = stringAt(json, "name");
  for (const auto& item : json.items())
    maskStrings(item.value(), masker, item.key() == "value" ? pairName : item.key());
  Json renamed = Json::object();
  for (const auto& item : json.items()) renamed[masker.mask(item.key())] = std::move(item.value());
  json = std::move(renamed);
}

Json masked(Json json, const Services& services) {
  maskStrings(json, services.masker);
  return json;
}

/// JSON from outside, which the response nests further. One row must not make a whole list too deep for a client to
/// read.
Json storedJson(const std::string& text) {
  constexpr std::size_t kDeepestPlace = 8;
  if (text.empty()) return {};
  if (!parseJson(std::string(kDeepestPlace, '[') + text + std::string(kDeepestPlace, ']'))) return {{"json", text}};
  return parseJson(text).value_or(Json());
}

Json fieldView(const sessions::Field& field) {
  Json options = Json::array();
  for (const sessions::Option& option : field.options) {
    const Json value = agents::typedEntry(field, {option.value});
    options.push_back({{"value", field.type == sessions::FieldType::choices ? value.front() : value},
                       {"label", option.label},
                       {"description", orNull(option.description)}});
  }
  return {{"name", field.name},
          {"title", field.title},
          {"description", orNull(field.description)},
          {"type", nameOf(field.type)},
          {"required", field.required},
          {"expects", orNull(expectation(field))},
          {"hint", orNull(hintFor(field))},
          {"options", std::move(options)},
          {"open", field.open},
          {"default", field.preset.empty() ? Json() : agents::typedEntry(field, field.preset)}};
}

Json formView(const sessions::Form& form) {
  Json fields = Json::array();
  for (const sessions::Field& field : form.fields) fields.push_back(fieldView(field));
  return {{"fields", std::move(fields)}, {"unsupported", orNull(form.unsupported)}};
}

Json argumentsView(const std::vector<sessions::Argument>& arguments) {
  Json list = Json::array();
  for (const auto& each : arguments) list.push_back({{"name", each.name}, {"value", each.value}});
  return list;
}

Json requestView(const sessions::Request& request, sessions::Kind kind) {
  return {{"tool", orNull(request.tool)},
          {"kind", orNull(request.kind)},
          {"title", orNull(request.title)},
          {"input", storedJson(request.input)},
          {"command", orNull(request.command)},
          {"diff", orNull(request.diff)},
          {"arguments", argumentsView(request.arguments)},
          {"paths", request.paths},
          {"cwd", orNull(request.cwd)},
          {"outgoing", orNull(request.outgoing)},
          {"form", kind == sessions::Kind::question ? formView(request.form) : Json()},
          {"url", orNull(request.url)},
          {"host", orNull(request.host)},
          {"for_access", request.forAccess}};
}

Json displayView(const sessions::Interaction& row) {
  if (row.kind != sessions::Kind::approval) return {};
  const sessions::CallDisplay display = displayOf(row);
  Json headline = Json::array();
  for (const auto& piece : display.headline.pieces) {
    headline.push_back({{"text", piece.text}, {"code", piece.kind == sessions::RichText::Kind::code}});
  }
  return {{"headline", std::move(headline)},
          {"label", labelOf(row.request)},
          {"summary", orNull(display.summary)},
          {"arguments", argumentsView(display.arguments)},
          {"diff_header_lines", display.diffHeaderLines}};
}

Json alwaysView(const sessions::Interaction& row) {
  if (!row.grantable) return {};
  Json wider;
  if (const auto& offered = row.offer.wider) {
    wider = {{"name", nameOf(*offered)}, {"covers", coverageOf(*offered).plain()}};
  }
  const Json taken = row.offer.widerTaken ? "wider" : "repeats";
  return {{"repeats", repeatsOf(row)}, {"wider", std::move(wider)}, {"taken", row.always ? taken : Json()}};
}

Json resultView(const sessions::CallResult& result, const Masker& masker) {
  return {{"exit_status", result.exitStatus ? Json(*result.exitStatus) : Json()},
          {"output", maskedOutput(result, masker)},
          {"cut", result.cut}};
}

Json activityView(const sessions::Activity& activity) {
  return {{"calls", activity.calls},
          {"call", orNull(activity.call)},
          {"steps", activity.steps},
          {"steps_done", activity.stepsDone},
          {"step", orNull(activity.step)}};
}

/// The cost is null unless the agent reported one.
Json usageView(const sessions::Usage& usage) {
  const auto& [tokens, cost] = usage;
  return {{"input_tokens", tokens.input},
          {"output_tokens", tokens.output},
          {"cached_tokens", tokens.cached},
          {"cost", cost.currency.empty() ? Json() : parseJson(sessions::formatMoney(cost.amount)).value_or(Json())},
          {"currency", orNull(cost.currency)}};
}

std::string scheduleText(const sessions::Schedule& schedule) {
  if (schedule.cron.empty()) return "every " + formatDuration(schedule.every);
  return fmt::format("{} ({})", schedule.cron, schedule.timezone.empty() ? "UTC" : schedule.timezone);
}

std::string_view outputState(const sessions::Output& output) {
  if (output.progress.dead) return "dead";
  return output.wanted > output.progress.delivered ? "waiting" : "done";
}

}  // namespace

Json view(const sessions::Session& session, const Services& services) {
  Json goal;
  if (session.goal) {
    goal = {{"objective", services.masker.mask(session.goal->objective)},
            {"state", nameOf(session.goal->state)},
            {"pause_reason", orNull(session.goal->pauseReason)},
            {"turns_left", session.goal->turnsLeft}};
  }
  Json checkout;
  if (const auto& own = session.workspace.checkout) {
    checkout = {
        {"folder", own->folder()}, {"source", own->source}, {"branch", branchOf(session.id)}, {"base", own->base}};
  }
  return {{"id", session.id.text},
          {"channel", session.channel},
          {"conversation", session.conversation},
          {"agent", orNull(session.agent)},
          {"outside_agent", session.outside ? Json(session.outside->agent) : Json()},
          {"state", nameOf(session.state)},
          {"starter", orNull(session.starter)},
          {"names", namesView(session, services)},
          {"node", session.node.empty() ? services.node : session.node},
          {"goal", std::move(goal)},
          {"model", orNull(services.masker.mask(session.offer.model))},
          {"usage", usageView(session.usage)},
          {"checkout", std::move(checkout)},
          {"created_at", formatTime(session.createdAt)},
          {"updated_at", formatTime(session.updatedAt)}};
}

Json view(const sessions::Turn& turn, const Services& services) {
  const auto& why = turn.provenance;
  return {{"id", turn.id.text},
          {"session_id", turn.session.text},
          {"origin", nameOf(turn.origin)},
          {"requester", orNull(turn.requester)},
          {"state", nameOf(turn.state)},
          {"cause", why ? Json(meaningOf(why->cause).name) : Json()},
          {"actor", why ? orNull(why->actor) : Json()},
          {"metadata", why ? masked(storedJson(why->metadata), services) : Json()},
          {"ending", why ? Json(wordsFor(*why).plain()) : Json()},
          {"recoverable", turn.recoverable},
          {"activity", turn.activity ? masked(activityView(*turn.activity), services) : Json()},
          {"usage", usageView(turn.usage)},
          {"continues", orNull(turn.continues.text)},
          {"remark", orNull(services.masker.mask(turn.remark))},
          {"created_at", formatTime(turn.createdAt)},
          {"started_at", orNull(turn.startedAt)},
          {"ended_at", orNull(turn.endedAt)}};
}

Json view(const sessions::Interaction& row, const Services& services) {
  const bool answered = row.kind == sessions::Kind::question && row.accepted();
  Json steerers = Json::array();
  for (const auto& steerer : row.steerers) steerers.push_back(steerer.actor.text());
  Json deciders = Json::array();
  for (const auto& decider : row.decidedBy) deciders.push_back(decider.text());
  Json votes = Json::array();
  for (const auto& vote : row.votes) {
    votes.push_back({{"actor", vote.by.id()},
                     {"person", orNull(vote.person)},
                     {"decision", nameOf(vote.decision)},
                     {"at", formatTime(vote.at)}});
  }
  Json whole{{"id", row.id.text},
             {"session_id", row.session.text},
             {"turn_id", row.turn.text},
             {"channel", row.channel},
             {"conversation", orNull(row.origin.conversation)},
             {"kind", nameOf(row.kind)},
             {"token", orNull(row.token)},
             {"code", row.code},
             {"request", masked(requestView(row.request, row.kind), services)},
             {"display", masked(displayView(row), services)},
             {"asked_by", orNull(row.askedBy)},
             {"ask_reason", orNull(services.masker.mask(row.askReason))},
             {"always", masked(alwaysView(row), services)},
             {"requester", orNull(row.requester)},
             {"steered_by", std::move(steerers)},
             {"status", nameOf(row.status)},
             {"standing", row.pending() ? Json() : Json(services.masker.mask(standingOf(row).plain()))},
             {"decision", orNull(row.decision)},
             {"reason", orNull(services.masker.mask(row.reason))},
             {"content", answered ? masked(agents::toJson(row.request.form, row.content), services) : Json()},
             {"decided_by", std::move(deciders)},
             {"votes", std::move(votes)},
             {"quorum", row.policy.quorum},
             {"approvers", row.policy.approvers},
             {"outcome", orNull(row.outcome)},
             {"result", row.result ? resultView(*row.result, services.masker) : Json()},
             {"unasked", row.unasked()},
             {"warning", orNull(restoreWarning(row))},
             {"created_at", formatTime(row.createdAt)},
             {"expires_at", orNull(row.expiresAt)},
             {"settled_at", orNull(row.settledAt)}};
  whole.update(peopleFields(row, services));
  Json tally = tallyView(row, services, whole["names"]);
  whole.update({{"tally", std::move(tally)}, {"you", nullptr}});
  return whole;
}

/// A request is shown as its row stands now, so one that has been settled can never replay as live.
Json view(const sessions::TranscriptEntry& record, const Services& services) {
  Json entry{{"id", record.id.text},
             {"type", nameOf(record.type)},
             {"turn_id", record.turn.text},
             {"at", formatTime(record.createdAt)},
             {"text", record.text.empty() ? Json() : Json(services.masker.mask(record.text))}};
  if (record.type == sessions::RecordType::message) entry["segment"] = record.segment;
  for (int number = 0; const File& file : record.files) {
    const std::string url =
        fmt::format("/v1/sessions/{}/files?entry={}&number={}", record.session.text, record.id.text, number++);
    entry["files"].push_back({{"name", services.masker.mask(file.name)}, {"type", file.type}, {"url", url}});
  }
  if (const auto* row = std::get_if<sessions::Interaction>(&record.subject)) {
    entry["interaction"] = view(*row, services);
    entry["text"] = row->pending() ? "Waiting for an answer." : services.masker.mask(standingOf(*row).plain());
  }
  const auto* turn = std::get_if<sessions::Turn>(&record.subject);
  if (!turn) return entry;
  entry["turn"] = view(*turn, services);
  if (record.type == sessions::RecordType::ending && turn->provenance) {
    entry["text"] =
        services.masker.mask(wordsFor(*turn->provenance).say(record.text.empty() ? "" : " " + record.text).plain());
  }
  return entry;
}

Json view(const sessions::AuditEvent& event, const Services& services) {
  return {{"id", event.id},
          {"at", formatTime(event.at)},
          {"type", nameOf(event.type)},
          {"actor", orNull(event.actor)},
          {"person", orNull(event.person)},
          {"name", orNull(services.masker.mask(event.name))},
          {"session_id", orNull(event.session.text)},
          {"turn_id", orNull(event.turn.text)},
          {"interaction_id", orNull(event.interaction.text)},
          {"detail", orNull(services.masker.mask(event.detail))}};
}

Json view(const sessions::LoopAndSession& found, const Services& services) {
  const auto& [loop, session] = found;
  return {{"id", loop.id.text},
          {"name", loop.name},
          {"session_id", loop.session.text},
          {"channel", session.channel},
          {"to", loop.place.room},
          {"creator", orNull(loop.creator)},
          {"prompt", services.masker.mask(loop.prompt)},
          {"schedule", scheduleText(loop.schedule)},
          {"state", nameOf(loop.state)},
          {"next_at", orNull(loop.nextAt)},
          {"skipped", loop.skipped},
          {"problem", orNull(services.masker.mask(loop.problem))}};
}

Json view(const sessions::DailyUsage& daily, const Services& /*services*/) {
  Json row = usageView(daily.usage);
  const std::string start = formatTime(daily.day);
  row.update({{"id", daily.id},
              {"day", start.substr(0, start.find('T'))},
              {"requester", orNull(daily.requester)},
              {"channel", daily.channel},
              {"agent", daily.agent}});
  return row;
}

Json view(const sessions::Output& output, const Services& services) {
  const bool showsRequest = output.kind == sessions::OutputKind::card || output.kind == sessions::OutputKind::pointer;
  return {{"id", fmt::format("{}.{}", output.owner, output.index)},
          {"kind", nameOf(output.kind)},
          {"channel", output.channel},
          {"conversation", output.place.conversation},
          {"room", output.place.room},
          {"room_url", orNull(services.dispatcher.registry().linkTo({output.channel, output.place}))},
          {"interaction_id", showsRequest ? Json(output.owner) : Json()},
          {"session_id", orNull(output.session.text)},
          {"state", outputState(output)},
          {"attempts", output.progress.attempts},
          {"error", orNull(services.masker.mask(output.progress.error))},
          {"created_at", formatTime(output.createdAt)},
          {"retry_at", orNull(output.progress.retryAt)}};
}

Json view(const runner::Metrics::Ignored& ignored, const Services& services) {
  return {{"id", ignored.id},
          {"at", formatTime(ignored.at)},
          {"channel", ignored.channel},
          {"room", orNull(ignored.message.room)},
          {"message", orNull(ignored.message.message)},
          {"user", orNull(ignored.message.user)},
          {"why", services.masker.mask(ignored.message.why)}};
}

}  // namespace turnpike::api

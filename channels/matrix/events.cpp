#include "channels/matrix/events.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "base/text/strings.hpp"
#include "channels/common/api_calls.hpp"
#include "channels/common/markup.hpp"
#include "channels/matrix/html_reader.hpp"

namespace turnpike::channels::matrix {
namespace {

constexpr std::size_t kMaxLabelBytes = 512;  // A longer mention of us is left in the text.

const Json& replyOf(const Json& content) { return member(member(content, "m.relates_to"), "m.in_reply_to"); }

/// The event that a message's `content` deliberately replies to. Empty for a thread's fallback reply.
std::string repliedTo(const Json& content) {
  const Json& relation = member(content, "m.relates_to");
  const bool fallback = stringAt(relation, "rel_type") == "m.thread" && flagAt(relation, "is_falling_back");
  return fallback ? "" : stringAt(replyOf(content), "event_id");
}

/// A fallback quotes its sender first. A quotation that the person typed does not, and stays.
std::string_view withoutFallback(std::string_view body, std::string_view html) {
  if (!body.starts_with("> <") && !body.starts_with("> * <") && !html.starts_with("<mx-reply>")) return body;
  while (body.starts_with("> ") || body.starts_with(">\n")) {
    body.remove_prefix(std::min(body.find('\n'), body.size() - 1) + 1);
  }
  return body;
}

bool inWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// `@bot:example.org` does not stand alone in `@bot:example.org.uk`, nor `bot` in `robot`.
bool standsAlone(std::string_view text, std::size_t at, std::size_t length) {
  if (at > 0 && inWord(text[at - 1])) return false;
  std::string_view rest = text.substr(at + length);
  if (rest.starts_with('.') || rest.starts_with('-')) rest.remove_prefix(1);
  return rest.empty() || !inWord(rest.front());
}

void removeMention(std::string& text, std::size_t at, std::size_t length) {
  std::string before = text.substr(0, at);
  std::string_view after = std::string_view(text).substr(at + length);
  joinAroundMention(before, after);
  text = before.append(after);
}

/// Where `name` stands alone in `text`.
std::vector<std::size_t> placesOf(std::string_view name, std::string_view text) {
  std::vector<std::size_t> places;
  if (name.empty() || name.size() > kMaxLabelBytes) return places;
  for (auto at = text.find(name); at != std::string::npos; at = text.find(name, at + name.size())) {
    if (standsAlone(text, at, name.size())) places.push_back(at);
  }
  return places;
}

/// Leaves as many of the name as `before` holds, since those are the person's own words.
bool removeAfter(std::string_view before, std::string& text, const std::string& name) {
  const std::vector<std::size_t> places = placesOf(name, text);
  if (places.empty()) return false;
  removeMention(text, places[std::min(placesOf(name, before).size(), places.size() - 1)], name.size());
  return true;
}

/// A bare name may be just a sentence's subject, so it needs a colon or a comma, unless `m.mentions` has `listed` us.
bool removeAtStart(std::string& text, const std::string& name, bool listed) {
  if (name.empty() || lowercase(text.substr(0, name.size())) != lowercase(name)) return false;
  const std::string_view rest = std::string_view(text).substr(name.size());
  const bool anotherId = rest.size() > 1 && rest[0] == ':' && inWord(rest[1]) && name.starts_with('@');
  const bool marked = name.starts_with('@') || rest.starts_with(':') || rest.starts_with(',');
  if (anotherId || !standsAlone(text, 0, name.size()) || !(marked || listed)) return false;
  removeMention(text, 0, name.size());
  return true;
}

/// Whether a mention of us was there to cut. Clients spell a pill in `body` as a link, an id or a label.
bool removeOurMention(std::string& text, const Formatted& formatted, const OurNames& us, bool listed, bool isReply) {
  bool pilled = false;
  for (const Pill& pill : std::views::reverse(formatted.pills)) {
    if (pill.user != us.user) continue;
    pilled = true;
    const std::string_view before = std::string_view(formatted.text).substr(0, pill.at);
    for (const auto& form : {"[" + pill.label + "](" + pill.url + ")", us.user, "@" + pill.label, pill.label}) {
      if (form != "@" && removeAfter(before, text, form)) break;
    }
  }
  const bool meant = listed && !isReply;  // A reply to us lists us whatever it says.
  if (pilled || removeAtStart(text, us.user, meant) || (listed && removeAfter("", text, us.user))) return true;
  const std::string handle = us.user.substr(0, us.user.find(':'));
  if (us.displayName.empty()) return removeAtStart(text, handle, meant);
  return removeAtStart(text, "@" + us.displayName, meant) || removeAtStart(text, us.displayName, meant) ||
         removeAtStart(text, handle, meant);
}

/// Clients add the sender of a reply's target to `m.mentions`, so in a reply one listed person does not count.
bool addressesOthers(const Json& content, std::string_view text, const std::vector<Pill>& pills, const OurNames& us) {
  const Json& mentions = member(content, "m.mentions");
  std::vector<std::string> listed = stringsAt(mentions, "user_ids");
  std::erase(listed, us.user);
  const std::size_t automatic = repliedTo(content).empty() ? 0 : 1;
  const bool startsWithId = text.starts_with('@') && contains(text.substr(0, text.find_first_of(" \n")), ':');
  return flagAt(mentions, "room") || listed.size() > automatic || startsWithId ||
         std::ranges::any_of(pills, [&](const Pill& pill) { return pill.user != us.user; });
}

bool isFile(const Json& content) {
  const std::string type = stringAt(content, "msgtype");
  return type == "m.file" || type == "m.image" || type == "m.audio" || type == "m.video";
}

/// What downloadAttachment() takes. An encrypted file's has its key, which opens no more than the stored message does.
std::string referenceIn(const Json& content) {
  const Json& encrypted = member(content, "file");
  return stringAt(encrypted, "url").empty() ? stringAt(content, "url") : toText(encrypted);
}

bool holdsAttachment(const Json& content) { return isFile(content) && !referenceIn(content).empty(); }

/// Text, or a file's caption. Bots send `m.notice`.
bool holdsText(const Json& content) {
  if (!member(content, "body").is_string()) return false;
  if (stringAt(content, "msgtype") == "m.text") return true;
  const std::string filename = stringAt(content, "filename");
  return isFile(content) && !filename.empty() && filename != stringAt(content, "body");
}

bool isLocation(const Json& content) { return stringAt(content, "msgtype") == "m.location"; }
bool isPoll(const Json& event) { return stringAt(event, "type").ends_with(".poll.start"); }

std::string describeLocation(const Json& content) {
  return stringAt(content, "body") + "\n" + stringAt(content, "geo_uri");
}

/// The plural name of what `event` is, unless it is no message at all.
std::string kindOf(const Json& event) {
  const Json& content = member(event, "content");
  const std::string type = stringAt(content, "msgtype");
  if (stringAt(event, "type") == "m.sticker") return "stickers";
  if (isPoll(event)) return "polls";
  if (stringAt(event, "type") != "m.room.message" || type.empty()) return "";
  if (type == "m.notice") return "notices, as bots and apps send them";
  if (type == "m.emote") return "/me messages";
  return isFile(content) ? "files that have no address" : "messages of that kind";
}

/// As it reads now, where the homeserver gives its latest edit.
const Json& presentContent(const Json& event) {
  const Json& edit = member(member(member(event, "unsigned"), "m.relations"), "m.replace");
  const Json& edited = member(member(edit, "content"), "m.new_content");
  return edited.is_object() ? edited : member(event, "content");
}

Attachment attachmentIn(const Json& content) {
  const Json& info = member(content, "info");
  return {.name = stringAt(content, holdsText(content) ? "filename" : "body"),
          .type = stringAt(info, "mimetype"),
          .bytes = sizeAt(info, "size"),
          .reference = referenceIn(content)};
}

bool wasRedacted(const Json& event) { return member(member(event, "unsigned"), "redacted_because").is_object(); }

std::optional<Time> timeOf(const Json& event) { return unixTime(integerAt(event, "origin_server_ts"), 1ms); }

/// Room version 11 moved `redacts` into the content.
std::string redactedId(const Json& event) {
  const std::string type = stringAt(event, "type");
  if ((type == "m.room.message" || type == "m.room.encrypted") && wasRedacted(event))
    return stringAt(event, "event_id");
  if (type != "m.room.redaction") return "";
  return stringAt(event.contains("redacts") ? event : member(event, "content"), "redacts");
}

}  // namespace

inbound::Message readMessageText(const Json& content, const OurNames& us) {
  const std::string body = stringAt(content, "body");
  const std::string html = stringAt(content, "formatted_body");
  const Formatted formatted = readHtml(html);
  std::string text(trim(replyOf(content).is_object() ? withoutFallback(body, html) : body));
  const bool hidesLink = formatted.text.find("(http") != std::string::npos && body.find("http") == std::string::npos;
  if (formatted.saysMore || hidesLink) text = formatted.text;

  const bool listed = contains(stringsAt(member(content, "m.mentions"), "user_ids"), us.user);
  const bool named = removeOurMention(text, formatted, us, listed, !repliedTo(content).empty());
  return {.text = std::string(trim(text)),
          .mentionsUs = listed || named,
          .mentionsOthers = addressesOthers(content, text, formatted.pills, us)};
}

std::string newMembership(const Json& event, std::string_view user) {
  if (stringAt(event, "type") != "m.room.member" || stringAt(event, "state_key") != user) return "";
  const std::string membership = stringAt(member(event, "content"), "membership");
  return membership == stringAt(member(member(event, "unsigned"), "prev_content"), "membership") ? "" : membership;
}

std::string orderOf(const Json& event) {
  return fmt::format("{:016}", std::max<std::int64_t>(0, integerAt(event, "origin_server_ts").value_or(0)));
}

bool isFromPerson(const Json& event, std::string_view us) {
  const std::string sender = stringAt(event, "sender");
  if (sender.empty() || sender == us || stringAt(event, "event_id").empty() || event.contains("state_key")) {
    return false;
  }
  const Json& content = member(event, "content");
  const Json& relation = member(content, "m.relates_to");
  if (stringAt(event, "type") == "m.reaction") {
    return stringAt(relation, "rel_type") == "m.annotation" && !stringAt(relation, "event_id").empty() &&
           !stringAt(relation, "key").empty();
  }
  return stringAt(event, "type") == "m.room.message" && stringAt(relation, "rel_type") != "m.replace" &&
         (holdsText(content) || holdsAttachment(content) || isLocation(content));
}

bool startsEncryption(const Json& event) {
  return stringAt(event, "type") == "m.room.encryption" && member(event, "state_key") == "";
}

bool showsEncryption(const Json& event) {
  return startsEncryption(event) || stringAt(event, "type") == "m.room.encrypted";
}

bool isSealed(const Json& event, std::string_view us) {
  const std::string sender = stringAt(event, "sender");
  return stringAt(event, "type") == "m.room.encrypted" && !sender.empty() && sender != us &&
         !stringAt(event, "event_id").empty() && !event.contains("state_key") && !wasRedacted(event);
}

std::string_view whyIgnored(const Json& event, std::string_view us) {
  if (stringAt(event, "sender") == us || isFromPerson(event, us)) return "";
  const std::string type = stringAt(event, "type");
  if (type == "m.room.encrypted") return "encrypted";
  if (type != "m.room.message" && type != "m.sticker" && !isPoll(event)) return "";
  if (wasRedacted(event)) return "deleted";
  const Json& content = member(event, "content");
  if (stringAt(content, "msgtype") == "m.notice") return "a notice, as bots send";
  if (stringAt(member(content, "m.relates_to"), "rel_type") == "m.replace") return "an edit";
  return "neither text nor a file";
}

Inbound readInbound(const Json& event, const std::string& room, const RoomView& view) {
  const Json& content = member(event, "content");
  const Json& relation = member(content, "m.relates_to");
  Inbound inbound{.key = stringAt(event, "event_id"),
                  .user = stringAt(event, "sender"),
                  .room = room,
                  .direct = view.direct,
                  .order = orderOf(event),
                  .sentAt = timeOf(event)};
  if (stringAt(event, "type") == "m.reaction") {
    inbound.target = stringAt(relation, "event_id");
    inbound.content = inbound::Reaction{stringAt(relation, "key")};
    return inbound;
  }
  // A plain reply has no `rel_type`, and so can still root a thread.
  if (stringAt(relation, "rel_type").empty()) inbound.message = inbound.key;
  if (stringAt(relation, "rel_type") == "m.thread") inbound.thread = stringAt(relation, "event_id");
  inbound.placeUnproven = flagAt(event, kRelationUnproven);
  if (!inbound.placeUnproven) inbound.target = repliedTo(content);
  // Without a caption, the body is only the file's name, which must not pass for an answer.
  const Json wordless = {{"m.mentions", member(content, "m.mentions")}, {"m.relates_to", relation}};
  inbound::Message typed = readMessageText(holdsText(content) ? content : wordless, view.names);
  if (holdsAttachment(content)) typed.attachments.push_back(attachmentIn(content));
  if (isLocation(content)) typed.quotes.push_back({.what = "A location", .text = describeLocation(content)});
  inbound.content = std::move(typed);
  return inbound;
}

std::optional<Inbound> unheededIn(const Json& event, const std::string& room, const RoomView& view) {
  const std::string kind = kindOf(event);
  if (kind.empty() || whyIgnored(event, view.names.user).empty() || event.contains("state_key")) return std::nullopt;
  const Json& content = member(event, "content");
  const Json& relation = member(content, "m.relates_to");
  Inbound inbound = readInbound(event, room, view);
  if (inbound.key.empty() || inbound.user.empty()) return std::nullopt;
  if (stringAt(relation, "rel_type") == "m.replace") {
    const Json& edited = member(content, "m.new_content");
    if (!holdsText(edited)) return std::nullopt;
    const inbound::Message typed = readMessageText(edited, view.names);
    inbound.content = inbound::Edit{stringAt(relation, "event_id"), typed.text, typed.mentionsUs};
    return inbound;
  }
  if (!view.direct && !readMessageText(content, view.names).mentionsUs) return std::nullopt;
  inbound.content = inbound::Unusable{kind};
  return inbound;
}

Quote quoteOf(const Json& event, const std::string& us) {
  const Json& content = presentContent(event);
  if (isLocation(content)) return {.text = describeLocation(content)};
  if (stringAt(event, "type") == "m.sticker") return {.text = "[sticker: " + stringAt(content, "body") + "]"};
  if (isPoll(event))
    return {.text = "[poll] " + stringAt(content, "org.matrix.msc1767.text") + stringAt(content, "body")};
  Quote quote;
  if (holdsAttachment(content)) quote.attachments.push_back(attachmentIn(content));
  if (holdsAttachment(content) && !holdsText(content)) return quote;
  quote.text = readMessageText(content, {.user = us}).text;
  // An alert's details are often only in its HTML.
  const Formatted formatted = readHtml(stringAt(content, "formatted_body"));
  if (formatted.text.size() > stringAt(content, "body").size()) quote.text = trim(formatted.text);
  return quote;
}

std::optional<Inbound> deletionIn(const Json& event, const std::string& room, std::string_view us) {
  const std::string id = redactedId(event);
  if (id.empty() || stringAt(event, "sender") == us || event.contains("state_key")) return std::nullopt;
  Inbound deletion = deletionOf(room, id);
  deletion.target = id;
  const Json& redaction = wasRedacted(event) ? event["unsigned"]["redacted_because"] : event;
  deletion.user = stringAt(redaction, "sender");
  deletion.sentAt = timeOf(redaction);
  return deletion;
}

std::span<const Json> sinceWeJoined(std::span<const Json> events, std::string_view us, bool fromInvite) {
  std::size_t start = 0;
  std::optional<std::size_t> invited;
  for (std::size_t at = 0; at < events.size(); ++at) {
    const std::string membership = newMembership(events[at], us);
    if (membership == "join") start = invited.value_or(at) + 1;
    if (!membership.empty()) invited.reset();
    if (membership == "invite" && fromInvite) invited = at;
  }
  return events.subspan(start);
}

}  // namespace turnpike::channels::matrix

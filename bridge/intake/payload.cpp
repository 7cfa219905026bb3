#include "bridge/intake/payload.hpp"

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "sessions/model/names.hpp"

namespace turnpike::intake {
namespace {

using channels::Inbound;

constexpr std::array<std::pair<const char*, std::string Inbound::*>, 10> kPayloadTexts{
    {{"user", &Inbound::user},
     {"user_name", &Inbound::userName},
     {"room", &Inbound::room},
     {"thread", &Inbound::thread},
     {"message", &Inbound::message},
     {"target", &Inbound::target},
     {"order", &Inbound::order},
     {"text", &Inbound::text},
     {"action", &Inbound::action},
     {"value", &Inbound::value}}};

constexpr std::array<std::pair<const char*, bool Inbound::*>, 4> kPayloadFlags{
    {{"guest", &Inbound::guest},
     {"direct", &Inbound::direct},
     {"mentions_us", &Inbound::mentionsUs},
     {"mentions_others", &Inbound::mentionsOthers}}};

constexpr auto kPayloadKinds = sessions::names("message", "button", "reaction");

}  // namespace

std::string toPayload(const Inbound& inbound) {
  Json json{{"kind", kPayloadKinds.at(static_cast<std::size_t>(inbound.kind))}};
  for (const auto& [name, field] : kPayloadTexts) {
    if (!(inbound.*field).empty()) json[name] = inbound.*field;
  }
  for (const auto& [name, field] : kPayloadFlags) {
    if (inbound.*field) json[name] = true;
  }
  if (!inbound.inputs.empty()) json["inputs"] = inbound.inputs;
  for (const auto& [name, type, bytes, reference] : inbound.attachments) {
    json["attachments"].push_back({{"name", name}, {"type", type}, {"bytes", bytes}, {"reference", reference}});
  }
  return toText(json);
}

Inbound fromPayload(const std::string& payload) {
  const Json json = parseJson(payload).value_or(Json());
  Inbound inbound;
  const auto* kind = std::ranges::find(kPayloadKinds, stringAt(json, "kind"));
  if (kind == kPayloadKinds.end()) return inbound;
  inbound.kind = static_cast<Inbound::Kind>(kind - kPayloadKinds.begin());
  for (const auto& [name, field] : kPayloadTexts) inbound.*field = stringAt(json, name);
  for (const auto& [name, field] : kPayloadFlags) inbound.*field = flagAt(json, name);
  for (const Json& each : arrayAt(json, "attachments")) {
    const auto bytes = static_cast<std::size_t>(integerAt(each, "bytes").value_or(0));
    inbound.attachments.push_back({stringAt(each, "name"), stringAt(each, "type"), bytes, stringAt(each, "reference")});
  }
  for (const auto& input : member(json, "inputs").items()) {
    inbound.inputs[input.key()] = stringAt(json["inputs"], input.key());
  }
  return inbound;
}

}  // namespace turnpike::intake

#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "base/text/strings.hpp"
#include "sessions/store/sql/database.hpp"
#include "sessions/store/sql/nested_fields.hpp"

/// Fields to and from stored values. A name that this build does not know reads as its enumeration's first value,
/// which is always the one that does least.
namespace turnpike::sessions::sql {

inline Value scalar(const std::string& text) { return text; }
inline Value scalar(std::integral auto number) { return static_cast<std::int64_t>(number); }
inline Value scalar(Duration duration) { return duration.count(); }
inline Value scalar(Time time) { return time.time_since_epoch().count(); }
inline Value scalar(Named auto value) { return std::string(nameOf(value)); }
inline Value scalar(Cause cause) { return std::string(meaningOf(cause).name); }
inline Value scalar(const std::same_as<Actor> auto& actor) { return actor.text(); }
template <class Tag>
Value scalar(const Id<Tag>& id) {
  return id.text;
}

template <class T>
concept Scalar = requires(const T& value) { scalar(value); };

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
T blank() {
  if constexpr (std::same_as<T, Provenance>) {
    return Provenance(Cause::unknown);
  } else {
    return T{};
  }
}

template <Scalar T>
T fromScalar(const Value& value) {
  const auto* number = std::get_if<std::int64_t>(&value);
  const auto* text = std::get_if<std::string>(&value);
  if constexpr (std::integral<T> || std::same_as<T, Duration>) {
    return number ? static_cast<T>(*number) : T{};
  } else if constexpr (std::same_as<T, Time>) {
    return Time(fromScalar<Duration>(value));
  } else if constexpr (std::same_as<T, Cause>) {
    return causeNamed(text ? *text : "").value_or(Cause::unknown);
  } else if constexpr (std::same_as<T, Actor>) {
    return Actor::parse(text ? *text : "");
  } else if constexpr (Named<T>) {
    return named<T>(text ? *text : "").value_or(T{});
  } else {
    return text ? T{*text} : T{};
  }
}

/// Text that a JSON string might not hold exactly is kept as a list of its bytes.
void appendJsonText(std::string& json, const std::string& text);

template <class T>
void appendJson(std::string& json, const T& value);

/// The JSON of each field's default, where that is an empty value, and otherwise nothing.
template <class T>
std::vector<std::string> emptyDefaultsOf() {
  std::vector<std::string> defaults;
  const T value = blank<T>();
  eachField(value, [&](const char* /*name*/, const auto& field) {
    std::string& json = defaults.emplace_back();
    appendJson(json, field);
    if (!contains(names(R"("")", "0", "null", "[]", "{}"), json)) json.clear();
  });
  return defaults;
}

/// Most fields are empty, and are left out. So an empty default must stay empty in every later version.
template <class T>
void appendJsonObject(std::string& json, const T& value) {
  static const std::vector<std::string> kEmptyDefaults = emptyDefaultsOf<T>();
  auto emptyDefault = kEmptyDefaults.begin();
  json += '{';
  eachField(value, [&](const char* name, const auto& field) {
    const std::size_t keyAt = json.size();
    json.append(json.back() == '{' ? "\"" : ",\"").append(name).append("\":");
    const std::size_t valueAt = json.size();
    appendJson(json, field);
    if (std::string_view(json).substr(valueAt) == *emptyDefault++) json.resize(keyAt);
  });
  json += '}';
}

/// Writes the text directly, since every commit does this and building a Json first costs several times as much.
template <class T>
void appendJson(std::string& json, const T& value) {
  if constexpr (std::same_as<T, std::string>) {
    appendJsonText(json, value);
  } else if constexpr (Scalar<T>) {
    const Value held = scalar(value);
    if (const auto* text = std::get_if<std::string>(&held)) return appendJsonText(json, *text);
    json += std::to_string(std::get<std::int64_t>(held));
  } else if constexpr (Optional<T>) {
    if (value) return appendJson(json, *value);
    json += "null";
  } else if constexpr (List<T>) {
    json += '[';
    for (const auto& item : value) {
      if (json.back() != '[') json += ',';
      appendJson(json, item);
    }
    json += ']';
  } else {
    appendJsonObject(json, value);
  }
}

template <class T>
T fromJson(const Json& json) {
  T value = blank<T>();
  if constexpr (std::same_as<T, std::string>) {
    if (json.is_string()) return json.get<std::string>();
    for (const char byte : fromJson<std::vector<char>>(json)) value += byte;
  } else if constexpr (Scalar<T>) {
    if (json.is_string() || json.is_array()) value = fromScalar<T>(fromJson<std::string>(json));
    if (json.is_number_integer()) value = fromScalar<T>(json.get<std::int64_t>());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) value = fromJson<typename T::value_type>(json);
  } else if constexpr (List<T>) {
    for (const Json& item : json) value.push_back(fromJson<typename T::value_type>(item));
  } else {
    eachField(value, [&]<class Field>(const char* name, Field& field) {
      if (const auto found = json.find(name); found != json.end()) field = fromJson<Field>(*found);
    });
  }
  return value;
}

template <class T>
Value toColumn(const T& value) {
  if constexpr (Scalar<T>) {
    return scalar(value);
  } else if constexpr (Optional<T>) {
    return value ? toColumn(*value) : Value();
  } else {
    std::string json;
    appendJson(json, value);
    return json;
  }
}

/// Most rows repeat the last one's policy, offer or usage, so the last short text is not parsed again.
template <class T>
T fromJsonColumn(const Value& value) {
  constexpr std::size_t kMaxRememberedBytes = 1024;
  thread_local std::optional<std::pair<Value, T>> last;
  if (last && last->first == value) return last->second;
  const auto text = fromScalar<std::string>(value);
  const auto json = parseJson(text);
  if (!json) throw DatabaseError("a stored value is damaged: " + json.error().message);
  T parsed = fromJson<T>(*json);
  if (text.size() <= kMaxRememberedBytes) last.emplace(value, parsed);
  return parsed;
}

template <class T>
T fromColumn(const Value& value) {
  if constexpr (Scalar<T>) {
    return fromScalar<T>(value);
  } else if constexpr (Optional<T>) {
    return std::holds_alternative<std::monostate>(value) ? T() : T(fromColumn<typename T::value_type>(value));
  } else {
    if (value == Value(List<T> ? "[]" : "{}")) return blank<T>();
    return fromJsonColumn<T>(value);
  }
}

template <class... Arguments>
Values arguments(const Arguments&... each) {
  return {toColumn(each)...};
}

using Names = std::span<const std::string_view>;

/// `pattern` for each of the columns but `except`, with `@` standing for its name, joined by commas.
template <class Row>
std::string forColumns(std::string_view pattern, Names except = {}) {
  std::string list;
  const Row row{};
  eachField(row, [&](const char* name, const auto& /*field*/) {
    if (contains(except, name)) return;
    if (!list.empty()) list += ", ";
    for (const char c : pattern) list += c == '@' ? std::string(name) : std::string(1, c);
  });
  return list;
}

}  // namespace turnpike::sessions::sql

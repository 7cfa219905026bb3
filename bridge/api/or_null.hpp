#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "sessions/model/actor.hpp"
#include "sessions/model/enum_names.hpp"

/// The API gives an absent or empty value as null.
namespace turnpike::api {

inline Json orNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json orNull(const sessions::Actor& actor) { return orNull(actor.text()); }

inline Json orNull(const std::optional<Time>& time) { return time ? Json(formatTime(*time)) : Json(); }

template <sessions::Named Enum>
Json orNull(const std::optional<Enum>& value) {
  return value ? Json(nameOf(*value)) : Json();
}

}  // namespace turnpike::api

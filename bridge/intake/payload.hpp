#pragma once

#include <string>

#include "channels/inbound.hpp"

namespace turnpike::intake {

/// The stored form of an inbound event.
std::string toPayload(const channels::Inbound& inbound);
channels::Inbound fromPayload(const std::string& payload);

}  // namespace turnpike::intake

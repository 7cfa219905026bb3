#pragma once

#include "base/json.hpp"
#include "net/http/http.hpp"

namespace turnpike::net {

inline Response jsonResponse(const Json& body, int status = 200) {
  return {status, {{"Content-Type", "application/json"}}, toText(body)};
}

}  // namespace turnpike::net

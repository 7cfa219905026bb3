#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "base/finding.hpp"
#include "net/network.hpp"

namespace turnpike::cli {

/// What the checks' own requests showed, whatever the platform.
struct Traffic {
  std::map<std::string, Duration> leads;  // By host: how far our clock is ahead of its Date header.
  std::set<std::string> cleartext;        // Other machines that were called without TLS.
};

/// `network`, noting the traffic of its clients. The arguments outlive it.
std::unique_ptr<net::Network> watchTraffic(Executor& executor, net::Network& network, Traffic& traffic);

/// Goes by the host that agrees with us best, as one that is far out is more likely wrong itself.
Finding findingOfClock(const std::map<std::string, Duration>& leads);

}  // namespace turnpike::cli

#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace turnpike::channels::matrix {

/// Estimates how many more events the homeserver would take now. No API gives the limit, so it assumes Synapse's
/// default until a faster burst gets no 429.
class RateLimitEstimator {
 public:
  explicit RateLimitEstimator(bool limited) : limited_(limited) {}

  /// An event is on its way.
  void spend(Instant now) { fullAt_ = std::max(fullAt_, now) + kRefill; }

  /// The homeserver took an event.
  void granted(Instant now) {
    if (now >= certainUntil_ && fullAt_ - now > (kBurstEvents + 1) * kRefill) limited_ = false;
  }

  /// The homeserver refused an event as one too many.
  void exhausted(Instant now) {
    limited_ = true;
    certainUntil_ = now + kRefusalLasts;
    fullAt_ = now + kBurstEvents * kRefill;
  }

  /// How long until an optional event would still leave enough for a card, its edit and a reply.
  Duration timeUntilSpare(Instant now) const {
    return limited_ ? std::max(0ms, fullAt_ - now - (kBurstEvents - kReservedEvents - 1) * kRefill) : 0ms;
  }

 private:
  static constexpr Duration kRefill = 5s;           // For each event.
  static constexpr Duration kRefusalLasts = 10min;  // After that, an admin may have lifted the limit.
  static constexpr int kBurstEvents = 10;
  static constexpr int kReservedEvents = 5;

  bool limited_;
  Instant certainUntil_;
  Instant fullAt_;
};

}  // namespace turnpike::channels::matrix

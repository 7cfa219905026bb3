#pragma once

#include <variant>

namespace turnpike {

/// A visitor for std::visit, made of one lambda per alternative.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

template <class... Kinds, class Variant>
bool holdsOneOf(const Variant& variant) {
  return (std::holds_alternative<Kinds>(variant) || ...);
}

}  // namespace turnpike

#include "registry.hpp"

#include <map>
#include <stdexcept>

namespace conformance {
namespace {

std::map<std::string, Op>& table() {
  static std::map<std::string, Op> ops;
  return ops;
}

}  // namespace

Op::Op(char const* name, Value (*call)(Arguments const&)) : name_{name}, single_{call} {}
Op::Op(char const* name, Outputs (*call)(Arguments const&)) : name_{name}, multiple_{call} {}

Op const& Op::named(std::string const& name) {
  auto const found = table().find(name);
  if (found == table().end()) throw std::runtime_error{"unknown op " + name};
  return found->second;
}

bool Op::add(std::initializer_list<Op> ops) {
  for (Op const& op : ops) table().emplace(op.name_, op);
  return true;
}

Outputs Op::operator()(Arguments const& arguments) const {
  return single_ != nullptr ? Outputs{single_(arguments)} : multiple_(arguments);
}

}  // namespace conformance

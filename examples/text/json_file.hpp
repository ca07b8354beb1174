// The JSON files of a model's folder.
#pragma once
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace text {

using nlohmann::json;

/// Makes a T from a JSON file, and puts the path in front of whatever goes wrong.
template <class T> T from_json_file(std::filesystem::path const& path) try {
  std::ifstream file{path};
  if (!file) throw std::system_error{errno, std::generic_category()};
  return T(json::parse(file));
} catch (std::exception const& error) {
  throw std::runtime_error{"'" + path.string() + "': " + error.what()};
}

/// A member, or null if there is none.
inline json const& member(json const& object, std::string const& key) {
  static json const absent;
  return object.contains(key) ? object[key] : absent;
}

/// A member's value, or the default if it is absent or null.
template <class T> T value_or(json const& object, std::string const& key, T const& otherwise) {
  return member(object, key).is_null() ? otherwise : object[key].get<T>();
}

/// Refuses settings that would load, and then silently give other text. An absent one is taken to be as supported.
inline void require_settings(json const& object, json const& supported) {
  for (auto const& item : supported.items())
    if (value_or(object, item.key(), item.value()) != item.value())
      throw std::runtime_error{item.key() + " must be " + item.value().dump() + ", not " + object[item.key()].dump()};
}

}  // namespace text

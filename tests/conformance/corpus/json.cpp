#include "json.hpp"

#include <nlohmann/json.hpp>
#include <utility>

namespace conformance {

Json::Json(std::shared_ptr<nlohmann::json const> value) : value_{std::move(value)} {}

Json Json::parse(std::string const& text) {
  return Json{std::make_shared<nlohmann::json const>(nlohmann::json::parse(text))};
}

bool Json::is_null() const { return value_->is_null(); }
bool Json::is_list() const { return value_->is_array(); }
bool Json::has(std::string const& key) const { return value_->contains(key); }
Json Json::operator[](std::string const& key) const { return Json{{value_, &value_->at(key)}}; }

std::vector<std::string> Json::keys() const {
  std::vector<std::string> result;
  for (auto const& entry : value_->get_ref<nlohmann::json::object_t const&>()) result.push_back(entry.first);
  return result;
}

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  for (auto const& item : value_->get_ref<nlohmann::json::array_t const&>()) result.push_back(Json{{value_, &item}});
  return result;
}

bool Json::flag() const { return value_->get<bool>(); }
std::int64_t Json::integer() const { return value_->get<std::int64_t>(); }
std::vector<std::int64_t> Json::integers() const { return value_->get<std::vector<std::int64_t>>(); }
double Json::number() const { return value_->is_string() ? std::stod(text()) : value_->get<double>(); }
std::string Json::text() const { return value_->get<std::string>(); }

}  // namespace conformance

// A read-only JSON value, which keeps the cost of compiling the JSON library to one source file.
#pragma once
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace conformance {

/// Each accessor throws if the value is of another type.
class Json {
 public:
  static Json parse(std::string const& text);

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool has(std::string const& key) const;
  [[nodiscard]] Json operator[](std::string const& key) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::vector<Json> items() const;

  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::vector<std::int64_t> integers() const;
  /// A number, or one of "nan", "inf" and "-inf".
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string text() const;

 private:
  explicit Json(std::shared_ptr<nlohmann::json const> value);

  std::shared_ptr<nlohmann::json const> value_;  // shares the ownership of the whole document
};

}  // namespace conformance

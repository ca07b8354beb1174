// Archives made byte by byte, and the checks that their tests share.
#pragma once
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <tenet/any.hpp>

#include "support/scratch.hpp"

namespace test {

using namespace tenet;

using Names = std::vector<std::string>;
using Path = std::filesystem::path;
using Values = std::vector<double>;

inline Values values_of(AnyTensor const& x) { return x.to_vector<double>(); }
inline AnyTensor vector_of(Values const& values, ScalarType dtype = f32) { return AnyTensor{tensor(values)}.to(dtype); }

template <class E = FileError> void check_refusal(std::function<void()> const& action, std::string const& cause) {
  using Catch::Matchers::ContainsSubstring, Catch::Matchers::MessageMatches;
  CHECK_THROWS_MATCHES(action(), E, MessageMatches(ContainsSubstring("made") && ContainsSubstring(cause)));
}

inline std::string little_endian(std::uint64_t number, int bytes) {
  return {reinterpret_cast<char const*>(&number), static_cast<std::size_t>(bytes)};
}

inline std::string safetensors_bytes(std::string const& json, std::string const& data = "") {
  return little_endian(json.size(), 8) + json + data;
}

inline std::string entry(std::string const& key, std::string const& dtype, std::string const& shape,
                         std::string const& span) {
  return '"' + key + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + span + "}";
}

struct ZipMember {
  std::string name, data;
  std::uint64_t method = 0, claimed_size = data.size();
};

inline std::uint32_t crc32_of(std::string const& data) {
  std::uint32_t crc = ~0U;
  for (char const byte : data) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  return ~crc;
}

/// As NumPy writes it: the local sizes are 0xFFFFFFFF, and the real ones follow in a zip64 field.
// NOLINTBEGIN(performance-inefficient-string-concatenation): each line spells out one record
inline std::string zip_bytes(std::vector<ZipMember> const& members) {
  using namespace std::string_literals;
  std::string body, directory;
  for (auto const& [key, data, method, claimed] : members) {
    std::string const common =
        "\x2d\0\0\0"s + little_endian(method, 2) + "\0\0\x21\0"s + little_endian(crc32_of(data), 4);
    directory += "PK\1\2\x2d\3" + common + little_endian(data.size(), 4) + little_endian(claimed, 4) +
                 little_endian(key.size(), 2) + std::string(12, '\0') + little_endian(body.size(), 4) + key;
    body += "PK\3\4" + common + std::string(8, '\xff') + little_endian(key.size(), 2) + "\x14\0"s + key +
            "\1\0\x10\0"s + little_endian(claimed, 8) + little_endian(data.size(), 8) + data;
  }
  return body + directory + "PK\5\6\0\0\0\0"s + little_endian(members.size() * 0x10001, 4) +
         little_endian(directory.size(), 4) + little_endian(body.size(), 4) + "\0\0"s;
}
// NOLINTEND(performance-inefficient-string-concatenation)

}  // namespace test

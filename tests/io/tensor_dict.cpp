#include <tenet/safetensors.hpp>

#include "archives.hpp"

using namespace tenet;
using namespace tenet::test;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::MessageMatches;

TEST_CASE("a TensorDict keeps its order through every change", "[dict]") {
  TensorDict dict{{"z", vector_of({1})}, {"a", vector_of({2})}, {"m", vector_of({3})}};
  TensorDict const before = dict;
  dict.insert_or_assign("a", vector_of({4}));
  dict.erase("z");
  dict.insert_or_assign("z", vector_of({5}));
  CHECK(dict.keys() == Names{"a", "m", "z"});
  Values seen;
  for (auto const& [key, value] : dict) seen.push_back(values_of(value)[0]);
  CHECK(seen == Values{4, 3, 5});
  CHECK(values_of(dict.at("m")) == Values{3});
  CHECK(values_of(before.at("a")) == Values{2});
  CHECK(before.at("m").data() == dict.at("m").data());
  STATIC_CHECK(std::ranges::forward_range<TensorDict>);
}

TEST_CASE("a TensorDict refuses an absent or a repeated name", "[dict]") {
  TensorDict dict{{"weight", AnyTensor{}}};
  CHECK_FALSE(dict.contains("bias"));
  CHECK_THROWS_MATCHES(dict.at("bias"), IndexError,
                       MessageMatches(ContainsSubstring("'bias'") && ContainsSubstring("'weight'")));
  CHECK_THROWS_AS(dict.erase("bias"), IndexError);
  CHECK_THROWS_AS((TensorDict{{"a", AnyTensor{}}, {"a", AnyTensor{}}}), ValueError);
}

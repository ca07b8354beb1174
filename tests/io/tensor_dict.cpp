#include <tenet/safetensors.hpp>

#include "archives.hpp"

using namespace tenet;
using namespace test;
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

TEST_CASE("dicts nest by prefixes, and share their tensors", "[dict]") {
  TensorDict const part{{"w", vector_of({1})}, {"b", vector_of({2})}};
  TensorDict all{{"model.b", vector_of({0})}, {"step", vector_of({3})}};
  all.insert_under("model.", part);
  CHECK(all.keys() == Names{"model.b", "step", "model.w"});
  CHECK(all.under("model.").keys() == Names{"b", "w"});
  all.under("model.").at("b").fill_(5);
  CHECK(values_of(part.at("b")) == Values{5});
  CHECK_THROWS_AS(all.under("optimizer."), IndexError);
  all.insert_under("again.", all);
  CHECK(all.size() == 6);
}

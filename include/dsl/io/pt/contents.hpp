// What the pickle of torch.save describes: views of storages, and numbers, under dotted names.
#pragma once
#include <algorithm>
#include <set>

#include "../../shape/sizes.hpp"
#include "../float8.hpp"
#include "pickle.hpp"

namespace tenet::detail::pt {

inline constexpr int64_t max_nesting = 64, max_members = int64_t{1} << 20, max_name_bytes = 100'000'000,
                         max_list = 100'000;

/// The elements of a storage, and what must be done to them.
struct Encoding {
  ScalarType dtype = u8;
  Float8 const* float8 = nullptr;
  bool is_half_complex = false, is_conjugated = false, is_negated = false;

  [[nodiscard]] int64_t bytes() const { return is_half_complex ? 4 : itemsize(dtype); }
  friend auto operator<=>(Encoding const&, Encoding const&) = default;
};

struct Storage {
  int64_t bytes, element_bytes;
};

/// A view whose elements have been checked to lie in its storage, or a number, or neither.
struct Member {
  std::string name, storage{}, why_skipped{};
  Encoding encoding{};
  int64_t offset = 0;
  Sizes sizes{}, strides{};
  pickle::Object const* number = nullptr;
};

/// Borrows from the pickle.
class Contents {
 public:
  std::vector<Member> members;
  std::map<std::string, Storage> storages;  // all, those of skipped members too

  Contents(FileContext context, pickle::Pickle const& pickle) : context_{std::move(context)}, pickle_{pickle} {
    for (Object const& object : pickle.objects())
      if (object.kind == Kind::persistent) note_storage(object);
    if (is_module(pickle.root())) context_.refuse({module_advice(pickle.root())});
    visit(pickle.root(), "", 0);
  }

 private:
  using Object = pickle::Object;
  using Kind = pickle::Kind;

  [[noreturn]] void damaged(std::string const& name, char const* cause) const {
    context_.about(name).refuse({"damaged pickle: ", cause});
  }

  /// An item of a list, or None.
  [[nodiscard]] Object const& item(Object const& list, std::size_t at) const {
    return pickle_[list.kind == Kind::list && at < list.items.size() ? list.items[at] : 0];
  }
  /// The value at a key among a dict's first few, or None.
  [[nodiscard]] Object const& value_at(Object const& dict, std::string_view key) const {
    for (std::size_t at = 0; dict.kind == Kind::dict && at < std::min<std::size_t>(dict.items.size(), 128); at += 2)
      if (pickle_[dict.items[at]].text == key) return pickle_[dict.items[at + 1]];
    return pickle_[0];
  }
  [[nodiscard]] int64_t count_in(Object const& object, std::string const& name) const {
    if (object.kind != Kind::integer || object.integer < 0) damaged(name, "a size, stride or offset is no count");
    return object.integer;
  }
  [[nodiscard]] Sizes counts_in(Object const& list, std::string const& name) const {
    if (list.kind != Kind::list || std::ssize(list.items) > max_rank) damaged(name, "a shape is no list of at most 64");
    Sizes counts;
    for (pickle::Reference const each : list.items) counts.push_back(count_in(pickle_[each], name));
    return counts;
  }

  [[nodiscard]] bool is_module(Object const& object) const {
    return object.kind == Kind::call && value_at(pickle_[object.state], "_modules").kind != Kind::none;
  }
  [[nodiscard]] std::string module_advice(Object const& module) const {
    Object const* type = &pickle_[module.callee];
    if (type->kind == Kind::persistent) type = &item(pickle_[type->arguments], 1);
    return text({"it is a whole module of the class ", excerpt(type->text),
                 ", which only Python can rebuild; save its state_dict() instead"});
  }

  /// From a dtype such as torch.float32, or a class such as torch.FloatStorage.
  static std::optional<Encoding> encoding_of(Object const& global) {
    static constexpr std::pair<std::string_view, ScalarType> classes[]{
        {"Bool", boolean}, {"Byte", u8},    {"Untyped", u8},       {"_Untyped", u8},       {"Char", i8},
        {"Short", i16},    {"Int", i32},    {"Long", i64},         {"Half", f16},          {"BFloat16", bf16},
        {"Float", f32},    {"Double", f64}, {"ComplexFloat", c64}, {"ComplexDouble", c128}};
    if (global.kind != Kind::global) return {};
    std::string const word = global.text.substr(global.text.rfind('.') + 1);
    for (auto const& [kind, dtype] : classes)
      if (word == text({kind, "Storage"})) return Encoding{dtype};
    for (std::size_t i = 0; i < dtype_count; ++i)
      if (auto const dtype = static_cast<ScalarType>(i); word == name(dtype)) return Encoding{dtype};
    for (Float8 const& format : float8_formats)
      if (word == format.torch_name) return Encoding{u8, &format};
    if (word == "complex32") return Encoding{.dtype = c64, .is_half_complex = true};
    return {};
  }

  /// Its id is ("storage", class, key, device, elements[, view]).
  void note_storage(Object const& persistent) {
    Object const& id = pickle_[persistent.arguments];
    if (item(id, 0).text != "storage") return;
    std::string const& key = item(id, 2).text;
    if (key.size() > 64) damaged(key, "it is no key of a storage");
    std::optional<Encoding> const encoding = encoding_of(item(id, 1));
    int64_t const width = encoding ? encoding->bytes() : item(id, 1).text == "torch.QInt32Storage" ? 4 : 1;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(count_in(item(id, 4), key), width, &bytes)) damaged(key, "its size overflows");
    if (storages.try_emplace(key, Storage{bytes, width}).first->second.bytes != bytes)
      damaged(key, "a storage has two sizes");
  }

  void add(Member member) {
    if (member.why_skipped.empty() && !names_.insert(member.name).second)
      context_.about(member.name).refuse({"the name appears twice"});
    members.push_back(std::move(member));
  }
  void skip(std::string const& name, std::initializer_list<Piece> cause) {
    add({.name = name, .why_skipped = text(cause)});
  }

  /// Its arguments are (storage, offset, sizes, strides, requires_grad, hooks[, dtype][, flags]).
  void add_view(Object const& arguments, std::string const& name, bool has_dtype) {
    Object const& id = pickle_[item(arguments, 0).arguments];
    if (item(arguments, 0).kind != Kind::persistent || item(id, 0).text != "storage")
      damaged(name, "it has no storage");
    Object const& type = has_dtype ? item(arguments, 6) : item(id, 1);
    std::optional<Encoding> const encoding = encoding_of(type);
    if (!encoding) return skip(name, {"tenet has no dtype for ", excerpt(type.text)});
    Member view{.name = name,
                .storage = item(id, 2).text,
                .encoding = *encoding,
                .offset = count_in(item(arguments, 1), name),
                .sizes = counts_in(item(arguments, 2), name),
                .strides = counts_in(item(arguments, 3), name)};
    Object const& flags = item(arguments, has_dtype ? 7 : 6);
    view.encoding.is_conjugated = value_at(flags, "conj").integer != 0 && is_complex(encoding->dtype);
    view.encoding.is_negated = value_at(flags, "neg").integer != 0;
    if (view.encoding.is_negated && category(encoding->dtype) < Category::floating)
      return skip(name, {"it is a lazy negation of integers; save its resolve_neg()"});
    // Before version 1 of PyTorch, a storage could be part of another.
    if (Object const& part = item(id, 5);
        part.kind == Kind::list && __builtin_add_overflow(view.offset, count_in(item(part, 1), name), &view.offset))
      damaged(name, "its offset overflows");
    check_within(view, storages.at(view.storage).bytes / encoding->bytes());
    add(std::move(view));
  }

  void check_within(Member& view, int64_t elements) const {
    if (view.sizes.size() != view.strides.size()) damaged(view.name, "its sizes and strides differ in number");
    try {
      if (checked_numel("", view.sizes) == 0) {
        view.strides = contiguous_strides(view.sizes);
        return;
      }
    } catch (ShapeError const&) {
      damaged(view.name, "its sizes overflow");
    }
    int64_t last = view.offset;
    for (int64_t d = 0, span = 0; d < view.sizes.ssize(); ++d) {
      if (view.sizes[d] == 1) view.strides[d] = smaller(view.strides[d], elements);
      if (__builtin_mul_overflow(view.sizes[d] - 1, view.strides[d], &span) ||
          __builtin_add_overflow(last, span, &last))
        damaged(view.name, "its strides overflow");
    }
    if (last >= elements) damaged(view.name, "it reaches beyond its storage");
  }

  void visit_under(std::string const& name, std::string const& key, Object const& value, int64_t depth) {
    visit(value, depth == 0 ? key : text({name, ".", key}), depth + 1);
  }
  void visit_pair(std::string const& name, Object const& key, Object const& value, int64_t depth, std::size_t place) {
    if (key.kind == Kind::string) visit_under(name, key.text, value, depth);
    else if (key.kind == Kind::integer) visit_under(name, text({key.integer}), value, depth);
    else if (key.kind == Kind::real) visit_under(name, text({key.real}), value, depth);
    else {
      count_visit(name, depth);
      skip(text({name, depth == 0 ? "" : ".", "<key ", place, ">"}), {"its key is neither text nor a number"});
    }
  }
  void visit_pairs(Object const& dict, std::string const& name, int64_t depth) {
    for (std::size_t at = 0; at + 1 < dict.items.size(); at += 2)
      visit_pair(name, pickle_[dict.items[at]], pickle_[dict.items[at + 1]], depth, at / 2);
  }

  /// A wrapper around a tensor is left at the same depth, so `unwrapped` bounds those.
  void visit_call(Object const& call, std::string const& function, Object const& arguments, std::string const& name,
                  int64_t depth, int64_t unwrapped) {
    if (unwrapped > max_nesting) damaged(name, "it is wrapped in itself");
    if (function == "torch._utils._rebuild_tensor" || function == "torch._utils._rebuild_tensor_v2" ||
        function == "torch._utils._rebuild_tensor_v3")
      return add_view(arguments, name, function.ends_with('3'));
    if (function == "torch._tensor._rebuild_from_type_v2" || function == "torch._tensor._rebuild_from_type")
      return visit_call(call, item(arguments, 0).text, item(arguments, 2), name, depth, unwrapped + 1);
    if (function == "torch._utils._rebuild_parameter" || function == "torch._utils._rebuild_parameter_with_state" ||
        function == "torch._utils._rebuild_device_tensor_from_cpu_tensor") {
      Object const& inner = item(arguments, 0);
      return visit_call(inner, pickle_[inner.callee].text, pickle_[inner.arguments], name, depth, unwrapped + 1);
    }
    if (function == "torch.Size" && item(arguments, 0).kind == Kind::list)
      return visit(item(arguments, 0), name, depth);
    if (function == "collections.OrderedDict" || function == "collections.defaultdict") {
      // Python 2 gives the pairs as an argument.
      Object const& pairs = item(arguments, 0);
      for (std::size_t at = 0; pairs.kind == Kind::list && at < pairs.items.size(); ++at)
        visit_pair(name, item(item(pairs, at), 0), item(item(pairs, at), 1), depth, at);
      return visit_pairs(call, name, depth);
    }
    if (is_module(call)) skip(name, {module_advice(call)});
    else if (function.starts_with("numpy.")) skip(name, {"it is a NumPy object; save it as a tensor or a number"});
    else if (function == "torch._utils._rebuild_sparse_tensor")
      skip(name, {"it is a sparse tensor; save its to_dense()"});
    else if (function == "torch._utils._rebuild_qtensor")
      skip(name, {"it is a quantized tensor; save its dequantize()"});
    else skip(name, {"it is made by ", excerpt(function), ", which only Python can run"});
  }

  /// The memo lets a short pickle repeat its parts without end.
  void count_visit(std::string const& name, int64_t depth) {
    if (depth > max_nesting) context_.refuse({"its containers are nested over the limit of ", max_nesting, " deep"});
    if (++visited_ > max_members) context_.refuse({"it is over the limit of ", max_members, " members"});
    name_bytes_ += std::ssize(name);
    if (name_bytes_ > max_name_bytes) context_.refuse({"its names are over the limit of ", max_name_bytes, " bytes"});
  }

  void visit(Object const& object, std::string const& name, int64_t depth) {
    count_visit(name, depth);
    switch (object.kind) {
      case Kind::truth: return add({.name = name, .encoding = {boolean}, .number = &object});
      case Kind::integer: return add({.name = name, .encoding = {i64}, .number = &object});
      case Kind::real: return add({.name = name, .encoding = {f64}, .number = &object});
      case Kind::list:
        if (std::ssize(object.items) > max_list)
          return skip(name, {"it is a list of over ", max_list, " items; save a tensor"});
        for (std::size_t at = 0; at < object.items.size(); ++at) visit_under(name, text({at}), item(object, at), depth);
        return;
      case Kind::dict: return visit_pairs(object, name, depth);
      case Kind::call:
        return visit_call(object, pickle_[object.callee].text, pickle_[object.arguments], name, depth, 0);
      case Kind::none: return skip(name, {"it is None"});
      case Kind::long_integer: return skip(name, {"it is an integer beyond int64"});
      case Kind::string: return skip(name, {"it is the text ", excerpt(object.text)});
      case Kind::bytes: return skip(name, {"it is a string of bytes"});
      case Kind::set: return skip(name, {"it is a set"});
      case Kind::global: return skip(name, {"it is ", excerpt(object.text)});
      case Kind::persistent: return skip(name, {"it is a bare storage"});
    }
  }

  FileContext context_;
  pickle::Pickle const& pickle_;
  std::set<std::string> names_;
  int64_t visited_ = 0, name_bytes_ = 0;
};

}  // namespace tenet::detail::pt

// Python's pickle format, read as data. A call or an instance is only noted down, so nothing is ever run.
#pragma once
#include <bit>
#include <map>

#include "../file.hpp"

namespace tenet::detail::pickle {

inline constexpr int64_t max_opcodes = int64_t{1} << 23;

/// A place among the objects of a Pickle. Since they hold no pointers, neither cycles nor depth matter to it.
using Reference = std::uint32_t;

enum class Kind : std::uint8_t {
  none,
  truth,
  integer,
  long_integer,
  real,
  string,
  bytes,
  list,
  set,
  dict,
  global,
  call,
  persistent
};

struct Object {
  Kind kind = Kind::none;
  int64_t integer = 0;
  double real = 0;
  std::string text{};                              // of a global, "module.name"
  std::vector<Reference> items{};                  // a tuple is a list; a dict has keys and values in turn
  Reference callee = 0, arguments = 0, state = 0;  // the first object is None
};

/// One pickle, of protocol 1 to 5, which leaves the input just after it.
class Pickle {
 public:
  explicit Pickle(Input& input) : input_{input} {
    for (int64_t count = 0;; ++count) {
      if (count == max_opcodes) input.context().refuse({"its pickle is over the limit of ", max_opcodes, " opcodes"});
      auto const opcode = number<unsigned char>();
      if (opcode == '.') break;
      if (!push_constant(opcode) && !arrange(opcode) && !note_call(opcode) && !use_memo(opcode))
        damaged(text({"the opcode ", int{opcode}, " is not one that torch.save writes"}));
    }
    root_ = pop();
  }

  [[nodiscard]] std::vector<Object> const& objects() const { return objects_; }
  [[nodiscard]] Object const& root() const { return objects_[root_]; }
  [[nodiscard]] Object const& operator[](Reference reference) const { return objects_[reference]; }

 private:
  [[noreturn]] void damaged(std::string const& cause) const {
    input_.context().refuse({"damaged pickle at byte ", input_.position(), ": ", cause});
  }

  template <class T> T number() { return input_.read_number<T>("pickle"); }
  template <class Length> std::string counted_text() {
    auto const length = static_cast<int64_t>(number<Length>());
    if (length < 0) damaged("a length is negative");
    return input_.read_text(length, "pickle");
  }
  std::string line() {
    constexpr std::size_t longest = 1024;
    std::string letters;
    for (char letter = 0; (letter = number<char>()) != '\n'; letters += letter)
      if (letters.size() == longest) damaged("a name does not end");
    return letters;
  }

  bool push(Object object) {
    stack_.push_back(static_cast<Reference>(objects_.size()));
    objects_.push_back(std::move(object));
    return true;
  }
  [[nodiscard]] Reference top() const {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) damaged("its stack is empty");
    return stack_.back();
  }
  Reference pop() {
    Reference const last = top();
    stack_.pop_back();
    return last;
  }
  std::vector<Reference> pop(std::size_t count) {
    std::vector<Reference> popped(count);
    while (count > 0) popped[--count] = pop();
    return popped;
  }
  std::vector<Reference> pop_to_mark() {
    if (marks_.empty()) damaged("a mark is missing");
    std::vector<Reference> popped = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return popped;
  }

  /// From bytes in two's complement.
  static Object long_integer(std::string const& bytes) {
    if (bytes.size() > 8) return {.kind = Kind::long_integer, .text = bytes};
    std::string const extended =
        bytes + std::string(8 - bytes.size(), !bytes.empty() && (bytes.back() & 0x80) != 0 ? '\xFF' : '\0');
    return {.kind = Kind::integer, .integer = static_cast<int64_t>(little_endian_number(extended))};
  }
  /// Protocol 1 spells truth values and large integers out.
  static Object spelt_integer(std::string const& digits) {
    Object object{.kind = digits == "00" || digits == "01" ? Kind::truth : Kind::integer};
    if (std::from_chars(digits.data(), digits.data() + digits.size(), object.integer).ec != std::errc{})
      return {.kind = Kind::long_integer, .text = digits};
    return object;
  }

  bool push_constant(unsigned char opcode) {
    switch (opcode) {
      case 'N': return push({});
      case 0x88:
      case 0x89: return push({.kind = Kind::truth, .integer = opcode == 0x88 ? 1 : 0});
      case 'K': return push({.kind = Kind::integer, .integer = number<std::uint8_t>()});
      case 'M': return push({.kind = Kind::integer, .integer = number<std::uint16_t>()});
      case 'J': return push({.kind = Kind::integer, .integer = number<std::int32_t>()});
      case 'I':
      case 'L': return push(spelt_integer(line()));
      case 0x8A: return push(long_integer(counted_text<std::uint8_t>()));
      case 0x8B: return push(long_integer(counted_text<std::int32_t>()));
      case 'G':
        return push({.kind = Kind::real, .real = std::bit_cast<double>(__builtin_bswap64(number<std::uint64_t>()))});
      case 'U':
      case 0x8C: return push({.kind = Kind::string, .text = counted_text<std::uint8_t>()});
      case 'T':
      case 'X': return push({.kind = Kind::string, .text = counted_text<std::uint32_t>()});
      case 0x8D: return push({.kind = Kind::string, .text = counted_text<int64_t>()});
      case 'C': return push({.kind = Kind::bytes, .text = counted_text<std::uint8_t>()});
      case 'B': return push({.kind = Kind::bytes, .text = counted_text<std::uint32_t>()});
      case 0x8E:
      case 0x96: return push({.kind = Kind::bytes, .text = counted_text<int64_t>()});
      default: return false;
    }
  }

  /// An instance of a class may take items too.
  bool add_items(std::vector<Reference> const& more, bool are_pairs) {
    Object& target = objects_[top()];
    if (target.kind != Kind::call && (target.kind == Kind::dict) != are_pairs)
      damaged("items do not fit their container");
    if (are_pairs && more.size() % 2 != 0) damaged("a key has no value");
    target.items.insert(target.items.end(), more.begin(), more.end());
    return true;
  }

  bool arrange(unsigned char opcode) {
    switch (opcode) {
      case 0x80: number<std::uint8_t>(); return true;   // the protocol
      case 0x95: number<std::uint64_t>(); return true;  // a frame's length
      case '(': marks_.push_back(stack_.size()); return true;
      case '0': pop(); return true;
      case '1': pop_to_mark(); return true;
      case ')':
      case ']': return push({.kind = Kind::list});
      case '}': return push({.kind = Kind::dict});
      case 0x8F: return push({.kind = Kind::set});
      case 0x85:
      case 0x86:
      case 0x87: return push({.kind = Kind::list, .items = pop(opcode - 0x84U)});
      case 't': return push({.kind = Kind::list, .items = pop_to_mark()});
      case 0x91: return push({.kind = Kind::set, .items = pop_to_mark()});
      case 'a': return add_items(pop(1), false);
      case 'e':
      case 0x90: return add_items(pop_to_mark(), false);
      case 's': return add_items(pop(2), true);
      case 'u': return add_items(pop_to_mark(), true);
      default: return false;
    }
  }

  bool note_call(unsigned char opcode) {
    switch (opcode) {
      case 'c': {
        std::string const module = line();
        return push({.kind = Kind::global, .text = module + '.' + line()});
      }
      case 0x93: {
        constexpr std::size_t longest = 200;  // since the memo could repeat a long one
        std::vector<Reference> const parts = pop(2);
        return push(
            {.kind = Kind::global,
             .text = objects_[parts[0]].text.substr(0, longest) + '.' + objects_[parts[1]].text.substr(0, longest)});
      }
      case 'R':
      case 0x81:
      case 0x92: {
        std::vector<Reference> const parts = pop(opcode == 0x92 ? 3 : 2);
        return push({.kind = Kind::call, .callee = parts[0], .arguments = parts[1]});
      }
      case 'b': {
        Reference const state = pop();
        objects_[top()].state = state;
        return true;
      }
      case 'Q': return push({.kind = Kind::persistent, .arguments = pop()});
      default: return false;
    }
  }

  bool recall(std::uint32_t key) {
    auto const found = memo_.find(key);
    if (found == memo_.end()) damaged("it recalls what it never stored");
    stack_.push_back(found->second);
    return true;
  }
  bool remember(std::uint32_t key) {
    memo_[key] = top();
    return true;
  }

  bool use_memo(unsigned char opcode) {
    switch (opcode) {
      case 'q': return remember(number<std::uint8_t>());
      case 'r': return remember(number<std::uint32_t>());
      case 0x94: return remember(static_cast<std::uint32_t>(memo_.size()));
      case 'h': return recall(number<std::uint8_t>());
      case 'j': return recall(number<std::uint32_t>());
      default: return false;
    }
  }

  Input& input_;
  std::vector<Object> objects_{Object{}};
  std::vector<Reference> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint32_t, Reference> memo_;
  Reference root_ = 0;
};

}  // namespace tenet::detail::pickle

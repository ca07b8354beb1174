#pragma once
#include <functional>
#include <map>
#include <mutex>

#include "../erased/any_tensor.hpp"
#include "file.hpp"

namespace tenet {

namespace detail {

/// A named tensor that a reader may leave to be finished at its first use. Copies of a dict share it.
class DictEntry {
 public:
  using Item = std::pair<std::string const, AnyTensor>;

  DictEntry(std::string name, AnyTensor tensor) : item_{std::move(name), std::move(tensor)} {}
  /// It takes no conversion, since to ask whether a tensor can be called would compile its indexing.
  DictEntry(std::string name, std::same_as<std::function<Handle()>> auto make)
      : item_{std::move(name), AnyTensor{}}, make_{std::move(make)} {}

  [[nodiscard]] std::string const& name() const { return item_.first; }

  Item const& item() {
    std::lock_guard const lock{mutex_};
    if (make_) item_.second = Access::adopt<AnyTensor>(make_());
    make_ = nullptr;
    return item_;
  }

 private:
  Item item_;
  std::function<Handle()> make_;
  std::mutex mutex_;
};

using DictEntries = std::vector<std::shared_ptr<DictEntry>>;

/// A member of a file that is no tensor.
struct Skipped {
  FileContext file;
  std::string cause;
};

/// What a reader found.
struct DictContents {
  DictEntries entries;
  std::map<std::string, Skipped, std::less<>> skipped;

  void add(std::string name, Handle tensor) {
    entries.push_back(std::make_shared<DictEntry>(std::move(name), Access::adopt<AnyTensor>(std::move(tensor))));
  }
  void add_later(std::string name, std::function<Handle()> make) {
    entries.push_back(std::make_shared<DictEntry>(std::move(name), std::move(make)));
  }

  void refuse_if_all_skipped() const {
    if (!entries.empty() || skipped.empty()) return;
    auto const& [name, first] = *skipped.begin();
    first.file.about(name).refuse({first.cause, skipped.size() > 1 ? "; no other member can be read either" : ""});
  }
};

class DictIterator {
 public:
  using value_type = DictEntry::Item;
  using difference_type = std::ptrdiff_t;

  DictIterator() = default;
  explicit DictIterator(DictEntries::const_iterator at) : at_{at} {}

  value_type const& operator*() const { return (*at_)->item(); }
  value_type const* operator->() const { return &**this; }
  DictIterator& operator++() { return *this = DictIterator{at_ + 1}; }
  DictIterator operator++(int) { return DictIterator{at_++}; }
  friend bool operator==(DictIterator const&, DictIterator const&) = default;

 private:
  DictEntries::const_iterator at_;
};

}  // namespace detail

/// Named tensors, in the order in which they were added.
class TensorDict {
 public:
  TensorDict() = default;
  /// From pairs of a name and a tensor; a repeated name throws `ValueError`.
  TensorDict(std::initializer_list<std::pair<std::string, AnyTensor>> items) {
    for (auto const& [key, value] : items) {
      if (contains(key)) detail::fail<ValueError>("TensorDict", {"the name ", detail::excerpt(key), " appears twice"});
      insert_or_assign(key, value);
    }
  }

  /// The number of tensors.
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  /// Whether there are no tensors.
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Whether a tensor has this name.
  [[nodiscard]] bool contains(std::string_view key) const { return places_.contains(key); }

  /// The names, in order.
  [[nodiscard]] std::vector<std::string> keys() const {
    std::vector<std::string> names;
    names.reserve(size());
    for (auto const& entry : entries_) names.push_back(entry->name());
    return names;
  }

  /// The members of its file that are no tensors, by name, with the cause for each.
  [[nodiscard]] std::map<std::string, std::string> skipped() const {
    std::map<std::string, std::string> causes;
    for (auto const& [name, member] : skipped_) causes.emplace(name, member.cause);
    return causes;
  }

  /// The tensor of this name, sharing its storage; an absent name throws `IndexError`, and a skipped one `FileError`.
  // NOLINTNEXTLINE(readability-const-return-type): assigning to it would write its elements, and not replace it
  [[nodiscard]] AnyTensor const at(std::string_view key) const { return entries_[place_of("at", key)]->item().second; }

  /// Adds a tensor at the end, or puts it in the place of the one that has its name.
  void insert_or_assign(std::string key, AnyTensor value) {
    put(std::make_shared<detail::DictEntry>(std::move(key), std::move(value)));
  }

  /// Adds or replaces all the tensors of another dict, each with a prefix such as "model." before its name.
  void insert_under(std::string_view prefix, TensorDict const& others) {
    for (auto const& entry : detail::DictEntries{others.entries_})
      put(renamed(entry, std::string{prefix} + entry->name()));
    for (auto const& [name, member] : std::map{others.skipped_})
      if (std::string const key = std::string{prefix} + name; !contains(key)) skipped_.insert_or_assign(key, member);
  }

  /// The members whose names start with a prefix, without it; if there is none, it throws `IndexError`.
  [[nodiscard]] TensorDict under(std::string_view prefix) const {
    TensorDict part;
    for (auto const& entry : entries_)
      if (entry->name().starts_with(prefix)) part.put(renamed(entry, entry->name().substr(prefix.size())));
    for (auto const& [name, member] : skipped_)
      if (name.starts_with(prefix)) part.skipped_.emplace(name.substr(prefix.size()), member);
    if (part.empty() && part.skipped_.empty())
      detail::fail<IndexError>("under", {"no name starts with ", detail::excerpt(prefix), first_names()});
    return part;
  }

  /// Removes the tensor or the skipped member of this name; an absent name throws `IndexError`.
  void erase(std::string_view key) {
    if (skipped_.erase(std::string{key}) > 0) return;
    std::size_t const gone = place_of("erase", key);
    places_.erase(places_.find(key));
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(gone));
    for (auto& [other, place] : places_) place -= place > gone ? 1 : 0;
  }

  /// Iteration gives pairs of a name and a tensor, in order.
  [[nodiscard]] detail::DictIterator begin() const { return detail::DictIterator{entries_.begin()}; }
  [[nodiscard]] detail::DictIterator end() const { return detail::DictIterator{entries_.end()}; }

 private:
  friend detail::Access;
  TensorDict(detail::Access /*key*/, detail::DictContents contents) {
    contents.refuse_if_all_skipped();
    skipped_.swap(contents.skipped);
    for (auto const& entry : contents.entries) put(entry);
  }
  [[nodiscard]] auto const& inside() const { return skipped_; }

  /// The same tensor under another name. One that has not been read yet stays so.
  static std::shared_ptr<detail::DictEntry> renamed(std::shared_ptr<detail::DictEntry> const& entry, std::string name) {
    return std::make_shared<detail::DictEntry>(std::move(name), std::function{[entry]() -> detail::Handle {
                                                 return detail::Access::stored(entry->item().second);
                                               }});
  }

  void put(std::shared_ptr<detail::DictEntry> const& entry) {
    skipped_.erase(entry->name());
    if (auto const found = places_.find(entry->name()); found != places_.end()) {
      entries_[found->second] = entry;
    } else {
      entries_.push_back(entry);
      places_.emplace(entry->name(), entries_.size() - 1);
    }
  }

  [[nodiscard]] TENET_NOINLINE std::size_t place_of(std::string_view operation, std::string_view key) const {
    auto const found = places_.find(key);
    if (found != places_.end()) return found->second;
    if (auto const member = skipped_.find(key); member != skipped_.end())
      member->second.file.about(key).refuse({member->second.cause});
    detail::fail<IndexError>(operation, {"no tensor is named ", detail::excerpt(key), first_names()});
  }

  [[nodiscard]] std::string first_names() const {
    std::string some;
    for (std::size_t i = 0; i < size() && i < 3; ++i)
      some += (i == 0 ? ": " : ", ") + detail::excerpt(entries_[i]->name());
    return detail::text({"; there are ", size(), some, size() > 3 ? ", ..." : ""});
  }

  detail::DictEntries entries_;
  std::map<std::string, std::size_t, std::less<>> places_;
  decltype(detail::DictContents::skipped) skipped_;
};

namespace detail {

/// Saving over the file that a dict came from would destroy what was skipped.
inline void check_nothing_is_lost(FileContext const& target, TensorDict const& tensors) {
  for (auto const& [name, member] : Access::inside(tensors))
    if (std::error_code absent; std::filesystem::equivalent(member.file.path, target.path, absent))
      target.refuse(
          {"its member ", excerpt(name), " was skipped, and would be lost; save to another file, or erase() it"});
}

}  // namespace detail

}  // namespace tenet

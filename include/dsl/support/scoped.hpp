#pragma once
#include <type_traits>
#include <utility>

namespace tenet::detail {

/// Changes one of a thread's settings while it lives.
template <class T> class Scoped {
 public:
  Scoped(T& setting, std::type_identity_t<T> value) : setting_{setting}, previous_{std::exchange(setting, value)} {}
  Scoped(Scoped const&) = delete;
  Scoped& operator=(Scoped const&) = delete;
  ~Scoped() { setting_ = previous_; }

 private:
  T& setting_;
  T previous_;
};

}  // namespace tenet::detail

// The headers compile after the macros of termios.h, windows.h, X11 and Qt, and leave those defined.
#include <termios.h>

// NOLINTBEGIN: these are the system headers' own definitions.
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define Bool int
#define Status int
#define True 1
#define False 0
#define None 0L
#define Success 0
#define slots
#define emit
#define signals public
// NOLINTEND

// clang-format off
#include <tenet/tenet.hpp>
#include <tenet/any.hpp>
#include <tenet/nn.hpp>
#include <tenet/npy.hpp>
#include <tenet/modules.hpp>
#include <tenet/sparse.hpp>
// clang-format on

static_assert(min(1, 2) == 1 && max(1, 2) == 2);
static_assert(std::is_same_v<Bool, int> && std::is_same_v<Status, int>);
static_assert(True == 1 && False + None + Success + B0 == 0);

#if !defined(slots) || !defined(emit) || !defined(signals)
#error "Qt's macros are gone"
#endif

int main() {  // NOLINT(bugprone-exception-escape)
  tenet::Tensor<tenet::f32> const t = tenet::tensor({1.0, 3.0, 2.0});
  return (tenet::max)(t).item() == 3 && tenet::amin(t).item() == 1 ? 0 : 1;
}

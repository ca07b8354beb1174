// Built with -ffast-math, under which no NaN check or rounding trick would survive.
#include <tenet/tenet.hpp>  // refused: tenet: -ffast-math

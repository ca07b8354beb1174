// Comes first in the runner that CI can afford to build for CUDA. It skips the cases that need other dtypes.
#pragma once

// With these, each op of the corpora still has cases, and so has each gradient.
#define TENET_SAMPLED_DTYPES boolean, i64, f32, c64

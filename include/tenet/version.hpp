// tenet's version, as macros so that `#if` can test it. The build reads it from here.
#pragma once

#define TENET_VERSION_MAJOR 0
#define TENET_VERSION_MINOR 3
#define TENET_VERSION_PATCH 0

/// The three parts in one number that grows with each release: 1.2.3 is 10203.
#define TENET_VERSION (TENET_VERSION_MAJOR * 10000 + TENET_VERSION_MINOR * 100 + TENET_VERSION_PATCH)

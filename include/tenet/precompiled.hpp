// What `tenet::compiled` precompiles for its users. The other entry headers add names that a file may not want.
#pragma once
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>

#define TENET_WITHOUT_INDEXING
#include "tenet.hpp"
#undef TENET_WITHOUT_INDEXING

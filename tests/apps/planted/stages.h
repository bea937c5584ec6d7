/* End marks with C++ names: one in the program, and one in a library. */
#pragma once

#include "planted.h"

namespace stages
{
struct Program {
	PROBED static void ready();
};

struct Library {
	PROBED static void ready();
};
} // namespace stages

/* End marks with C++ names: one in the program, and one in a library. */
#pragma once

#include "planted.h"

namespace stages
{
struct Program {
	PLANTED static void ready();
};

struct Library {
	PLANTED static void ready();
};
} // namespace stages

#include "stages.h"

void stages::Library::ready()
{
	__asm__ volatile("" ::: "memory");
}

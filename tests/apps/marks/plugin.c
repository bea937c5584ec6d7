#include "moments.h"

void plugin_ready(void);
PROBED void plugin_ready(void)
{
	__asm__ volatile("" ::: "memory");
}

/* Built twice with another name for WORK, so that both have the same code at the same offsets. */
#include "../planted/planted.h"

#ifndef WORK
#define WORK plugin_work
#endif

void plugin_run(void);

PLANTED static void WORK(void)
{
	planted_compute(60);
	__asm__ volatile("" ::: "memory"); /* no tail call: the frame has to stay */
}

void plugin_run(void)
{
	WORK();
}

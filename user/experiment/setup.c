#include "experiment/setup.h"

void setup_clear(struct setup *setup)
{
	strv_clear(&setup->command);
	strv_clear(&setup->environment);
}

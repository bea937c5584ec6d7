/* The variants of `compare`, from --variant or from a --malloc list. Errors are logged. */
#pragma once

#include "cli/options.h"

/* Begins a variant, with the options given so far outside any. */
int variants_add(struct options *options, const char *name);
/* The setup that the next option applies to. */
struct setup *variants_current_setup(struct options *options);
/* After the last argument: makes sure that there is a variant, and that each has a command. */
int variants_complete(struct options *options);

/* A command written as one string. */
#pragma once

#include "base/strv.h"

/*
 * Appends its words. Quotes and backslashes work as in a shell, and nothing is expanded. Returns
 * -EINVAL if a quote is left open.
 */
int words_split(const char *text, struct strv *words);

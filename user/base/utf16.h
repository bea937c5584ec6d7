/* Text as Windows saves it. iconv() would need modules that a static build and a board lack. */
#pragma once

#include <stddef.h>

/*
 * If `data` begins with UTF-16's byte-order mark, returns it in UTF-8, for the caller to free, and
 * updates `size`; otherwise NULL. Half a character becomes a NUL, which no text holds.
 */
char *utf16_decode(const char *data, size_t *size);

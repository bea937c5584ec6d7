/* What the libFuzzer targets share. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes a broken promise a finding. The sanitizer's stack trace shows which one it was. */
#define require(condition) ((condition) ? (void)0 : abort())

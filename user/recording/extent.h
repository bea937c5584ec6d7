/* Limits on a recording as a whole, which keep a small file from making a huge report. */
#pragma once

#include "recording/decode.h"

/* Thread ids, and likewise thread starts. */
#define EXTENT_MAX_THREADS 250000
/* A report repeats a string wherever it is used. Each use counts for what is beyond a short one. */
#define EXTENT_SHORT_TEXT_BYTES 64
#define EXTENT_MAX_TEXT_BYTES (UINT64_C(256) << 20)

/* For a decoder that has had all its chunks. Logs its errors. */
int extent_check(const struct decoder *decoder);

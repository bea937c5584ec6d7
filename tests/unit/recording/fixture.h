/* Made-up recordings, and files in memory, for the tests of user/recording. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "recording/file.h"
#include "recording/wire.h"

uint64_t fixture_random(uint64_t *seed);

/* Adds up to about `size` valid items to each table, and changes setup, allocs and outcome. */
void fixture_grow(struct recording *rec, uint64_t *seed, unsigned int size);

/* Compares byte by byte, so that a field that the format forgets is noticed. */
void fixture_assert_equal(const struct recording *a, const struct recording *b);
/* Asserts that ids and enumerators are in range, by rules written apart from the schema. */
void fixture_assert_consistent(const struct recording *rec);

int fixture_empty_file(void);
/* The caller frees the buffers and recordings that the functions below return. */
struct wire_buffer fixture_contents(int fd);
struct wire_buffer fixture_write(const struct recording *rec);

/* A file header, then chunks that are taken as given. */
struct wire_buffer fixture_header(void);
void fixture_add_chunk(struct wire_buffer *file, const void *raw, size_t size, uint32_t flags);

/* NULL if the file is refused. NULL `limits` are the usual ones. */
struct recording *fixture_read_fd(int fd, const struct rec_limits *limits);
struct recording *fixture_read(const void *bytes, size_t size, const struct rec_limits *limits);
/* Asserts that the last read logged one line, with `words` in it. */
void fixture_assert_logged(const char *words);

/*
 * Calls each allocator entry point for a tracer to watch. It first prints an address in the file
 * that serves malloc. Each step lies between two SIGUSR1. Then, before a SIGUSR2, it prints
 * "ALLOCATIONS REALLOCATIONS FREES BYTES POINTER TEXT": what it did, and the pointer that it
 * passed.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool watched;
static void *volatile block;

static void say(int length, const char *line)
{
	if (write(STDOUT_FILENO, line, (size_t)length) != length)
		_exit(1);
}

static void end_step(int allocations, int reallocations, int frees, size_t bytes, uintptr_t pointer,
		     const char *text)
{
	char line[256];

	if (!watched)
		return;
	/* Stepping is slow, so the tracer stops it before the line is made. */
	raise(SIGUSR1);
	say(snprintf(line, sizeof(line), "%d %d %d %zu %" PRIuPTR " %s\n", allocations,
		     reallocations, frees, bytes, pointer, text),
	    line);
	raise(SIGUSR2);
}

#define STEP(allocations, reallocations, frees, bytes, pointer, ...)                      \
	({                                                                                \
		uintptr_t passed = (uintptr_t)(pointer);                                  \
		if (watched)                                                              \
			raise(SIGUSR1);                                                   \
		__VA_ARGS__;                                                              \
		end_step(allocations, reallocations, frees, bytes, passed, #__VA_ARGS__); \
	})
#define ALLOCATE(bytes, call) STEP(1, 0, 0, bytes, NULL, block = (call))
#define RESIZE(bytes, call) STEP(0, 1, 0, bytes, block, block = (call))
#define FREE(call) STEP(0, 0, 1, 0, block, call)
#define PAIR(bytes, allocation, release) (ALLOCATE(bytes, allocation), FREE(release))

/* Looks up a function that only some allocators have. */
#define HAS(name) (!is_static() && ((name) = (typeof(name))dlsym(RTLD_DEFAULT, #name)))

static bool is_static(void)
{
	return getauxval(AT_BASE) == 0;
}

static void *posix_block(size_t alignment, size_t size)
{
	void *result;

	return posix_memalign(&result, alignment, size) ? NULL : result;
}

static void call_standard_functions(void)
{
	PAIR(24, malloc(24), free(block));
	PAIR(300000, malloc(300000), free(block));
	PAIR(35, calloc(5, 7), free(block));
	PAIR(40, posix_block(256, 40), free(block));
	PAIR(41, posix_block(sizeof(void *), 41), free(block));
	PAIR(192, aligned_alloc(64, 192), free(block));
	PAIR(50, memalign(128, 50), free(block));
	PAIR(51, memalign(8, 51), free(block));
	PAIR(60, valloc(60), free(block));
	PAIR(6, strdup("hello"), free(block));

	block = NULL;
	RESIZE(70, realloc(block, 70));
	RESIZE(64, realloc(block, 64));
	RESIZE(400000, realloc(block, 400000));
	RESIZE(99, reallocarray(block, 9, 11));
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): programs do this */
	RESIZE(0, realloc(block, 0));
	free(block);
	block = NULL;
	RESIZE(39, reallocarray(block, 3, 13));
	free(block);
}

/* Calls that share a return address and a stack pointer, as a tail jump does. */
static void call_from_one_place(void)
{
	static void *(*volatile functions[])(size_t, size_t) = { calloc, calloc, memalign, memalign,
								 calloc };
	static void *blocks[5];
	static volatile size_t count = 5;

	STEP(5, 0, 0, 3 * 8 * 16 + 2 * 16, NULL,
	     for (size_t i = 0; i < count; i++) blocks[i] = functions[i](8, 16));
	STEP(0, 0, 5, 0, blocks[4], for (size_t i = 0; i < count; i++) free(blocks[i]));
	STEP(0, 5, 0, (size_t)5 * 32, NULL,
	     for (size_t i = 0; i < count; i++) blocks[i] = realloc(NULL, 32));
}

#ifdef __GLIBC__
#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* libstdc++ rounds an aligned size up before the allocator sees it, so those here are multiples. */
#define DEFINE_OPERATOR_CALLS(kind, new, delete)                                            \
	void *kind##_new(size_t) __asm__(new SIZE);                                         \
	void *kind##_new_t(size_t, void *) __asm__(new SIZE NOTHROW);                       \
	void *kind##_new_a(size_t, size_t) __asm__(new SIZE ALIGNED);                       \
	void *kind##_new_at(size_t, size_t, void *) __asm__(new SIZE ALIGNED NOTHROW);      \
	void kind##_delete(void *) __asm__(delete);                                         \
	void kind##_delete_s(void *, size_t) __asm__(delete SIZE);                          \
	void kind##_delete_t(void *, void *) __asm__(delete NOTHROW);                       \
	void kind##_delete_a(void *, size_t) __asm__(delete ALIGNED);                       \
	void kind##_delete_sa(void *, size_t, size_t) __asm__(delete SIZE ALIGNED);         \
	void kind##_delete_at(void *, size_t, void *) __asm__(delete ALIGNED NOTHROW);      \
	static void call_##kind##_operators(void)                                           \
	{                                                                                   \
		char tag;                                                                   \
		PAIR(80, kind##_new(80), kind##_delete(block));                             \
		PAIR(500000, kind##_new(500000), kind##_delete_s(block, 500000));           \
		PAIR(82, kind##_new_t(82, &tag), kind##_delete_t(block, &tag));             \
		PAIR(128, kind##_new_a(128, 64), kind##_delete_a(block, 64));               \
		PAIR(256, kind##_new_a(256, 64), kind##_delete_sa(block, 256, 64));         \
		PAIR(320, kind##_new_at(320, 64, &tag), kind##_delete_at(block, 64, &tag)); \
	}

DEFINE_OPERATOR_CALLS(object, "_Znw", "_ZdlPv")
DEFINE_OPERATOR_CALLS(array, "_Zna", "_ZdaPv")

static void call_extensions(void)
{
	void *(*mallocx)(size_t, int), *(*rallocx)(void *, size_t, int);
	void (*dallocx)(void *, int), (*sdallocx)(void *, size_t, int);
	void *(*tc_malloc)(size_t), (*tc_free_sized)(void *, size_t), (*cfree)(void *);
	void *(*mi_zalloc)(size_t), *(*mi_malloc_aligned)(size_t, size_t);
	void *(*mi_new_n)(size_t, size_t), (*mi_free_size)(void *, size_t);
	char *(*mi_strdup)(const char *), *(*mi_realpath)(const char *, char *);

	call_object_operators();
	call_array_operators();
	if (HAS(mallocx) && HAS(rallocx) && HAS(dallocx) && HAS(sdallocx)) {
		PAIR(90, mallocx(90, 0), sdallocx(block, 90, 0));
		block = malloc(1);
		RESIZE(91, rallocx(block, 91, 0));
		FREE(dallocx(block, 0));
	} else { /* jemalloc leaves pvalloc to glibc, whose blocks it cannot free */
		PAIR(92, pvalloc(92), free(block));
	}
	if (HAS(tc_malloc) && HAS(tc_free_sized) && HAS(cfree)) {
		PAIR(93, tc_malloc(93), tc_free_sized(block, 93));
		PAIR(94, malloc(94), cfree(block));
	}
	if (HAS(mi_zalloc) && HAS(mi_malloc_aligned) && HAS(mi_new_n) && HAS(mi_free_size) &&
	    HAS(mi_strdup) && HAS(mi_realpath) && HAS(cfree)) {
		PAIR(95, mi_zalloc(95), mi_free_size(block, 95));
		PAIR(96, mi_malloc_aligned(96, 64), cfree(block));
		PAIR(98, mi_new_n(2, 49), free(block));
		PAIR(0, mi_strdup("size unknown"), free(block));
		PAIR(2, mi_realpath("/", NULL), free(block));
	}
}
#endif

int main(void)
{
	char line[32];
	void *server = is_static() ? (void *)main : dlsym(RTLD_DEFAULT, "malloc");

	say(snprintf(line, sizeof(line), "%" PRIuPTR "\n", (uintptr_t)server), line);
	/* The first round sets up the allocator and binds its symbols. */
	for (int round = 0; round < 2; round++) {
		watched = round > 0;
		call_standard_functions();
		call_from_one_place();
#ifdef __GLIBC__
		call_extensions();
#endif
	}
	return 0;
}

/* Growable arrays. A zeroed one is empty. Growing moves the items. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Returns `items`, moved if need be so that it holds at least `needed` of them. */
void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
	__attribute__((returns_nonnull));

#define array_reserve(array, needed)                                               \
	((array)->items = array_grow((array)->items, &(array)->capacity, (needed), \
				     sizeof(typeof(*(array)->items))))

/* Appends a value and yields its address. */
#define array_push(array, ...)                                   \
	({                                                       \
		typeof(*(array)->items) pushed_ = (__VA_ARGS__); \
		array_reserve((array), (array)->count + 1);      \
		(array)->items[(array)->count] = pushed_;        \
		&(array)->items[(array)->count++];               \
	})

/* Declares `item` as a pointer to each in turn. The array must not grow meanwhile. */
#define array_for_each(item, array)                          \
	for (typeof(*(array)->items) *item = (array)->items; \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

#define array_sort(array, compare)                                              \
	((array)->count > 1 ? qsort((array)->items, (array)->count,             \
				    sizeof(typeof(*(array)->items)), (compare)) \
			    : (void)0)

/*
 * The first `index` from `first` for which `holds` is false, or `end`. It must be true up to some
 * index and false from there on. Unlike bsearch(), this finds a place where nothing is equal.
 */
#define bisect(index, first, end, holds)                                \
	({                                                              \
		size_t low_ = (first), high_ = (end);                   \
		while (low_ < high_) {                                  \
			const size_t index = low_ + (high_ - low_) / 2; \
			if (holds)                                      \
				low_ = (index) + 1;                     \
			else                                            \
				high_ = (index);                        \
		}                                                       \
		low_;                                                   \
	})

#define array_free(array) \
	(free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

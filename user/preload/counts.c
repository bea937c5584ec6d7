#include "preload/counts.h"

#include "preload/held.h"
#include "preload/mapped.h"
#include "preload/self.h"

/* Stretches begin short and grow, so that a program that allocates little has samples too. */
#define FIRST_STRETCH_BYTES (16 << 10)
#define LAST_STRETCH_BYTES (256 << 10)
#define SAMPLES_PER_DOUBLING 32
/* From here on glibc gives a block a mapping of its own, which only its sample tells of. */
#define MAPPED_BYTES (128 << 10)

THREAD_LOCAL struct thread_state this_thread;
struct library_counters counters __attribute__((aligned(64)));
uint32_t whole_bytes = FIRST_STRETCH_BYTES;
struct library_directory directory = { .magic = DIRECTORY_MAGIC,
				       .version = DIRECTORY_VERSION,
				       .stretch_bytes = FIRST_STRETCH_BYTES,
				       .head = &counters.head,
				       .held = &held_table,
				       .mapped = &mapped_ranges };

/* What a sample that the tracer is told of should stand for. */
static uint32_t told_bytes = FIRST_STRETCH_BYTES;
static uint32_t threads_seen, early_samples;

/* Marsaglia's xorshift. */
static uint32_t next_random(void)
{
	uint32_t state = this_thread.random;

	state ^= state << 13;
	state ^= state >> 17;
	state ^= state << 5;
	return this_thread.random = state;
}

/* Moves the picking byte on into the next stretch. */
static void begin_stretch(void)
{
	uint32_t stretch = __atomic_load_n(&directory.stretch_bytes, __ATOMIC_RELAXED);
	uint32_t offset = next_random() >> 8 & (stretch - 1);

	this_thread.until_sample += this_thread.rest + offset;
	this_thread.stretch = stretch;
	this_thread.rest = stretch - offset;
}

/*
 * No thread is seen to end, since that would take one of the program's thread keys. But one whose
 * variables lay where this thread's lie has ended, and C libraries use those places again.
 */
static struct library_slot *take_slot(void)
{
	uint32_t *used = &counters.head.slots_used;
	uint32_t index = __atomic_load_n(used, __ATOMIC_ACQUIRE);

	for (uint32_t i = 1; i < index; i++)
		if (counters.slots[i].owner == (uintptr_t)&this_thread)
			return &counters.slots[i];
	do {
		if (index == LIBRARY_SLOTS)
			return NULL;
		/* First, since BPF cannot read a page that is not resident. */
		self_touch(&counters.slots[index]);
		self_touch(&counters.slots[index].owner);
	} while (!__atomic_compare_exchange_n(used, &index, index + 1, false, __ATOMIC_ACQ_REL,
					      __ATOMIC_ACQUIRE));
	counters.slots[index].owner = (uintptr_t)&this_thread;
	return &counters.slots[index];
}

static struct library_counts *own_counts(void)
{
	if (!this_thread.counts && !this_thread.shares_slot) {
		struct library_slot *slot = take_slot();
		uint32_t number = __atomic_add_fetch(&threads_seen, 1, __ATOMIC_RELAXED);

		this_thread.random = ((uint32_t)((uintptr_t)&slot >> 4) + number) * 0x9e3779b1 | 1;
		begin_stretch();
		this_thread.shares_slot = !slot;
		this_thread.counts = slot ? &slot->counts : NULL;
	}
	return this_thread.counts ?: &counters.slots[0].counts;
}

static void add(__u64 *counter, __u64 amount)
{
	__atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

void counts_add_free_slowly(void)
{
	add(&own_counts()->frees, 1);
}

void counts_add_refusals(int change)
{
	add(&own_counts()->classes[0].calls, change);
}

/* Returns whether the call is picked, and then fills in its weights. */
static bool draw(struct library_sample *sample, size_t size)
{
	uint32_t stretches = 0, length = size + CALL_BYTES;

	if (size >= __atomic_load_n(&whole_bytes, __ATOMIC_RELAXED) - CALL_BYTES) {
		sample->weight_calls = 1;
		sample->weight_bytes = size;
		return true;
	}
	for (; length > this_thread.until_sample; begin_stretch())
		stretches += this_thread.stretch;
	this_thread.until_sample -= length;
	if (!stretches)
		return false;
	/* Rounded at random, which keeps the sum right. */
	sample->weight_calls = (stretches + next_random() % length) / length;
	sample->weight_bytes = stretches - stretches * CALL_BYTES / length;
	return true;
}

/* Writes only on a change, since every call reads that cache line. */
static void set_stretches(uint32_t stretch)
{
	if (stretch == __atomic_load_n(&directory.stretch_bytes, __ATOMIC_RELAXED))
		return;
	__atomic_store_n(&directory.stretch_bytes, stretch, __ATOMIC_RELAXED);
	__atomic_store_n(&whole_bytes,
			 directory.is_holding && stretch > MAPPED_BYTES ? MAPPED_BYTES : stretch,
			 __ATOMIC_RELAXED);
}

/* Held samples are too many to tell of each. Returns whether this one is, with more weight. */
static bool hold(struct library_sample *sample, size_t size)
{
	uint32_t least = __atomic_load_n(&told_bytes, __ATOMIC_RELAXED) / 3 * 2, shift = 0;
	__u64 length = sample->weight_bytes + (__u64)sample->weight_calls * CALL_BYTES;

	sample->id = held_add(sample->block, size, sample->weight_bytes, next_random());
	set_stretches(held_stretch_bytes());
	for (; length < least; length *= 2, shift++) {
		sample->weight_bytes *= 2;
		sample->weight_calls *= 2;
	}
	return !(next_random() >> 8 & ((1U << shift) - 1));
}

static void lengthen_stretches(void)
{
	uint32_t stretch = __atomic_load_n(&told_bytes, __ATOMIC_RELAXED);

	if (stretch < LAST_STRETCH_BYTES &&
	    __atomic_add_fetch(&early_samples, 1, __ATOMIC_RELAXED) % SAMPLES_PER_DOUBLING == 0)
		__atomic_store_n(&told_bytes, stretch *= 2, __ATOMIC_RELAXED);
	if (!directory.is_holding)
		set_stretches(stretch);
}

void counts_add_slowly(uintptr_t block, size_t size)
{
	struct library_counts *counts = own_counts();
	struct library_sample sample = { .block = block, .size = size };

	add(&counts->classes[size_class(size)].calls, 1);
	add(&counts->classes[size_class(size)].bytes, size);
	if (!draw(&sample, size) || (directory.is_holding && !hold(&sample, size)))
		return;
	lengthen_stretches();
	marker_news(LIBRARY_SAMPLED, &sample);
}

/*
 * Keeps and frees blocks in every way, from several threads, and knows what it holds.
 *
 *   ROUNDS    how much of it to do
 *   CHURN_S   afterwards, leak a block and go on allocating, in ever new threads, for this long
 */
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <malloc.h>
#include <new>
#include <pthread.h>

#include "planted.h"

namespace
{
constexpr int WORKERS = 2;
constexpr int MAILBOXES = 4;
constexpr size_t LEAK_BYTES = 4000, LEAKS = 2000, SPIKE_BYTES = 64 * MB, LATE_BYTES = 15 * MB;
constexpr std::align_val_t ALIGNED{ 64 };

std::atomic<int64_t> live_bytes, live_blocks;
std::atomic<void *> mailboxes[MAILBOXES];
pthread_barrier_t barrier;
volatile size_t too_much = SIZE_MAX / 4;
void *volatile nothing;
void *early[2];
thread_local void *volatile last_kept;
size_t rounds;
jmp_buf escape;

size_t setting(const char *name, size_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, nullptr, 10) : otherwise;
}

void *kept(void *block, size_t size)
{
	require(block != nullptr, "allocation");
	last_kept = block;
	live_bytes += size;
	live_blocks++;
	return block;
}

void keep_by_every_function(size_t size)
{
	void *block = nullptr;

	kept(malloc(size), size);
	kept(calloc(3, size), 3 * size);
	require(posix_memalign(&block, 256, size) == 0, "posix_memalign");
	kept(block, size);
	kept(aligned_alloc(64, 64 * size), 64 * size);
	kept(memalign(8, size), size);
	kept(memalign(128, size), size);
	kept(valloc(size), size);
	kept(operator new(size), size);
	kept(operator new[](size), size);
	kept(operator new(size, std::nothrow), size);
	kept(operator new(64 * size, ALIGNED), 64 * size);
}

void free_by_every_function(size_t size)
{
	void *block = nullptr;

	free(malloc(size));
	free(calloc(size, 300));
	require(posix_memalign(&block, 64, size) == 0, "posix_memalign");
	free(block);
	free(nothing);
	operator delete(operator new(size));
	operator delete(operator new(size), size);
	operator delete[](operator new[](size), size);
	operator delete(operator new(64 * size, ALIGNED), ALIGNED);
}

void resize(size_t size)
{
	kept(realloc(nothing, size), size);
	kept(realloc(malloc(size + 1), size), size);
	kept(realloc(malloc(size), 50 * size), 50 * size);
	kept(reallocarray(malloc(size), 3, size), 3 * size);
	/* Most allocators free the block; mimalloc gives one of no bytes. */
	free(realloc(malloc(size), 0));
}

/* The address that one thread frees is soon given to another. */
void trade(size_t round)
{
	for (size_t i = 0; i < 8; i++) {
		void *theirs = mailboxes[(round + i) % MAILBOXES].exchange(malloc(2000));

		free(i % 2 ? theirs : realloc(theirs, 5000));
	}
}

void work(size_t count)
{
	for (size_t round = 0; round < count; round++) {
		keep_by_every_function(1 + round * 7 % 200);
		free_by_every_function(1 + round * round % 5000);
		resize(1 + round * 13 % 300);
		trade(round);
	}
}

void fail_in_c()
{
	void *block = kept(malloc(777), 777), *untouched = block;

	require(!malloc(too_much) && !calloc(too_much, 64), "failing to allocate");
	require(posix_memalign(&untouched, 64, too_much) == ENOMEM, "failing to align");
	require(!realloc(block, too_much), "failing to resize");
	require(!reallocarray(untouched = kept(malloc(55), 55), too_much, too_much), "overflow");
}

void give_up()
{
	kept(malloc(333), 333);
	std::set_new_handler(nullptr);
}

void jump_out()
{
	longjmp(escape, 1);
}

/* Returns whether control came back as it should. */
PLANTED bool fail_in_new(std::new_handler handler)
{
	std::set_new_handler(handler);
	if (setjmp(escape))
		return true;
	try {
		nothing = operator new(too_much);
	} catch (const std::bad_alloc &) {
		return true;
	}
	return false;
}

int fail_in_every_way()
{
	int caught = 0;

	for (std::new_handler handler : { (std::new_handler) nullptr, give_up, jump_out }) {
		caught += fail_in_new(handler);
		kept(operator new(44), 44);
	}
	std::set_new_handler(nullptr);
	return caught;
}

void *run_worker(void *)
{
	work(1);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	work(rounds);
	pthread_barrier_wait(&barrier);
	/* A thread's exit frees memory, which must not race with the end mark. */
	pthread_barrier_wait(&barrier);
	return nullptr;
}

void empty_mailboxes()
{
	for (auto &mailbox : mailboxes)
		free(mailbox.exchange(nullptr));
}

/* Creating a thread allocates, and so may an allocator's first use in it. */
__attribute__((constructor)) void prepare()
{
	rounds = setting("ROUNDS", 100);
	pthread_barrier_init(&barrier, nullptr, WORKERS + 1);
	for (int i = 0; i < WORKERS; i++) {
		pthread_t thread;

		require(pthread_create(&thread, nullptr, run_worker, nullptr) == 0,
			"pthread_create");
	}
	work(1);
	for (void *&block : early)
		block = malloc(LATE_BYTES / 10);
	pthread_barrier_wait(&barrier);
	empty_mailboxes();
	live_bytes = live_blocks = 0;
}

void *churn(void *)
{
	for (size_t size = 100; size < 50000; size *= 3)
		free(malloc(size));
	return nullptr;
}
} // namespace

extern "C" PLANTED void planted_leak(size_t count, size_t size)
{
	for (size_t i = 0; i < count; i++)
		kept(malloc(size), size);
}

extern "C" PLANTED void planted_late_leak()
{
	kept(malloc(LATE_BYTES), LATE_BYTES);
}

int main()
{
	planted_begin();
	free(early[0]);
	pthread_barrier_wait(&barrier);
	work(rounds);
	pthread_barrier_wait(&barrier);
	empty_mailboxes();
	fail_in_c();
	/* Debian's mimalloc is built as C, and aborts where it should throw. */
	truth_number("caught", getenv("NO_THROW") ? 0 : fail_in_every_way());
	planted_leak(LEAKS, LEAK_BYTES);
	free(malloc(SPIKE_BYTES));
	planted_finish();

	truth_number("live_bytes", live_bytes);
	truth_number("live_blocks", live_blocks);
	truth_number("leak_bytes", LEAKS * LEAK_BYTES);
	truth_number("spike_bytes", SPIKE_BYTES);
	truth_number("early_bytes", LATE_BYTES / 10);
	truth_number("late_bytes", LATE_BYTES);
	truth_write();

	int64_t until_ns = wall_ns() + (int64_t)setting("CHURN_S", 0) * 1000 * MS;
	void *late = nullptr;
	sigset_t none;

	/* The truth is written, so SIGTERM may come. */
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, nullptr);
	free(early[1]);
	planted_late_leak();
	/* So that a tracer which attaches at any time sees one such block, and an older one go. */
	while (wall_ns() < until_ns) {
		pthread_t thread;
		void *older = late;

		late = malloc(LATE_BYTES / 10);
		free(older);
		require(pthread_create(&thread, nullptr, churn, nullptr) == 0, "pthread_create");
		pthread_join(thread, nullptr);
		planted_sleep(1);
	}
	return 0;
}

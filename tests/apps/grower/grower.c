/* Takes the steps that its arguments name, as in `grower end anon=8 tell=FILE`, and then idles. */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define MARK(name)                                \
	void name(void);                          \
	__attribute__((noinline)) void name(void) \
	{                                         \
		static volatile int calls;        \
                                                  \
		calls++;                          \
	}

MARK(planted_end)
MARK(planted_late)

static char *last_block;
static size_t last_bytes;

static void require(int holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	exit(1);
}

static void touch(volatile char *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE)
		bytes[at] = 1;
}

static void map(size_t size, int flags, int fd)
{
	last_block = mmap(NULL, size, PROT_READ | (fd < 0 ? PROT_WRITE : 0), flags | MAP_POPULATE,
			  fd, 0);
	last_bytes = size;
	require(last_block != MAP_FAILED, "mmap");
}

static __attribute__((noinline)) void grow_stack(size_t size)
{
	touch(alloca(size), size);
}

/* Neighbours with other permissions cannot merge. */
static void split(size_t count)
{
	map(count * PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	for (size_t i = 0; i < count; i += 2)
		require(mprotect(last_block + i * PAGE, PAGE, PROT_READ) == 0, "mprotect");
}

/* Copies its own smaps, without a call of malloc() that would change them. */
static void tell(const char *path)
{
	static char text[1 << 16];
	int in = open("/proc/self/smaps", O_RDONLY), out = creat("draft", 0644);

	touch(text, sizeof(text));
	for (ssize_t got; (got = read(in, text, sizeof(text))) > 0;)
		require(write(out, text, got) == got, "write");
	require(!close(in) && !close(out) && !rename("draft", path), path);
}

static void *pass(void *unused)
{
	return unused;
}

static void churn(size_t rounds)
{
	for (size_t i = 0; i < rounds; i++) {
		pthread_t thread;
		void *library = dlopen("libz.so.1", RTLD_NOW);
		pid_t child = fork();

		if (child == 0)
			_exit(0);
		require(library && child > 0 && waitpid(child, NULL, 0) == child, "churn");
		require(!pthread_create(&thread, NULL, pass, NULL) && !pthread_join(thread, NULL),
			"thread");
		dlclose(library);
	}
}

/* Large blocks that come and go, each at a new address, since a stub of the last one stays. */
static void wander(size_t rounds)
{
	static void *volatile blocks[2000];

	for (size_t i = 0; i < rounds; i++) {
		blocks[i % 2000] = realloc(blocks[i % 2000], 1);
		blocks[i % 2000] = malloc(20000);
		if (i % 32 == 0)
			usleep(500); /* for the tracer to keep up */
	}
}

static void *take_steps(void *words);

static void take_step(char **word)
{
	char *value = strchrnul(*word, '=');
	size_t length = value - *word, number = strtoul(value += !!*value, NULL, 10);
	size_t bytes = number << 20;
	pthread_t heir;

#define IS(name) (length == strlen(name) && !strncmp(*word, name, length))
	if (IS("end"))
		planted_end();
	else if (IS("late"))
		planted_late();
	else if (IS("brk"))
		touch(sbrk((intptr_t)bytes), bytes);
	else if (IS("anon"))
		map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	else if (IS("shmem"))
		map(bytes, MAP_SHARED | MAP_ANONYMOUS, -1);
	else if (IS("file"))
		map(bytes, MAP_PRIVATE, open(getenv("DATA_FILE") ?: "", O_RDONLY));
	else if (IS("stack"))
		grow_stack(bytes);
	else if (IS("split"))
		split(number);
	else if (IS("unmap"))
		munmap(last_block, last_bytes);
	else if (IS("churn"))
		churn(number);
	else if (IS("wander"))
		wander(number);
	else if (IS("tell"))
		tell(value);
	else if (IS("await"))
		while (access(value, F_OK) < 0)
			usleep(2000);
	else if (IS("sleep"))
		usleep(number * 1000);
	else if (IS("exit"))
		exit((int)number);
	else if (IS("exec"))
		execv("/proc/self/exe", word);
	else if (IS("hand-over") && !pthread_create(&heir, NULL, take_steps, word + 1))
		pthread_exit(NULL);
	else
		require(0, *word);
}

static void *take_steps(void *words)
{
	for (char **word = words; *word; word++)
		take_step(word);
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	take_steps(argv + (argc > 0));
}

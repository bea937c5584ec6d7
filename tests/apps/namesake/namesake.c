/* namesake THREAD_NAME FILE [ANYTHING...]. Tests rename its functions with objcopy. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_BYTES (64 << 10)
#define CPU_MS 30

static char *volatile kept;

void namesake_work(int fd)
{
	ssize_t got;

	do {
		kept = malloc(BLOCK_BYTES);
		got = read(fd, kept, BLOCK_BYTES);
	} while (got > 0);
	for (clock_t end = clock() + CPU_MS * (CLOCKS_PER_SEC / 1000); clock() < end;)
		memset(kept, 1, BLOCK_BYTES);
	usleep(20000);
}

void namesake_end(void)
{
	kept = NULL;
}

int main(int argc, char **argv)
{
	int fd = argc > 2 ? open(argv[2], O_RDONLY) : -1;

	if (fd < 0 || prctl(PR_SET_NAME, argv[1]) < 0)
		return 1;
	namesake_work(fd);
	namesake_end();
	pause();
	return 0;
}

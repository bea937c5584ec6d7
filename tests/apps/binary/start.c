/* A short run through a constructor, lazy binding, a realigned stack and a callback. */
#include <stdlib.h>
#include <unistd.h>

static volatile int count = 3;

__attribute__((constructor)) static void prepare(void)
{
	count += getpid() > 0;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) static int smallest(int length)
{
	__attribute__((aligned(64))) volatile int aligned = length;
	int numbers[length];

	for (int i = 0; i < length; i++)
		numbers[i] = aligned - i;
	qsort(numbers, length, sizeof(int), compare);
	return numbers[0];
}

int main(void)
{
	return smallest(count) != 1;
}

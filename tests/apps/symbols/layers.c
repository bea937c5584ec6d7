/* Works, sleeps and, given an argument, crashes inside inlined functions. It is C and C++. */
#include <time.h>

#ifdef __cplusplus
#define INLINED inline __attribute__((always_inline))
#else
#define INLINED static inline __attribute__((always_inline))
#endif

static volatile unsigned int sum;
static int *volatile nowhere;

INLINED void innermost(int crash)
{
	for (unsigned int i = 0; i < 1000; i++)
		sum = sum * 31 + i;
	if (crash)
		*nowhere = 1; /* the crash */
}

INLINED void middle(int crash)
{
	while (clock() < CLOCKS_PER_SEC / 20)
		innermost(0);
	innermost(crash);
}

static __attribute__((noinline)) void hidden_work(int crash)
{
	const struct timespec nap = { 0, 5000000 };

	middle(crash);
	nanosleep(&nap, NULL);
	sum = 0;
}

#ifdef __cplusplus
namespace shapes
{
template <typename T> struct box {
	__attribute__((always_inline)) void fill(T value)
	{
		sum = sum + value;
	}
};

__attribute__((noinline)) void draw(int size)
{
	struct local {
		static __attribute__((noinline)) void paint(int with)
		{
			box<int>().fill(with);
		}
	};

	local::paint(size);
	box<char>().fill(size);
}
} // namespace shapes
#endif

int main(int argc, char **argv __attribute__((unused)))
{
	hidden_work(argc > 1);
	return 0;
}

/* Passes two end marks and exits, all well apart, and notes its clock around each. */
#include "stages.h"

void stages::Program::ready()
{
	__asm__ volatile("" ::: "memory");
}

static int64_t before_main_ns;

__attribute__((constructor)) static void note_time()
{
	before_main_ns = wall_ns();
}

int main()
{
	const int64_t main_ns = wall_ns();

	planted_compute(30);
	truth_number("program.startup_ns", wall_ns() - main_ns);
	stages::Program::ready();
	truth_number("program.outer_ns", wall_ns() - before_main_ns);

	planted_sleep(20);
	truth_number("library.startup_ns", wall_ns() - main_ns);
	stages::Library::ready();
	truth_number("library.outer_ns", wall_ns() - before_main_ns);

	planted_sleep(20);
	truth_number("exit.startup_ns", wall_ns() - main_ns);
	truth_write();
	return 0;
}

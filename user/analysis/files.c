#include "analysis/files.h"

void files_measure(const struct study *study __attribute__((unused)))
{
}

void result_io_clear(struct result_io *io __attribute__((unused)))
{
}

void result_reads_clear(struct result_reads *reads __attribute__((unused)))
{
}

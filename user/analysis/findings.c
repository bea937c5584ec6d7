#include "analysis/findings.h"

void findings_measure(const struct study *study __attribute__((unused)))
{
}

void result_findings_clear(struct result_findings *findings __attribute__((unused)))
{
}

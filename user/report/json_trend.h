/* What report.json and compare.json share of memory over time. */
#pragma once

#include "report/json_values.h"

json_t *trend_points_json(const struct result_trend *trend);

/* report.h: a rebalancer's metrics, events and log. */
#pragma once
#include "control/progress.h"
#include "control/runtime.h"

void rebalance_report_start(void); /* exports each series at zero */
void rebalance_report(struct runtime *runtime, const struct news *news);

/* For a controller, which nobody watches. */
struct observer rebalance_log_observer(void);

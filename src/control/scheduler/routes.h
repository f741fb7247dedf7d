/* routes.h: what the scheduler serves over HTTPS: health, configuration and metrics. */
#pragma once
#include "control/runtime.h"
#include "io/serve/serve.h"

struct scheduler_status {
    const struct config *config;
    const struct runtime *runtime; /* it must have begun its campaign */
    bool stopping;
};

extern const struct route scheduler_routes[]; /* their context is a scheduler_status */

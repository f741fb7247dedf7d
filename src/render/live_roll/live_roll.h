/* live_roll.h: prints a live roll's news, each line with how far the roll has come, and each warning once. */
#pragma once
#include "control/runtime.h"
#include "render/progress.h"

struct roll_reporter;

/* With `live_view`, and on a terminal, it also keeps a picture of the roll below the lines. It borrows the
 * rest. */
struct roll_reporter *roll_reporter_new(struct progress_printer *printer, const struct runtime *runtime,
                                        bool live_view);
void roll_reporter_free(struct roll_reporter *reporter);
struct observer roll_reporter_observer(struct roll_reporter *reporter);

/* losses.h: what a running berth cannot do without a kind. */
#pragma once
#include "kube/watch/watch.h"

const char *loss_without(enum kind kind); /* for one that exists, but may not be listed or cannot be read */

void log_access(enum kind kind, enum listing_result access); /* call it when that changes */

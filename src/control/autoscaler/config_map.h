/* config_map.h: writing and following one ConfigMap in the autoscaler's namespace. RBAC can limit both to its
 * name. */
#pragma once
#include "control/autoscaler/scaling.h"

/* Creates it or replaces what berth last wrote, in one request. */
struct call *config_map_apply(const struct scaling *scaling, const char *name, LIST(label) annotations,
                              LIST(label) data, reply_callback *done, void *context);

struct collection config_map_collection(const struct scaling *scaling, const char *name);

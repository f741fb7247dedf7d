/* scheduler_config.h: the file of --config, and what each kind of command warns of in it. */
#pragma once
#include "base/error.h"
#include "plan/setting.h"

enum config_use { CONFIG_FOR_SCHEDULING, CONFIG_FOR_PLANNING, CONFIG_FOR_DRAINING, CONFIG_FOR_AUTOSCALING };

/* Without a path it gives the defaults, and `config` must be zeroed. `*warnings` lasts until the next sweep.
 * The autoscaler's are logged instead, so it may pass NULL. */
bool scheduler_config_load(struct config *config, const char *path, enum config_use use, atom_list *warnings,
                           struct error *err);

/* The same, into a setting's configuration and warnings. */
bool setting_load_config(struct setting *setting, const char *path, enum config_use use, struct error *err);

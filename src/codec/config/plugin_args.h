/* plugin_args.h: a profile's pluginConfig. Errors go to the document. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

extern const char *const fit_strategy_names[]; /* then NULL */

void config_read_plugin_args(struct config *config, struct profile *profile, struct doc *entries);

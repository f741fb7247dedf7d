/* plugins.h: which plugins a profile runs, and in what order. Errors go to the document. */
#pragma once
#include "codec/format/format.h"
#include "model/profile.h"

extern const char *const extension_point_names[POINT_COUNT];

enum plugin_id config_plugin_id(struct doc *entry); /* from its `name`; PLUGIN_COUNT on failure */
void config_read_plugins(struct config *config, struct profile *profile, struct doc *plugins);

/* Whether the entry names a plugin that is accepted and does nothing. It adds the warning. */
bool config_skips_plugin(struct config *config, struct doc *entry);

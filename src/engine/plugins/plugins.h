/* plugins.h: the table of placement rules, and what other layers may ask of them. */
#pragma once
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/plugin.h"
#include "engine/plugins/pod_affinity.h"
#include "engine/plugins/topology_spread.h"
#include "engine/plugins/volume_binding.h"

extern const struct plugin *const plugins[PLUGIN_EXTENDER + 1];

/* The changes that may undo a rejection by these plugins. */
unsigned changes_awaited(unsigned rejectors);

/* Errs on the side of yes. */
bool change_may_help(const struct change *change, const struct pod *pod, unsigned rejectors);

/* drain_output.h: the plans of drains and rolls, as text, JSON or a page, on standard output. */
#pragma once
#include "cli/drain_shared.h"
#include "plan/roll/roll.h"

/* The page shows the cluster as the plan has left it. */
void output_drain(const struct source *source, enum output_format format, const struct drain *drain,
                  atom_list nodes);
void output_roll(const struct source *source, enum output_format format, const struct roll *roll,
                 const struct roll_options *options);

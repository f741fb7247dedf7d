/* shadow.h: what a shadow has found, on standard output. */
#pragma once
#include "control/shadow/shadow.h"
#include "render/output.h"

/* Adds the tally's warnings to the setting's. */
void output_shadow(struct setting *setting, enum output_format format, const struct shadow_tally *tally);

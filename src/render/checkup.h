/* checkup.h: the result of `berth schedule --check`. Its text is YAML: roles, with the rest as comments. */
#pragma once
#include "control/scheduler/scheduler.h"
#include "render/output.h"

void output_checkup(const struct checkup *checkup, enum output_format format, atom_list warnings);

/* audit.h: an audit's findings on standard output. */
#pragma once
#include "plan/audit/audit.h"
#include "render/output.h"

/* Unless `in_full`, text shows only the first findings of each check. */
void output_audit(struct setting *setting, enum output_format format, const struct audit *audit,
                  bool in_full);

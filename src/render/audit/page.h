/* page.h: an audit's findings as a page. */
#pragma once
#include "plan/audit/audit.h"

void show_audit(const struct audit *audit, struct setting *setting);

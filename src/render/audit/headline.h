/* headline.h: an audit in a sentence. */
#pragma once
#include "plan/audit/audit.h"

atom audit_headline(const struct audit *audit, const struct cluster *cluster);

/* json.h: one pod's explanation, as members of an object. */
#pragma once
#include "codec/format/format.h"
#include "plan/explain/explain.h"

void explanation_write(const struct explanation *explanation, const struct suggestions *suggestions,
                       struct json *json);

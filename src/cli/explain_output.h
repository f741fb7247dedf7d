/* explain_output.h: explanations as text and as JSON. */
#pragma once
#include "cli/terminal.h"
#include "plan/explain.h"

/* These write members of an object that the caller opens and closes. */
void explanation_write(const struct explanation *explanation, struct json *json);

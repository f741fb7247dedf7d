/* explain_output.h: explanations as text on standard output, and as members of a JSON object. */
#pragma once
#include "plan/explain/subjects.h"
#include "plan/explain/suggest.h"
#include "render/terminal.h"

void explanation_write(const struct explanation *explanation, const struct suggestions *suggestions,
                       struct json *json);
void causes_write(const struct causes *causes, struct json *json);

/* However many nodes and pods there are, each of these stays about one screen long. */
void explanation_print(const struct explanation *explanation, const struct suggestions *suggestions);
void explanation_print_node(const struct explanation *explanation, const struct suggestions *suggestions,
                            const struct host *host);
void causes_print(const struct causes *causes, struct setting *setting);
void causes_print_each(const struct causes *causes, struct setting *setting); /* without the headline */

/* Parts that those share. */
void print_suggestion(const char *lead, const struct suggestion *suggestion, const struct pod *pod);
void print_suggestions(const struct suggestions *suggestions, const struct pod *pod);

/* drain.h: a drain's plan on standard output, and on standard error why a drain did not happen. */
#pragma once
#include "plan/drain/drain.h"
#include "render/drain/words.h"
#include "render/page/page.h"

/* The cluster is as the plan has left it, and `page` was begun before. */
void output_drain(struct setting *setting, enum output_format format, struct html_report *page,
                  const struct drain *drain, atom_list nodes);

/* Before a live drain: the warnings, and the refusal if anything blocks. */
void print_drain_check(const struct setting *setting, const struct drain *drain, atom_list nodes);
void print_drain_stop(atom_list nodes, const char *why, const char *undo); /* the command that does */

/* page.h: a simulation as a page. */
#pragma once
#include "plan/release/release.h"
#include "render/page/page.h"

/* `ruling` may be NULL. */
void simulation_print_html(struct html_report *report, const struct simulation *simulation,
                           const struct ruling *ruling, struct setting *setting, const struct node *model);

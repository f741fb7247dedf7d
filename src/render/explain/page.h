/* page.h: explanations on a page. */
#pragma once
#include "plan/explain/explain.h"
#include "render/page/page.h"

/* What to do, and what each node makes of the pod. */
void html_add_explanation(struct html_report *report, const struct explanation *explanation,
                          const struct suggestions *suggestions);

/* Explains pending pods in full, as many as time allows: an account, and perhaps a step, for each set of
 * them that fare alike. `whys` gets a sentence by the name of every pod. It sweeps values. */
void html_add_causes(struct html_report *report, struct setting *setting, const struct causes *causes,
                     bool with_steps, struct kept_map *whys);

/* The same, with a table of the pods. */
void html_add_pending(struct html_report *report, struct setting *setting, const struct causes *causes);

/* Only the accounts, of every pod that the cluster has pending. It sweeps values, so it comes last. */
void html_explain_pending(struct html_report *report, struct setting *setting);

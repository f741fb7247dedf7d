/* explain.h: explanations on standard output, as text, JSON or a page. However many nodes and pods there
 * are, the text stays about one screen long. */
#pragma once
#include "plan/explain/explain.h"
#include "render/explain/page.h"

struct pod_answer {
    const struct explanation *explanation;
    const struct suggestions *suggestions;
    const struct workload *workload; /* NULL if the question was about the pod itself */
    const struct sample *sample;     /* of the workload */
    const struct host *host;         /* to show in full, or NULL */
    struct html_report *page;        /* begun before the sample was taken */
};

void output_explanation(const struct setting *setting, enum output_format format,
                        const struct pod_answer *answer);

/* In text, these explain one pod of each cause that they show. */
void output_causes(struct setting *setting, enum output_format format, const struct causes *causes);
void print_causes(struct setting *setting, const struct causes *causes); /* without a headline or warnings */

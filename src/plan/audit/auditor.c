#include "plan/audit/auditor.h"

enum { NAMES_SHOWN = 3 };

void auditor_report(const struct auditor *auditor, struct finding finding)
{
    struct arena *texts = &auditor->audit->texts;

    finding.check = auditor->check;
    finding.name = arena_format(texts, "%s", finding.name);
    finding.detail = arena_format(texts, "%s", finding.detail);
    finding.advice = arena_format(texts, "%s", finding.advice);
    VEC_PUSH(auditor->audit->findings, finding);
}

void list_name(struct buffer *out, const char *name, size_t position, size_t count)
{
    if (position < NAMES_SHOWN)
        buffer_format(out, "%s%s", position == 0 ? "" : position + 1 == count ? " and " : ", ", name);
    else if (position == NAMES_SHOWN)
        buffer_format(out, " and %zu more", count - NAMES_SHOWN);
}

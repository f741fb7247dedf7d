#include "plan/audit/findings.h"

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"critical", "warning", "info"};

    return names[severity];
}

void audit_free(struct audit *audit)
{
    VEC_FREE(audit->findings);
    arena_free(&audit->texts);
}

#include "plan/explain/explanation.h"

static void verdict_groups_free(struct verdict_groups *groups)
{
    VEC_EACH (group, *groups)
        pointers_free(&group->members);
    VEC_FREE(*groups);
}

void explanation_free(struct explanation *explanation)
{
    verdict_groups_free(&explanation->set_aside);
    verdict_groups_free(&explanation->rejected);
    VEC_EACH (verdict, explanation->verdicts)
        VEC_FREE(verdict->objections);
    VEC_FREE(explanation->verdicts);
    pointers_free(&explanation->ranking);
    pointers_free(&explanation->misses);
}

const struct verdict *explanation_verdict(const struct explanation *explanation, atom node_name)
{
    VEC_EACH (verdict, explanation->verdicts) {
        if (verdict->node->meta->name == node_name)
            return verdict;
    }
    return NULL;
}

const char *reason_shortage(atom reason)
{
    static const char prefix[] = "Insufficient ";

    return strncmp(reason, prefix, strlen(prefix)) == 0 ? reason + strlen(prefix) : NULL;
}

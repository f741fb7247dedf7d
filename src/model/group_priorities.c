#include "model/group_priorities.h"

#include "base/pattern.h"

const struct group_priority *group_priority_of(const char *pattern, int64_t priority, struct error *err)
{
    struct pattern *compiled = pattern_new(pattern, err);

    if (!compiled)
        return NULL;
    pattern_free(compiled);
    return group_priority_intern(&(struct group_priority){atom_from(pattern), priority});
}

int64_t group_priorities_rank(LIST(group_priority) priorities, const struct node_group *group)
{
    int64_t rank = NO_PRIORITY;

    EACH (priority, priorities) {
        if (priority->priority <= rank)
            continue;
        struct pattern *pattern = pattern_new(atom_text(priority->pattern), &(struct error){0});
        ASSERT(pattern);
        if (pattern_is_found_in(pattern, group->id) || pattern_is_found_in(pattern, group->name))
            rank = priority->priority;
        pattern_free(pattern);
    }
    return rank;
}

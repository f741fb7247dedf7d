#include "control/autoscaler/candidates.h"

#include "base/log.h"
#include "control/node_holders.h"

struct candidacy {
    atom node; /* retained */
    bool wanted;
    struct errand errand;
};

void candidates_update(struct candidates *candidates, struct scaling *scaling, const struct scale_plan *plan)
{
    size_t most = scaling->options->watch_only ? 0 : (size_t)scaling->options->max_soft_taints;

    if (plan->halted || candidates->changes.count > 0)
        return;
    VEC_EACH (group, plan->groups) {
        VEC_EACH (member, group->group->members) {
            const struct node *node = member->node;
            bool wanted = node && kept_map_has(&scaling->history.unneeded, node->meta->name);

            if (candidates->changes.count >= most || !node || node_has_taint(node, TAINT_TO_BE_DELETED) ||
                wanted == node_has_taint(node, TAINT_DELETION_CANDIDATE))
                continue;
            struct candidacy *change = NEW(candidacy);
            *change =
                (struct candidacy){value_retain(node->meta->name), wanted, {.runtime = scaling->runtime}};
            VEC_PUSH(candidates->changes, change);
        }
    }
}

static enum progress set_taint(void *context, struct marking *marking, struct error *err)
{
    (void)err;
    if (!marking->taints[MARK_CONDEMNED])
        marking->taints[MARK_CANDIDATE] = ((const struct candidacy *)context)->wanted;
    return PROGRESS_DONE;
}

static void drop(struct candidates *candidates, size_t position)
{
    struct candidacy *change = candidates->changes.items[position];

    errand_free(&change->errand);
    value_release(change->node);
    free(change);
    VEC_SWAP_OUT(candidates->changes, position);
}

/* What does not work at once is left to the next decision. */
void candidates_step(struct candidates *candidates)
{
    for (size_t i = candidates->changes.count; i-- > 0;) {
        struct candidacy *change = candidates->changes.items[i];
        struct error err;
        enum progress progress = node_mark(&change->errand, change->node, set_taint, change, &err);

        if (progress == PROGRESS_FAILED)
            log_warning("Cannot change a node's soft taint", "node", change->node, "err", err.text);
        if (progress != PROGRESS_BUSY && progress != PROGRESS_MADE)
            drop(candidates, i);
    }
}

void candidates_free(struct candidates *candidates)
{
    while (candidates->changes.count > 0)
        drop(candidates, 0);
    VEC_FREE(candidates->changes);
}

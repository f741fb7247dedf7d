#include "control/roller/survey.h"

#include "base/clock.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

atom roll_digest(const char *text)
{
    return atom_format("%08x", (unsigned)XXH32(text, strlen(text), 0));
}

static bool is_made_up_for(atom revision, const char *command)
{
    const char *dash = strrchr(revision, '-');

    return !command || (dash && atom_from(dash + 1) == roll_digest(command));
}

bool roll_refuse_collision(atom node, const struct roll_record *record, struct error *err)
{
    return error_set(
        err,
        "node %s is part of roll %s, which has not finished; carry that on with --revision=%s, or "
        "give it up with --abandon",
        node, record->revision, record->revision);
}

static atom choose_revision(const struct cluster *cluster, atom_list pool, const char *command, int64_t now_s)
{
    EACH (name, pool) {
        const struct node *node = cluster_get(cluster, KIND_NODE, NULL, name);

        if (node && roll_is_unfinished(node->marks.roll) &&
            is_made_up_for(node->marks.roll->revision, command))
            return node->marks.roll->revision;
    }
    return atom_format("%s-%s", time_text(now_s).text, roll_digest(atom_text(command)));
}

/* A command that failed is tried again whatever the node has done since, as is one whose node stays down. */
bool roll_only_awaits_return(const struct node *node, const struct roller_options *options)
{
    const struct roll_record *record = node->marks.roll;

    if (!record || record->state == ROLL_RETURNING)
        return record;

    bool has_rebooted =
        options->reboot && record->boot_id && node->boot_id && node->boot_id != record->boot_id;
    bool came_back_late =
        record->state == ROLL_DEGRADED && record->failed_step == ROLL_RETURNING && node->ready;
    return has_rebooted && (record->state == ROLL_UPDATING || came_back_late);
}

bool roll_survey(const struct cluster *cluster, atom_list pool, const struct roller_options *options,
                 int64_t now_s, struct roll_survey *survey, struct error *err)
{
    AUTO(pointers) present = {0};
    AUTO(pointers) outdated = {0};
    AUTO(pointers) begun = {0};

    *survey = (struct roll_survey){.revision = options->revision
                                                   ? atom_from(options->revision)
                                                   : choose_revision(cluster, pool, options->command, now_s)};
    EACH (name, pool) {
        const struct node *node = cluster_get(cluster, KIND_NODE, NULL, name);
        const struct roll_record *record = node ? node->marks.roll : NULL;
        bool ours = record && record->revision == survey->revision;

        if (!node)
            continue;
        if (record && record->problem)
            return error_set(err, "node %s: %s", name, record->problem);
        if (!ours && roll_is_unfinished(record))
            return roll_refuse_collision(name, record, err);
        pointers_add(&present, name);
        if (ours && record->state == ROLL_DONE)
            continue;
        pointers_add(&outdated, name);
        survey->resumes |= ours;
        if (ours && record->state != ROLL_WAITING &&
            (node->cordoned || roll_only_awaits_return(node, options)))
            pointers_add(&begun, name);
    }
    survey->present = list_from(present.items, present.count);
    survey->outdated = list_from(outdated.items, outdated.count);
    survey->begun = list_from(begun.items, begun.count);
    return true;
}

static int latest_first(const void *a, const void *b)
{
    int64_t first = (*(const struct node *const *)a)->marks.roll->since_s,
            second = (*(const struct node *const *)b)->marks.roll->since_s;

    return first == second ? objects_compare(b, a) : first < second ? 1 : -1;
}

atom_list roll_latest_updated(const struct cluster *cluster, const struct roll_survey *survey, size_t most)
{
    AUTO(pointers) nodes = {0};
    struct pointers names = {0};

    EACH (name, survey->present) {
        const struct node *node = cluster_get(cluster, KIND_NODE, NULL, name);
        const struct roll_record *record = node->marks.roll;

        if (record && record->revision == survey->revision && record->state == ROLL_DONE)
            pointers_add(&nodes, node);
    }
    VEC_SORT(nodes, latest_first);
    nodes.count = MIN(nodes.count, most);
    VEC_SORT(nodes, objects_compare);
    VEC_EACH (node, nodes)
        pointers_add(&names, meta_of(*node)->name);
    return pointers_to_list(&names);
}

struct evacuation_policy roll_policy(const struct roller_options *options)
{
    struct evacuation_policy policy = options->policy;

    policy.holder = HOLDER_ROLL;
    policy.plan.ignore_daemon_sets = policy.plan.allow_pending = true;
    policy.plan.lifting = MIN(policy.plan.lifting, LIFT_DELIBERATE); /* the others recover between waves */
    return policy;
}

struct roll_options roll_survey_options(const struct roll_survey *survey,
                                        const struct roller_options *options, int64_t now_s)
{
    struct roll_options planning = {
        .drain = roll_policy(options).plan,
        .pool = survey->present,
        .outdated = survey->outdated,
        .begun = survey->begun,
        .max_unavailable = roll_max_unavailable(options->max_unavailable, list_count(survey->present))};

    planning.drain.now_s = now_s;
    return planning;
}

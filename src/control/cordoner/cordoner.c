#include "control/cordoner/cordoner.h"

#include "base/clock.h"
#include "control/node_holders.h"
#include "control/surge.h"

struct cordoner {
    struct task task;
    enum cordon_change change;
    enum dry_run dry_run;
    atom_list nodes; /* retained */
    struct errand errand;
    struct surger surger;

    size_t next;
    bool begun;     /* on that node */
    bool unchanged; /* as in its news */
    bool any_failed;
};

static enum progress abandon_roll(struct cordoner *cordoner, struct marking *marking, struct error *err)
{
    const struct roll_record *record = marking->marks.roll;

    if (record && record->problem)
        return progress_fail(err, "%s", record->problem);
    if (!roll_is_unfinished(record))
        return PROGRESS_DONE;
    struct roll_record roll = *record;
    cordoner->unchanged = !marking_release_from_roll(marking, &roll);
    marking->marks.roll = NULL;
    return PROGRESS_DONE;
}

static enum progress edit(void *context, struct marking *marking, struct error *err)
{
    struct cordoner *cordoner = context;

    if (cordoner->change == CORDON_ABANDON_ROLL)
        return abandon_roll(cordoner, marking, err);
    cordoner->unchanged = marking->cordoned == (cordoner->change == CORDON_SET);
    if (cordoner->change == CORDON_SET)
        marking_take_for_person(marking);
    else
        marking_uncordon(marking);
    return PROGRESS_DONE;
}

/* Only a drain surges, so whoever just uncordons needs no rights over Deployments. */
static bool may_have_surges(const struct cordoner *cordoner, const struct marks *marks)
{
    if (cordoner->change == CORDON_ABANDON_ROLL)
        return roll_has_begun(marks->roll) && !marks->roll->keeps_drain;
    return cordoner->change == CORDON_LIFT && marks->drain;
}

static enum progress go_on(struct cordoner *cordoner)
{
    surger_free(&cordoner->surger);
    errand_free(&cordoner->errand);
    cordoner->begun = false;
    cordoner->next++;
    return PROGRESS_MADE;
}

static enum progress begin(struct cordoner *cordoner, atom name, struct error *err)
{
    const struct node *node = cluster_get(cordoner->task.runtime->cluster, KIND_NODE, NULL, name);
    const struct roll_record *roll = node ? node->marks.roll : NULL;
    bool abandons = cordoner->change == CORDON_ABANDON_ROLL;

    task_set_timeout(&cordoner->task, MINUTE_MS);
    if (task_must_stop(&cordoner->task))
        return progress_wait(err, "its turn");
    if (abandons && !roll_is_unfinished(roll) && !(roll && roll->problem))
        return go_on(cordoner);
    cordoner->begun = true;
    cordoner->unchanged = abandons || (node && node->cordoned) == (cordoner->change == CORDON_SET);
    if (node && may_have_surges(cordoner, &node->marks))
        surger_start(&cordoner->surger, SURGE_END_ALL, NULL, node->meta->uid);
    return PROGRESS_MADE;
}

static enum progress advance(void *context, struct error *err)
{
    static const enum news_kind news[] = {NEWS_CORDONED, NEWS_UNCORDONED, NEWS_RELEASED};
    struct cordoner *cordoner = context;
    enum progress progress = PROGRESS_DONE;

    if (cordoner->next == list_count(cordoner->nodes) && cordoner->any_failed) {
        error_set_code(err, ERROR_TOLD, "some nodes could not be changed");
        return PROGRESS_FAILED;
    }
    if (cordoner->next == list_count(cordoner->nodes))
        return PROGRESS_DONE;
    atom name = cordoner->nodes[cordoner->next];
    if (!cordoner->begun)
        return begin(cordoner, name, err);
    if (cordoner->dry_run != DRY_RUN_CLIENT &&
        (progress = surger_step(&cordoner->surger, err)) == PROGRESS_DONE)
        progress = node_mark(&cordoner->errand, name, edit, cordoner, err);
    if (progress != PROGRESS_DONE)
        return progress;
    observer_tell(&cordoner->task.observer,
                  (struct news){news[cordoner->change], name, .unchanged = cordoner->unchanged});
    return go_on(cordoner);
}

static bool recover(void *context, struct error *err)
{
    static const char *const verbs[] = {"cordon", "uncordon", "release"};
    struct cordoner *cordoner = context;

    if (cordoner->next == list_count(cordoner->nodes))
        return false;
    error_wrap(err, "cannot %s node %s", verbs[cordoner->change], cordoner->nodes[cordoner->next]);
    if (err->code == ERROR_INTERRUPTED)
        return false;
    observer_tell(&cordoner->task.observer, (struct news){NEWS_PROBLEM, .text = err->text});
    cordoner->any_failed = true;
    go_on(cordoner);
    task_set_timeout(&cordoner->task, MINUTE_MS);
    return true;
}

struct cordoner *cordoner_new(struct runtime *runtime, enum cordon_change change, enum dry_run dry_run,
                              atom_list nodes, struct observer observer)
{
    struct cordoner *cordoner = NEW(cordoner);
    const struct errand errand = {.runtime = runtime, .dry_run = dry_run != DRY_RUN_NONE};

    *cordoner = (struct cordoner){
        .task = {runtime, observer, KIND_BIT(KIND_NODE), advance, recover, .context = cordoner},
        .change = change,
        .dry_run = dry_run,
        .nodes = value_retain(nodes),
        .errand = errand,
        .surger = {.errand = errand}};
    task_start(&cordoner->task);
    return cordoner;
}

void cordoner_free(struct cordoner *cordoner)
{
    if (!cordoner)
        return;
    task_free(&cordoner->task);
    surger_free(&cordoner->surger);
    errand_free(&cordoner->errand);
    value_release(cordoner->nodes);
    free(cordoner);
}

struct task *cordoner_task(struct cordoner *cordoner)
{
    return &cordoner->task;
}

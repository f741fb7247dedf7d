#include "control/drainer_parts.h"

#include "control/surge.h"
#include "engine/owners.h"

#define TIDY_TIMEOUT_MS (5 * SECOND_MS)

void kept_put(struct map *map, const void *key, const void *value)
{
    if (!map_get(map, key, NULL))
        map_put(map, value_retain(key), NULL, value_retain(value ? value : key));
}

static void kept_remove(struct map *map, const void *key)
{
    value_release(map_remove(map, key, NULL));
    value_release(key);
}

static void kept_clear(struct map *map)
{
    while (map->count > 0)
        kept_remove(map, map->items[map->count - 1].first);
    map_free(map);
}

void drainer_warn(struct drainer *drainer, atom text)
{
    if (!map_get(&drainer->said, text, NULL))
        say_aside("Warning: %s", text);
    kept_put(&drainer->said, text, NULL);
}

void drainer_blame(struct drainer *drainer, atom node_name)
{
    VALUE_ASSIGN(drainer->failed_node, node_name);
}

atom drainer_failed_node(const struct drainer *drainer)
{
    return drainer->failed_node;
}

/* The scheduler marks a victim before it deletes it, so it can still be counted among its workload's pods. */
static void note_victim(struct drainer *drainer, const struct pod *victim)
{
    if (drainer->debts.count == 0 || !victim->meta->controller || debts_find(drainer, victim))
        return;
    struct debt *debt = debts_open(drainer, victim, drainer->debts.items[0].node);
    debts_count(drainer);
    debt_expect(debt, victim->meta->deletion_s != 0);
    debt->preempted_on = value_retain(victim->node_name);
}

static void observe(void *context, const void *before, const void *after)
{
    const struct pod *was = before, *is = after;

    if (was && is && was->meta->kind == KIND_POD && is->preempted && !was->preempted &&
        !was->meta->deletion_s)
        note_victim(context, is);
}

struct drainer *drainer_new(struct link *link, const struct drainer_options *options)
{
    struct drainer *drainer = NEW(drainer);

    drainer->link = link;
    drainer->options = options;
    link->observer = observe;
    link->observer_context = drainer;
    return drainer;
}

static void forget_run(struct drainer *drainer)
{
    debts_clear(drainer);
    VEC_EACH (refusal, drainer->refusals) {
        value_release(refusal->uid);
        value_release(refusal->why);
    }
    VEC_FREE(drainer->refusals);
    kept_clear(&drainer->departing);
    kept_clear(&drainer->seen);
    kept_clear(&drainer->disturbed);
    kept_clear(&drainer->doubted);
    kept_clear(&drainer->said);
    VALUE_ASSIGN(drainer->nodes, NULL);
    drainer_blame(drainer, NULL);
}

void drainer_free(struct drainer *drainer)
{
    if (!drainer)
        return;
    drainer->link->observer = NULL;
    forget_run(drainer);
    free(drainer);
}

void drainer_anticipate(struct cluster *cluster, atom_list spared_nodes, int64_t now_s)
{
    AUTO(pointers) leaving = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->meta->deletion_s && !victim_is_stuck(pod, now_s) && !list_has(spared_nodes, pod->node_name))
            pointers_add(&leaving, pod);
    }
    VEC_EACH (pod, leaving)
        cluster_remove(cluster, *pod);
}

static bool write_debts(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    const struct drainer *drainer = context;
    struct pointers awaits = {0};

    if (!marks->cordoned)
        return error_set(err, "node %s has been uncordoned", node->meta->name);
    VEC_EACH (debt, drainer->debts) {
        if (debt->node == node->meta->name && !debt->preempted_on)
            pointers_add(&awaits, debt->awaited);
    }
    marks->drain = drain_record_text(&(struct drain_record){.awaits = pointers_to_list(&awaits)});
    return true;
}

bool drainer_record(struct drainer *drainer, atom node_name, struct error *err)
{
    return node_mark(drainer->link, node_name, write_debts, drainer, err);
}

struct beginning {
    struct drainer *drainer;
    bool was_cordoned;
};

static bool mark_begun(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    struct beginning *beginning = context;
    struct drain_record record;

    if (!drain_record_read(node, &record, err))
        return false;
    EACH (awaited, node->cordoned ? record.awaits : NULL)
        debts_restore(beginning->drainer, awaited, node->meta->name);
    beginning->was_cordoned = node->cordoned;
    if (!beginning->drainer->options->already_marked)
        marks_take_cordon(node, marks);
    marks->draining = true;
    return write_debts(beginning->drainer, node, marks, err);
}

static void warn_of_what_is_left(struct drainer *drainer, const struct host *host)
{
    const struct drain_options *options = &drainer->options->plan;
    AUTO(buffer) daemons = {0};
    AUTO(buffer) unmanaged = {0};

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        enum fate fate = drain_judge(drainer->link->cluster, options, pod, &(struct blocker){0});
        struct buffer *list = fate == FATE_DELETED ? &unmanaged : &daemons;
        if ((fate == FATE_DELETED || (fate == FATE_SKIPPED && pod_is_daemon(pod))) &&
            (!options->pod_selector || selector_matches(options->pod_selector, pod->meta->labels))) {
            buffer_separate(list, ", ");
            buffer_add(list, object_name(pod));
        }
    }
    if (daemons.length)
        drainer_warn(drainer, atom_format("ignoring DaemonSet-managed Pods: %s", daemons.data));
    if (unmanaged.length)
        drainer_warn(drainer, atom_format("deleting Pods that declare no controller: %s", unmanaged.data));
}

static bool begin(struct drainer *drainer, struct error *err)
{
    EACH (name, drainer->nodes) {
        struct beginning beginning = {.drainer = drainer};
        if (!node_mark(drainer->link, name, mark_begun, &beginning, err))
            return error_wrap(err, "cannot cordon node %s", name);
        if (!drainer->options->already_marked)
            say("node/%s %s", name, beginning.was_cordoned ? "already cordoned" : "cordoned");
        if (cluster_host(drainer->link->cluster, name))
            warn_of_what_is_left(drainer, cluster_host(drainer->link->cluster, name));
    }
    return true;
}

static void report_departures(struct drainer *drainer)
{
    for (size_t i = drainer->departing.count; i-- > 0;) {
        const struct meta *meta = meta_of(drainer->departing.items[i].value);
        const void *now = cluster_get(drainer->link->cluster, KIND_POD, meta->namespace, meta->name);
        if (now && meta_of(now)->uid == meta->uid)
            continue;
        say("pod/%s %s", meta->name, drainer->options->plan.disable_eviction ? "deleted" : "evicted");
        kept_remove(&drainer->departing, meta->uid);
    }
}

/* Whoever uncordons a node in the middle of its drain wants it back. One that is deleted needs no more. */
static bool check_nodes(struct drainer *drainer, struct error *err)
{
    struct pointers present = {0};

    EACH (name, drainer->nodes) {
        const struct node *node = cluster_get(drainer->link->cluster, KIND_NODE, NULL, name);
        if (node && !node->cordoned) {
            pointers_free(&present);
            drainer_blame(drainer, name);
            return error_set(err, "node %s has been uncordoned", name);
        }
        if (node)
            pointers_add(&present, name);
        else
            drainer_warn(drainer, atom_format("node %s has been deleted", name));
    }
    VALUE_ASSIGN(drainer->nodes, pointers_to_list(&present));
    return true;
}

static enum progress advance(struct drainer *drainer, struct error *err)
{
    report_departures(drainer);
    if (!check_nodes(drainer, err))
        return PROGRESS_FAILED;
    enum progress progress = debts_review(drainer, err);
    if (progress == PROGRESS_WAITING && drainer->awaits_departure) /* as a StatefulSet does */
        drainer_await_departures(drainer, err);
    return progress == PROGRESS_DONE ? drainer_step(drainer, err) : progress;
}

static bool run_until_done(struct drainer *drainer, enum progress (*step)(struct drainer *, struct error *),
                           struct error *err)
{
    for (;;) {
        struct error why = {0};
        if (!link_await_mirror(drainer->link, err))
            return false;
        enum progress progress = step(drainer, &why);
        if (progress != PROGRESS_WAITING)
            link_end_wait(drainer->link);
        if (progress == PROGRESS_DONE)
            return true;
        if (progress == PROGRESS_FAILED)
            return error_set(err, "%s", why.text);
        if (progress == PROGRESS_WAITING && !link_wait(drainer->link, err, "%s", why.text))
            return false;
    }
}

static bool mark_ended(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    (void)node;
    (void)err;
    marks->draining = false;
    if (*(bool *)context && marks->drain)
        marks->drain = drain_record_text(&(struct drain_record){.finished = true});
    return true;
}

/* Whatever stopped the drain, this gets a few seconds of its own. An interrupted drain keeps its taint, for
 * the replacements that are still on their way. */
static bool end(struct drainer *drainer, bool finished, struct error *err)
{
    struct link *link = drainer->link;
    bool interrupted = link->interrupted;

    link->interrupted = false;
    if (!finished)
        link_set_timeout(link, TIDY_TIMEOUT_MS + (int64_t)list_count(drainer->nodes) * SECOND_MS / 10);
    bool tidy = drainer_end_surges(drainer, err);
    EACH (name, finished || !interrupted ? drainer->nodes : NULL)
        tidy = tidy && node_mark(link, name, mark_ended, &finished, err);
    link->interrupted |= interrupted;
    link_set_timeout(link, 0);
    return tidy;
}

bool drainer_run(struct drainer *drainer, atom_list node_names, struct error *err)
{
    struct error untidy;

    forget_run(drainer);
    VALUE_ASSIGN(drainer->nodes, node_names);
    link_set_timeout(drainer->link, drainer->options->timeout_ms);
    if (!begin(drainer, err) || !drainer_resume_surges(drainer, err) ||
        !run_until_done(drainer, advance, err)) {
        if (!end(drainer, false, &untidy))
            say_aside("Warning: could not tidy up: %s", untidy.text);
        return false;
    }
    drainer_blame(drainer, NULL);
    if (!end(drainer, true, err))
        return false;
    EACH (name, drainer->nodes)
        say("node/%s drained", name);
    return true;
}

bool drainer_settle(struct drainer *drainer, struct error *err)
{
    VEC_EACH (debt, drainer->debts) {
        debt->waived = false;
        debt->hopeless_ms = 0;
    }
    link_set_timeout(drainer->link, drainer->options->timeout_ms);
    bool settled = run_until_done(drainer, debts_review, err);
    link_set_timeout(drainer->link, 0);
    return settled;
}

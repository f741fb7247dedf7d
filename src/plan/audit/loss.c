#include "plan/audit/loss.h"

#include "engine/owners.h"
#include "plan/admission/admission.h"
#include "plan/audit/settle.h"
#include "plan/audit/trials.h"
#include "plan/forfeit.h"
#include "plan/relocate.h"

/* One what-if. Its values last until the sweep that follows it. */
struct loss {
    const struct auditor *auditor;
    const struct map *running; /* how many pods each workload has beforehand, by title */
    struct map gained;         /* or lost, likewise */
    struct random random;
    struct map stranded; /* by workload: its first replacement that found no node */
    struct map verdicts; /* by (shape, workload), of such replacements: the resource that they lack, if any */
    struct pointers lacking; /* those resources */
    struct preemption_effort effort;
    bool is_undecided;        /* a search for devices, or for a gang's place, stopped at its own limit */
    struct pointers starving; /* the replacements that lack one */
    struct pointers pending;  /* the names of all that found no node */
    struct map short_already; /* the gangs that were below their minimum before the loss */
    struct map refusals;      /* by pod, of a gang that could not be placed whole: why */
};

static void loss_free(struct loss *loss)
{
    map_free(&loss->gained);
    map_free(&loss->stranded);
    map_free(&loss->verdicts);
    map_free(&loss->short_already);
    map_free(&loss->refusals);
    pointers_free(&loss->lacking);
    pointers_free(&loss->starving);
    pointers_free(&loss->pending);
}

static bool counts_as_running(const struct cluster *cluster, const struct pod *pod)
{
    const struct host *host = cluster_host(cluster, pod->node_name);

    return host && host->node->ready;
}

/* Whether the pod has a replacement for which room can be sought. */
static bool is_followed(struct replacement replacement)
{
    return replacement_can_move(replacement) && !(replacement.doubts & (DOUBT_DEVICES | DOUBT_GROUP));
}

static int compare_urgency(const void *a, const void *b)
{
    const struct pod *first = ((const struct displaced *)a)->pod,
                     *second = ((const struct displaced *)b)->pod;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    return order ? order : objects_compare(&first, &second);
}

static bool is_for_devices(const struct rejection *rejection, const char *reason)
{
    return rejection->plugin == PLUGIN_DYNAMIC_RESOURCES && strcmp(rejection->reason, reason) == 0;
}

/* A resource that keeps the pod off some node which passes every other rule, or NULL. */
static atom lacking_resource(struct loss *loss, const struct profile *profile, const struct pod *pod)
{
    const struct auditor *auditor = loss->auditor;
    AUTO(attempt) attempt = attempt_begin(auditor->cluster, profile, pod);

    attempt.thorough = true;
    attempt_filter(&attempt);
    struct bitset suitable = bitset_copy(attempt.arena, attempt.among);
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        if (rejection->plugin != PLUGIN_RESOURCES_FIT && !is_for_devices(rejection, REASON_DEVICES_LACKING))
            bitset_subtract(suitable, rejection->nodes);
        if (!is_for_devices(rejection, REASON_DEVICES_UNDECIDED))
            continue;
        loss->is_undecided = true;
        warnings_add(&auditor->setting->warnings,
                     "the search for the devices of %s stopped at its limit, so it may have room after all",
                     workload_title(auditor->cluster, pod));
    }
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        if (!bitset_overlaps(rejection->nodes, suitable))
            continue;
        if (rejection->plugin == PLUGIN_DYNAMIC_RESOURCES)
            return ATOM("devices");
        return rejection->subject ? rejection->subject : ATOM("pod slots");
    }
    return NULL;
}

static int64_t still_running(const struct loss *loss, atom workload)
{
    return map_count_of(loss->running, workload, NULL) + map_count_of(&loss->gained, workload, NULL);
}

static struct decision find_node(struct loss *loss, const struct displaced *next)
{
    struct cluster *cluster = loss->auditor->cluster;
    /* Once some pod is short of room, preempting only changes which. */
    bool may_preempt =
        loss->effort.nodes_left > 0 || loss->starving.count == 0 || still_running(loss, next->tag) == 0;
    struct decision_options options = {
        .preempt = may_preempt, .now_s = loss->auditor->setting->now_s, .effort = &loss->effort};
    struct decision decision = cluster_decide(cluster, next->profile, next->pod, options, &loss->random);

    loss->effort.searches_cut +=
        !decision.host && !may_preempt && cluster_has_pod_below(cluster, next->pod->shape->priority);
    return decision;
}

static struct decision decide(void *context, const struct displaced *next)
{
    struct loss *loss = context;
    bool is_hopeless = !pod_gang(next->pod) && map_get(&loss->verdicts, next->pod->shape, next->tag);

    return is_hopeless ? (struct decision){0} : find_node(loss, next);
}

static struct gang_plan decide_gang(void *context, const struct displaced *member)
{
    struct loss *loss = context;
    struct decision_options options = {.preempt = true, .now_s = loss->auditor->setting->now_s};
    struct gang_plan plan =
        gang_decide(loss->auditor->cluster, member->profile, member->pod, options, false, &loss->random);

    loss->is_undecided |= plan.stopped_early;
    return plan;
}

static void strand(struct loss *loss, const struct displaced *next)
{
    static const char no_resource;
    const struct pod *pod = next->pod;
    const void *verdict = map_get(&loss->verdicts, pod->shape, next->tag);
    bool is_covered = auditor_covers(loss->auditor, pod);

    if (!verdict) {
        verdict = is_covered ? lacking_resource(loss, next->profile, pod) : NULL;
        if (verdict && !pointers_has(&loss->lacking, verdict))
            pointers_add(&loss->lacking, verdict);
        verdict = verdict ? verdict : &no_resource;
        map_put(&loss->verdicts, pod->shape, next->tag, verdict);
    }
    if (is_covered && !map_get(&loss->stranded, next->tag, NULL))
        map_put(&loss->stranded, next->tag, NULL, pod);
    if (is_covered)
        pointers_add(&loss->pending, object_name(pod));
    if (verdict != &no_resource)
        pointers_add(&loss->starving, pod);
}

static void settled(void *context, const struct displaced *next, const struct decision *decision)
{
    struct loss *loss = context;
    const struct setting *setting = loss->auditor->setting;

    if (!decision->host) {
        strand(loss, next);
        if (decision->message)
            map_put(&loss->refusals, next->pod, NULL, decision->message);
    } else if (decision->host->node->ready) {
        map_add(&loss->gained, next->tag, NULL, 1);
        EACH (victim, decision->victims) {
            if (is_followed(replacement_judge(victim, setting->unknown_kinds)))
                map_add(&loss->gained, workload_title(setting->cluster, victim), NULL, -1);
        }
    }
}

/* Its tag is its workload's title. */
static void follow(const struct loss *loss, struct displaced *displaced, const struct pod *successor)
{
    displaced->pod = successor;
    displaced->decide_gang = decide_gang;
    displaced->profile = setting_profile(loss->auditor->setting, successor);
    displaced->tag = workload_title(loss->auditor->cluster, displaced->original);
}

static void preempted(void *context, struct displaced *victim, struct replacement replacement)
{
    const struct loss *loss = context;
    struct cluster *cluster = loss->auditor->cluster;

    if (is_followed(replacement))
        follow(loss, victim, admission_judge_pod(cluster, replacement_make(cluster, victim->original, NULL)));
}

/* An ordered StatefulSet's pod that has to wait for an earlier one is lost all the same, and will need room.
 */
static void await_turn(const struct setting *setting, struct casualty *casualty)
{
    struct cluster *cluster = setting->cluster;
    int64_t ordinal;
    const struct workload *set = ordered_set_of(cluster, casualty->pod, &ordinal);

    if (!casualty->replacement.why || !set || !stateful_set_wants(cluster, casualty->pod))
        return;
    casualty->replacement = replacement_judge(casualty->pod, setting->unknown_kinds);
    casualty->successor = admission_judge_pod(cluster, replacement_make(cluster, casualty->pod, NULL));
    cluster_put(cluster, casualty->successor);
}

static void note_short_gangs(struct loss *loss, LIST(node) nodes)
{
    const struct cluster *cluster = loss->auditor->cluster;

    EACH (node, gang_index_is_empty(&cluster->gangs) ? NULL : nodes) {
        VEC_EACH (pod, cluster_host(cluster, node->meta->name)->pods) {
            if (gang_is_forming(cluster, *pod))
                map_add(&loss->short_already, pod_gang(*pod), NULL, 1);
        }
    }
}

static void lose_nodes(struct loss *loss, LIST(node) nodes)
{
    const struct setting *setting = loss->auditor->setting;
    const struct relocator relocator = {setting->cluster, setting->unknown_kinds, loss, decide, settled,
                                        preempted};

    note_short_gangs(loss, nodes);

    AUTO(casualties) casualties = relocate_lose_nodes(
        setting->cluster, (struct node_loss){.nodes = nodes, .unknown_kinds = setting->unknown_kinds});
    VEC(struct displaced) queue = {0};

    VEC_EACH (casualty, casualties) {
        struct displaced next = {.original = casualty->pod};
        await_turn(setting, casualty);
        if (!is_followed(casualty->replacement))
            continue;
        follow(loss, &next, casualty->successor);
        if (casualty->node->ready)
            map_add(&loss->gained, next.tag, NULL, -1);
        VEC_PUSH(queue, next);
    }
    VEC_SORT(queue, compare_urgency);
    relocate_all(&relocator, queue.items, queue.count);
    VEC_FREE(queue);
}

static void list_names(struct buffer *out, const struct pointers *names)
{
    for (size_t i = 0; i < names->count; i++)
        list_name(out, names->items[i], i, names->count);
}

/* Why the workload's first stranded replacement found no node. */
static void describe_obstacle(const struct loss *loss, atom workload, struct buffer *out)
{
    const struct pod *pod = map_get(&loss->stranded, workload, NULL);
    AUTO(attempt) attempt =
        attempt_begin(loss->auditor->cluster, setting_profile(loss->auditor->setting, pod), pod);
    atom refusal = map_get(&loss->refusals, pod, NULL);

    if (bitset_is_empty(attempt.among) || (!refusal && attempt_filter(&attempt)))
        return;
    buffer_format(out, " For %s, %s", object_name(pod), atom_text(refusal));
    if (!refusal)
        attempt_describe_failure(&attempt, out);
}

static void describe_shortage(struct loss *loss, struct buffer *out)
{
    VEC_SORT(loss->lacking, atoms_compare);
    VEC_SORT(loss->starving, objects_compare);
    buffer_separate(out, " ");
    buffer_format(out, "%zu pod%s would be pending for lack of ", loss->starving.count,
                  plural(loss->starving.count));
    list_names(out, &loss->lacking);
    buffer_add(out, loss->effort.searches_cut > 0 ? ", or preempt others that would: " : ": ");
    for (size_t i = 0; i < loss->starving.count; i++)
        list_name(out, object_name(loss->starving.items[i]), i, loss->starving.count);
    buffer_add(out, ".");
}

/* Those that still have running pods, which are then of no use. Returns whether there are any. */
static bool describe_stopped_gangs(const struct loss *loss, struct buffer *out)
{
    AUTO(pointers) names = {0};
    atom example = NULL;

    MAP_EACH (entry, loss->stranded) {
        const struct pod *pod = entry->value;
        if (still_running(loss, entry->first) == 0 || !gang_is_forming(loss->auditor->cluster, pod) ||
            map_get(&loss->short_already, pod_gang(pod), NULL) ||
            pointers_has(&names, gang_name(pod_gang(pod))))
            continue;
        pointers_add(&names, gang_name(pod_gang(pod)));
        example = example ? example : entry->first;
    }
    if (!example)
        return false;
    VEC_SORT(names, atoms_compare);
    buffer_separate(out, " ");
    buffer_format(out, "Gang%s ", plural(names.count));
    list_names(out, &names);
    buffer_add(out, " would have too few pods to run, and no room for the rest.");
    describe_obstacle(loss, example, out);
    return true;
}

/* Its detail already has `named` of the pods. */
static void report_with_pending(struct loss *loss, struct finding finding, size_t named)
{
    AUTO(buffer) detail = {0};

    VEC_SORT(loss->pending, atoms_compare);
    buffer_add(&detail, finding.detail);
    if (loss->pending.count > named && !finding.by_design) {
        buffer_format(&detail, " Left pending%s: ", named > 0 ? " in all" : "");
        list_names(&detail, &loss->pending);
        buffer_add(&detail, ".");
    }
    finding.detail = detail.data;
    finding.pending = (const char **)loss->pending.items;
    finding.pending_count = loss->pending.count;
    auditor_report(loss->auditor, finding);
}

static void report_loss(struct loss *loss, const char *kind, atom name)
{
    const char *unit = loss->auditor->check == CHECK_NODE_LOSS ? "node" : "zone";
    struct finding finding = {.severity = SEVERITY_WARNING, .kind = kind, .name = name};
    AUTO(pointers) down = {0};
    AUTO(buffer) detail = {0};

    MAP_EACH (entry, loss->stranded) {
        if (still_running(loss, entry->first) == 0)
            pointers_add(&down, entry->first);
    }
    VEC_SORT(down, atoms_compare);
    if (down.count > 0) {
        list_names(&detail, &down);
        buffer_add(&detail, " would have no running replica and no room for one.");
        describe_obstacle(loss, down.items[0], &detail);
        finding.severity = SEVERITY_CRITICAL;
        finding.advice =
            atom_format("Run a replica on another %s, or relax what keeps the pod from moving.", unit);
    }
    if (describe_stopped_gangs(loss, &detail)) {
        finding.severity = SEVERITY_CRITICAL;
        finding.advice =
            atom_format("Keep room for a gang's pods outside this %s, within its required topology.", unit);
    }
    if (loss->starving.count > 0) {
        describe_shortage(loss, &detail);
        finding.advice =
            atom_format("Add capacity for these pods outside this %s, or lower their requests.", unit);
    }
    if (!detail.data)
        return;
    finding.detail = detail.data;
    if (loss->auditor->cluster->nodes.count == 0) {
        finding.severity = SEVERITY_INFO;
        finding.detail = atom_format("It is the only %s, so every workload depends on it.", unit);
        finding.by_design = true;
    }
    report_with_pending(loss, finding, loss->starving.count);
}

/* How many members the pod's StatefulSet has, or 0 if it has none. */
static int64_t member_count(const struct loss *loss, atom workload, const struct pod *pod)
{
    const struct workload *set = controller_of(loss->auditor->cluster, pod);

    if (controller_kind(pod->meta) != KIND_STATEFUL_SET)
        return 0;
    return set ? set->replicas : map_count_of(loss->running, workload, NULL);
}

static void report_quorums(struct loss *loss, const char *kind, atom name)
{
    bool was_only_zone = loss->auditor->cluster->nodes.count == 0;
    AUTO(pointers) broken = {0};
    AUTO(buffer) detail = {0};

    MAP_EACH (entry, loss->stranded) {
        int64_t members = member_count(loss, entry->first, entry->value);
        if (members >= 3 && 2 * still_running(loss, entry->first) <= members)
            pointers_add(&broken, entry->first);
    }
    if (broken.count == 0)
        return;
    VEC_SORT(broken, atoms_compare);
    for (size_t i = 0; i < broken.count; i++) {
        atom set = broken.items[i];
        list_name(&detail,
                  atom_format("%s (%d of %d left)", set, (int)still_running(loss, set),
                              (int)member_count(loss, set, map_get(&loss->stranded, set, NULL))),
                  i, broken.count);
    }
    buffer_add(&detail, " would have no majority.");
    describe_obstacle(loss, broken.items[0], &detail);
    report_with_pending(
        loss,
        (struct finding){
            .severity = was_only_zone ? SEVERITY_INFO : SEVERITY_CRITICAL,
            .kind = kind,
            .name = name,
            .detail = detail.data,
            .advice = "Spread the members and their volumes over three zones, so that none has half of them.",
            .by_design = was_only_zone},
        0);
}

/* What the losses of one check have in common. */
struct losses {
    const struct auditor *auditor;
    const char *kind;
    struct map running;
    struct multimap nodes; /* by the name of their loss */
};

/* Each loss starts from the same seed, so that its outcome does not depend on which others are tried. */
static bool check_loss(const void *context, atom name, struct preemption_effort *effort)
{
    const struct losses *losses = context;
    const struct auditor *auditor = losses->auditor;
    AUTO(loss) loss = {.auditor = auditor,
                       .running = &losses->running,
                       .random = auditor->setting->random,
                       .effort = *effort};
    AUTO(whatif) whatif = whatif_begin(auditor->cluster);
    struct pointers nodes = {0};

    MAP_EACH (member, *multimap_get(&losses->nodes, name, NULL))
        pointers_add(&nodes, member->value);
    lose_nodes(&loss, pointers_to_list(&nodes));
    if (auditor->check == CHECK_QUORUM_LOSS)
        report_quorums(&loss, losses->kind, name);
    else
        report_loss(&loss, losses->kind, name);
    *effort = loss.effort;
    return !loss.is_undecided;
}

/* The map retains its keys. */
static struct map count_running(const struct auditor *auditor)
{
    struct warnings *warnings = &auditor->setting->warnings;
    struct map running = {0};
    size_t copied = 0;

    MAP_EACH (entry, auditor->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        struct replacement replacement = replacement_judge(pod, auditor->setting->unknown_kinds);
        if (pod_is_finished(pod) || !replacement_can_move(replacement) ||
            !counts_as_running(auditor->cluster, pod))
            continue;
        atom workload = workload_title(auditor->cluster, pod);
        if (map_add(&running, workload, NULL, 1) == 1)
            value_retain(workload);
        copied += !controller_of(auditor->cluster, pod);
    }
    if (copied > 0)
        warnings_add(warnings,
                     "the controllers of %zu pod%s were not found, so copies stand in for replacements",
                     copied, plural(copied));
    return running;
}

/* Loses, in turn, each group of nodes that `group_of` gives one name. */
static void check_losses(const struct auditor *auditor, const char *kind,
                         atom (*group_of)(const struct node *))
{
    AUTO(whatif) settling = whatif_begin(auditor->cluster);

    settle_cluster(auditor);

    struct losses losses = {.auditor = auditor, .kind = kind, .running = count_running(auditor)};
    AUTO(pointers) nodes = {0};
    AUTO(pointers) names = {0};

    cluster_list(auditor->cluster, KIND_NODE, &nodes);
    VEC_EACH (node, nodes) {
        if (group_of(*node))
            multimap_put(&losses.nodes, group_of(*node), NULL, *node);
    }
    MAP_EACH (entry, losses.nodes.sets)
        pointers_add(&names, entry->first);
    VEC_SORT(names, atoms_compare);
    trials_run(auditor, &names,
               (struct trier){check_loss, &losses, group_of == node_zone ? "zones" : "nodes"});
    MAP_EACH (entry, losses.running)
        value_release(entry->first);
    map_free(&losses.running);
    multimap_free(&losses.nodes);
}

static atom node_name(const struct node *node)
{
    return node->meta->name;
}

void check_node_loss(const struct auditor *auditor)
{
    check_losses(auditor, "Node", node_name);
}

void check_zone_loss(const struct auditor *auditor)
{
    check_losses(auditor, "Zone", node_zone);
}

void check_quorum_loss(const struct auditor *auditor)
{
    bool has_members = auditor->cluster->objects[KIND_STATEFUL_SET].count > 0;

    VEC_EACH (pod, auditor->pods)
        has_members |= controller_kind(meta_of(*pod)) == KIND_STATEFUL_SET;
    if (has_members)
        check_losses(auditor, "Zone", node_zone);
}

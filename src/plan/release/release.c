#include "plan/release/release.h"

#include "engine/gang_rules.h"
#include "plan/admission/admission.h"
#include "plan/gates.h"
#include "plan/prepare.h"
#include "plan/release/doubts.h"
#include "plan/release/mishaps.h"
#include "plan/replacement.h"
#include "plan/uncertainty.h"

struct judge {
    const struct release *release;
    struct setting *setting;
    struct ruling *ruling;
    struct mishaps with, without; /* the release */
    struct mishaps slowly;        /* with it, if deleted pods are slow to go */
};

static void judge_free(struct judge *judge)
{
    mishaps_free(&judge->with);
    mishaps_free(&judge->without);
    mishaps_free(&judge->slowly);
}

static bool simulate_without(struct release *release, const struct setting *setting,
                             struct simulation *simulation, struct error *err)
{
    struct setting before = {.cluster = release->before,
                             .config = setting->config, /* borrowed */
                             .random = release->random,
                             .now_s = setting->now_s,
                             .unknown_kinds = setting->unknown_kinds};

    setting_prepare(&before);

    bool ok = simulate(&before, (struct simulate_options){0}, simulation, err);
    release->before = before.cluster;
    before.cluster = NULL;
    before.config = (struct config){0};
    setting_free(&before);
    return ok;
}

/* A new pod does not wait for an old one's room if it can preempt. */
static bool simulate_slowly(struct setting *setting, struct simulation *simulation, struct error *err)
{
    const struct random random = setting->random;
    AUTO(whatif) whatif = whatif_begin(setting->cluster);
    bool ok = simulate(setting, (struct simulate_options){.pods_linger = true}, simulation, err);

    setting->random = random;
    return ok;
}

static const struct workload *as_workload(const void *owner)
{
    return owner && meta_of(owner)->kind != KIND_POD ? owner : NULL;
}

/* A release also answers for a workload whose autoscaler it makes ask for more. */
static bool answers_for(const struct judge *judge, const void *owner)
{
    const struct workload *workload = as_workload(owner);
    const struct workload *earlier = workload ? cluster_current(judge->release->before, workload) : NULL;

    return owner &&
           (release_has(judge->release, owner) || (earlier && workload->replicas > earlier->replicas));
}

/* The release holds a claim, a template or a group that the pod names. */
static bool shapes_pod(const struct judge *judge, const struct pod *pod)
{
    const struct cluster *cluster = judge->setting->cluster;
    const void *group = gang_of(cluster, pod).group;

    EACH (entry, pod->shape->device_claims) {
        const void *named = entry->claim_name ? cluster_get(cluster, KIND_DEVICE_CLAIM, pod->meta->namespace,
                                                            entry->claim_name)
                                              : cluster_get(cluster, KIND_DEVICE_CLAIM_TEMPLATE,
                                                            pod->meta->namespace, entry->template_name);
        if (named && release_has(judge->release, named))
            return true;
    }
    return group && release_has(judge->release, group);
}

/* Pods that only another manifest has promised were not waiting. */
static bool really_waited(const struct release *release, const struct mishap *before)
{
    const struct meta *pod = before->pending ? before->pending->pod->meta : NULL;

    return before->owner && (meta_of(before->owner)->created_s ||
                             (pod && kept_map_get(&release->waiting, pod->namespace, pod->name)));
}

/* Whether the same pods would be waiting without the release. A changed template makes them new ones. */
static enum template_change change_in_waiting(const struct judge *judge, const struct mishap *now,
                                              const struct mishap *before)
{
    if (!really_waited(judge->release, before) || now->pending_count > before->pending_count ||
        (now->stuck && !before->stuck))
        return TEMPLATE_CHANGED;
    if (as_workload(now->owner))
        return release_has(judge->release, now->owner) ? templates_compare(before->owner, now->owner)
                                                       : TEMPLATE_SAME;
    return now->pending && before->pending &&
                   shapes_place_alike(now->pending->pod->shape, before->pending->pod->shape)
               ? TEMPLATE_SAME
               : TEMPLATE_CHANGED;
}

static atom count_pods(size_t count, const char *one, const char *many)
{
    return atom_format("%zu pod%s %s", count, plural(count), count == 1 ? one : many);
}

static struct fault fault_of_waiting(const struct judge *judge, atom object, const struct mishap *mishap)
{
    const struct stuck_rollout *stuck = mishap->stuck;
    const struct pod *pod = stuck ? stuck->pod : mishap->pending->pod;
    atom message = stuck ? stuck->message : mishap->pending->message;
    struct fault fault = {
        .reason = FAULT_NO_ROOM, .object = object, .remedy = stuck ? stuck->remedy : ROLLOUT_REMEDY_NONE};
    atom lead = stuck ? ATOM("Its rollout does not finish")
                      : count_pods(mishap->pending_count, "does not run", "do not run");

    if (stuck ? stuck->cause == STUCK_REFUSED : placing_is_refused(mishap->pending)) {
        fault.reason = FAULT_REFUSED;
    } else if (pod &&
               (message_is_undecided(message) || pod_needs_unknown_objects(judge->setting->cluster, pod))) {
        fault.reason = FAULT_NOT_KNOWN;
        lead = ATOM("There is no telling whether its pods run");
    } else if (pod && gate_message(setting_profile(judge->setting, pod), pod)) {
        fault.reason = FAULT_NOT_KNOWN;
        lead = ATOM("Whether its pods run is up to more than the scheduler");
    } else if (stuck || !mishap->pending->held_back) {
        fault.unplaced = pod;
    }
    fault.detail = atom_format("%s: %s", lead, atom_text(message));
    fault.summary = lead;
    return fault;
}

static void judge_waiting(const struct judge *judge, atom object, const struct mishap *now,
                          const struct mishap *before)
{
    bool is_worse = now->pending && now->pending_count > before->pending_count;

    if (!answers_for(judge, now->owner) && !(is_worse && shapes_pod(judge, now->pending->pod))) {
        if (is_worse)
            ruling_note(
                judge->ruling,
                atom_format("%s is not part of the release, but %s the room that would have been free.",
                            object,
                            count_pods(now->pending_count - before->pending_count, "that it lacks loses",
                                       "that it lacks lose")));
        return;
    }

    struct fault fault = fault_of_waiting(judge, object, now);
    if (fault.reason == FAULT_NO_ROOM && judge->setting->cluster->nodes.count == 0 &&
        judge->ruling->faults.count > 0)
        return; /* the lack of nodes is reported once, as a doubt */
    switch (change_in_waiting(judge, now, before)) {
    case TEMPLATE_SAME:
        ruling_note(judge->ruling,
                    atom_format("%s was short of pods before the release, and still is.", object));
        return;
    case TEMPLATE_NOT_KNOWN:
        fault.reason = FAULT_NOT_KNOWN;
        fault.unplaced = NULL;
        fault.detail = atom_format("It was short of pods before, and there is no telling whether the release "
                                   "changes its template. %s",
                                   fault.detail);
        break;
    case TEMPLATE_CHANGED:
        break;
    }
    ruling_add(judge->ruling, fault);
}

static void judge_homeless(const struct judge *judge, atom object, const struct mishap *mishap)
{
    const struct victim *victim = mishap->homeless;
    atom detail = atom_format("%s preempted, and %s: %s makes way for %s on %s.",
                              count_pods(mishap->homeless_count, "that runs now is", "that run now are"),
                              victim->is_replaced ? "left without room" : "not replaced",
                              object_name(victim->pod), object_name(victim->by), victim->pod->node_name);

    ruling_add(judge->ruling, (struct fault){.reason = FAULT_DISPLACES, .object = object, .detail = detail});
}

static bool replacement_is_in_doubt(const struct judge *judge, const struct victim *victim)
{
    return replacement_judge(victim->pod, judge->setting->unknown_kinds).outcome == REPLACEMENT_UNKNOWN;
}

static void judge_moved(const struct judge *judge, atom object, const struct mishap *mishap)
{
    atom preempted = count_pods(mishap->moved_count, "is preempted", "are preempted");

    if (replacement_is_in_doubt(judge, mishap->moved))
        ruling_add(
            judge->ruling,
            (struct fault){.reason = FAULT_NOT_KNOWN,
                           .object = object,
                           .detail = atom_format(
                               "%s, and there is no telling whether a replacement would run.", preempted)});
    else
        ruling_note(judge->ruling, atom_format("%s: %s, and there is room elsewhere.", object, preempted));
}

static void judge_mishaps(const struct judge *judge)
{
    MAP_EACH (entry, judge->with.by_object) {
        const struct mishap *now = entry->value, *before = mishaps_get(&judge->without, entry->first);
        if (now->pending || now->stuck)
            judge_waiting(judge, entry->first, now, before);
        if (now->homeless_count > before->homeless_count)
            judge_homeless(judge, entry->first, now);
        else if (now->moved_count > before->moved_count)
            judge_moved(judge, entry->first, now);
    }
}

static size_t count_victims(const struct mishap *mishap)
{
    return mishap->homeless_count + mishap->moved_count;
}

/* Victims that depend on how soon the old pods go. */
static void judge_races(const struct judge *judge)
{
    MAP_EACH (entry, judge->slowly.by_object) {
        const struct mishap *slow = entry->value, *quick = mishaps_get(&judge->with, entry->first),
                            *before = mishaps_get(&judge->without, entry->first);
        bool is_homeless = slow->homeless_count > before->homeless_count;
        if (quick->homeless_count > before->homeless_count ||
            (!is_homeless && count_victims(slow) <= MAX(count_victims(quick), count_victims(before))))
            continue;

        const struct victim *victim = is_homeless || !slow->moved ? slow->homeless : slow->moved;
        atom race = atom_format("Unless old pods end at once, %s makes way for %s on %s",
                                object_name(victim->pod), object_name(victim->by), victim->pod->node_name);
        const char *harm = !victim->is_replaced ? "it is not replaced"
                           : !victim->moved_to  ? "its replacement does not run"
                           : replacement_is_in_doubt(judge, victim)
                               ? "there is no telling whether a replacement would run"
                               : NULL;
        if (harm)
            ruling_add(judge->ruling, (struct fault){.reason = FAULT_NOT_KNOWN,
                                                     .object = entry->first,
                                                     .detail = atom_format("%s, and %s.", race, harm)});
        else
            ruling_note(judge->ruling, atom_format("%s. Its replacement finds room.", race));
    }
}

static void add_server_faults(const struct judge *judge, const struct kept_map *objects,
                              enum fault_reason reason, const char *opening)
{
    MAP_EACH (entry, objects->map)
        ruling_add(judge->ruling,
                   (struct fault){reason, entry->first,
                                  .detail = atom_format("%s: %s", opening, (atom)entry->value)});
}

static void add_refusals(const struct judge *judge)
{
    MAP_EACH (entry, judge->setting->refusals.map) {
        if (release_has(judge->release, entry->first))
            ruling_add(judge->ruling,
                       (struct fault){
                           .reason = FAULT_REFUSED,
                           .object = fault_object_of(entry->first),
                           .detail = atom_format("The API server would refuse it: %s", (atom)entry->value)});
    }
    MAP_EACH (entry, judge->release->manifests.map) {
        const void *manifest = entry->value;
        bool is_applied = is_manifest(manifest) && cluster_current(judge->setting->cluster, manifest) &&
                          !kept_map_has(&judge->setting->refusals, manifest);
        bool is_doubted = kept_map_get(&judge->release->unjudged, entry->first, entry->second);
        atom why = is_applied && !is_doubted ? incomplete_object(manifest) : NULL;
        if (why)
            ruling_add(judge->ruling,
                       (struct fault){FAULT_REFUSED, fault_object_of(manifest),
                                      .detail = atom_format("The API server would refuse it: %s", why)});
    }
    add_server_faults(judge, &judge->setting->other_refusals, FAULT_REFUSED,
                      "The API server would refuse it");
    add_server_faults(judge, &judge->setting->unconfirmed, FAULT_NOT_KNOWN, "The dry run gave no verdict");
}

static size_t count_started(const struct judge *judge, const struct simulation *simulation)
{
    size_t count = 0;

    VEC_EACH (placing, simulation->placed) {
        const struct workload *workload = workload_of(judge->setting->cluster, placing->pod);
        count += release_has(judge->release, workload ? (const void *)workload : placing->pod);
    }
    return count;
}

bool release_judge(struct release *release, struct setting *setting, struct simulation *simulation,
                   struct ruling *ruling, struct error *err)
{
    AUTO(simulation) baseline = {0};
    AUTO(simulation) slow = {0};
    AUTO(judge) judge = {.release = release, .setting = setting, .ruling = ruling};

    release_wake(release, setting->cluster);
    if (!simulate_slowly(setting, &slow, err) ||
        !simulate(setting, (struct simulate_options){0}, simulation, err))
        return false;

    bool has_mishaps = simulation->pending.count + simulation->stuck.count + simulation->preempted.count +
                           slow.preempted.count >
                       0;
    if (has_mishaps && !simulate_without(release, setting, &baseline, err))
        return error_wrap(err, "without the release");
    judge.with = mishaps_of(setting->cluster, simulation);
    judge.without = mishaps_of(release->before, &baseline);
    judge.slowly = mishaps_of(setting->cluster, &slow);
    add_doubts(release, setting, ruling);
    add_refusals(&judge);
    judge_mishaps(&judge);
    judge_races(&judge);
    ruling->object_count = release->object_count;
    ruling->started_count = count_started(&judge, simulation);
    ruling_sort(ruling);
    return true;
}

#include "plan/release/doubts.h"

#include "engine/extended_claims.h"
#include "plan/prospect.h"

static void doubt(struct ruling *ruling, atom object, atom detail)
{
    ruling_add(ruling, (struct fault){.reason = FAULT_NOT_KNOWN, .object = object, .detail = detail});
}

/* What the object's pods are made from, or NULL if it has none. */
static const struct pod *template_of(const void *object)
{
    const struct workload *workload = object;
    enum kind kind = meta_of(object)->kind;

    if (kind == KIND_POD)
        return object;
    if (kind < KIND_REPLICATION_CONTROLLER || kind > KIND_JOB)
        return NULL;
    return workload->replicas > 0 || kind == KIND_DAEMON_SET ? workload->template : NULL;
}

/* The KIND_BITs of those without which there is no telling whether its pods run. */
static uint64_t kinds_that_matter(const struct cluster *cluster, const void *object)
{
    const struct shape *shape = template_of(object)->shape;
    enum kind kind = meta_of(object)->kind;
    uint64_t matter = KIND_BIT(KIND_NAMESPACE) | KIND_BIT(KIND_NODE) | KIND_BIT(KIND_POD) |
                      KIND_BIT(KIND_LIMIT_RANGE) | KIND_BIT(KIND_QUOTA) | KIND_BIT(kind);

    if (shape->mounts || (kind == KIND_STATEFUL_SET && ((const struct workload *)object)->claim_templates))
        matter |= KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_VOLUME) | KIND_BIT(KIND_STORAGE_CLASS);
    if (shape->device_claims)
        matter |= DEVICE_KINDS;
    if (shape->priority_class && !cluster_get(cluster, KIND_PRIORITY_CLASS, NULL, shape->priority_class))
        matter |= KIND_BIT(KIND_PRIORITY_CLASS);
    if (shape->spec && shape->spec->runtime_class &&
        !cluster_get(cluster, KIND_RUNTIME_CLASS, NULL, shape->spec->runtime_class))
        matter |= KIND_BIT(KIND_RUNTIME_CLASS);
    return matter;
}

static void doubt_cluster(const struct setting *setting, uint64_t matter, struct ruling *ruling)
{
    AUTO(buffer) names = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (matter & setting->unknown_kinds & KIND_BIT(kind)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, kinds[kind].name);
        }
    }
    if (matter && setting->cluster->nodes.count == 0)
        doubt(ruling, ATOM("Cluster"),
              ATOM("No nodes were read, so there is nothing to place the release's pods on."));
    if (names.data)
        doubt(ruling, ATOM("Cluster"),
              atom_format(
                  "These kinds could keep the release's pods from running, and were not read in full: %s.",
                  names.data));
}

static void doubt_scheduler(const struct setting *setting, const void *object, struct ruling *ruling)
{
    atom name = template_of(object)->shape->scheduler_name;

    if (name != DEFAULT_SCHEDULER && name != ATOM("berth") && config_profile_warning(&setting->config, name))
        doubt(ruling, fault_object_of(object),
              atom_format("Its pods are for scheduler %s, whose rules no profile gives.", name));
}

static bool has_stored_extended_resource(const struct cluster *cluster)
{
    MAP_EACH (entry, cluster->objects[KIND_DEVICE_CLASS]) {
        if (((const struct device_class *)entry->value)->extended_resource)
            return true;
    }
    return false;
}

/* A server drops the field while its gate is off, and only a class that has kept it shows that it is on. */
static void doubt_extended_resources(const struct release *release, const struct cluster *cluster,
                                     const void *object, struct ruling *ruling)
{
    if (extended_is_asked(cluster, template_of(object)) &&
        !feature_is_on(&cluster->features, FEATURE_DRA_EXTENDED_RESOURCES) &&
        !has_stored_extended_resource(release->before))
        doubt(ruling, fault_object_of(object),
              ATOM("Its pods ask for a DeviceClass's extendedResourceName, which the API server drops unless "
                   "its "
                   "gate DRAExtendedResource is on."));
}

/* Whoever set these meant the rollout to wait, so it is not held against the release. */
static void note_held_rollout(const struct workload *workload, struct ruling *ruling)
{
    const struct strategy *strategy = &workload->strategy;
    const char *why = strategy->paused                       ? "is paused"
                      : strategy->type == STRATEGY_ON_DELETE ? "updates OnDelete"
                      : strategy->partition > 0              ? "has a partition"
                                                             : NULL;

    if (why && workload->change == TEMPLATE_CHANGED)
        ruling_note(ruling,
                    atom_format("%s %s, so the pods that keep the old template are not judged with the new.",
                                fault_object_of(workload), why));
}

static void doubt_job(const struct release *release, const struct workload *job, struct ruling *ruling)
{
    const struct workload *earlier = cluster_current(release->before, job);

    /* Without a digest, the labels that the server adds would look like a change. */
    if (earlier && earlier->meta->created_s && earlier->digest && !earlier->job.suspended &&
        !job_is_hook(job) && templates_compare(earlier, job) == TEMPLATE_CHANGED)
        doubt(ruling, fault_object_of(job),
              ATOM("It exists with another template. Unless a webhook made the difference, the API server "
                   "refuses the change."));
}

/* One that has pods is judged by them. */
static void judge_group(struct setting *setting, const struct pod_group *group, struct ruling *ruling)
{
    struct cluster *cluster = setting->cluster;
    struct gang gang = gang_of_group(cluster, group);

    warn_of_idle_fields(setting, &gang);
    if (group->meta->kind == KIND_GANG_WORKLOAD || gang_pods(cluster, &gang, STANDING_WAITING)->count > 0)
        return;

    bool is_empty = gang_pods(cluster, &gang, STANDING_PLACED)->count == 0;
    atom why = gang.problem || !is_empty ? gang.problem : gang_resources_lacking(cluster, &gang, INT64_MAX);
    if (why)
        ruling_add(ruling,
                   (struct fault){FAULT_NO_ROOM, fault_object_of(group),
                                  .detail = atom_format("No new pod of it could be placed: %s", why)});
    else if (is_empty)
        ruling_note(ruling, atom_format("%s has no pods afterwards, and its later ones are not judged.",
                                        fault_object_of(group)));
}

void add_doubts(const struct release *release, struct setting *setting, struct ruling *ruling)
{
    uint64_t matter = 0;

    MAP_EACH (entry, release->manifests.map) {
        const void *applied = cluster_current(setting->cluster, entry->value);
        if (meta_of(entry->value)->kind == KIND_JOB && !kept_map_has(&setting->refusals, entry->value))
            doubt_job(release, entry->value, ruling);
        if (applied && KIND_BIT(meta_of(applied)->kind) & GANG_KINDS)
            judge_group(setting, applied, ruling);
        if (!applied && hook_stage_of(entry->value))
            applied = entry->value; /* it has run, and gone */
        if (applied && template_of(applied)) {
            matter |= kinds_that_matter(setting->cluster, applied);
            doubt_scheduler(setting, applied, ruling);
            doubt_extended_resources(release, setting->cluster, applied, ruling);
            if (meta_of(applied)->kind != KIND_POD)
                note_held_rollout(applied, ruling);
        }
    }
    doubt_cluster(setting, matter, ruling);
    MAP_EACH (entry, release->unjudged.map)
        doubt(ruling, fault_object(entry->first, entry->second), entry->value);
    MAP_EACH (entry, release->cron_jobs.map)
        ruling_note(ruling, atom_format("CronJob/%s starts no pod now, and its later ones are not judged.",
                                        (atom)entry->first));
    if (release->skipped_count > 0)
        doubt(ruling, ATOM("Release"),
              atom_format("%zu document%s in %s could not be taken for an object, so it may be incomplete. "
                          "The warnings say where.",
                          release->skipped_count, plural(release->skipped_count), release->source));
}

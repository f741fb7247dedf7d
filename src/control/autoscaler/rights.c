#include "control/autoscaler/rights.h"

#include "base/log.h"
#include "control/evacuation/evacuation.h"
#include "engine/owners.h"

void scaling_clearance_free(struct scaling_clearance *clearance)
{
    clearance_free(&clearance->cluster);
    clearance_free(&clearance->machines);
}

static const struct right *right_to_patch(const struct machine_meta *meta, const char *subresource)
{
    const struct machine_resource *resource = machine_resources;

    while (strcmp(resource->api_group, meta->api_group) != 0 || strcmp(resource->kind, meta->kind_name) != 0)
        resource++;
    return right_to("patch", (struct api_resource){.group = resource->api_group, .plural = resource->plural},
                    subresource, meta->namespace, meta->name);
}

static void start(struct scaling_clearance *clearance, const struct scaling *scaling,
                  struct pointers *in_cluster, struct pointers *at_machines)
{
    struct runtime *runtime = scaling->runtime;

    clearance_start(&clearance->cluster, runtime, runtime->client, pointers_to_list(in_cluster));
    clearance_start(&clearance->machines, runtime, scaling->management, pointers_to_list(at_machines));
}

static void add_rights_to_move(struct pointers *rights, const struct scaling *scaling, const struct pod *pod)
{
    const struct workload *workload = workload_of(scaling->runtime->cluster, pod);

    pointers_add(rights, right_to_evict(pod));
    if (scaling->options->scale.surge && workload_may_surge(workload))
        evacuation_add_surge_rights(rights, workload);
}

enum progress clear_removal(struct scaling_clearance *clearance, const struct scaling *scaling,
                            const struct node_group *group, struct member member, struct error *err)
{
    if (!clearance_has_started(&clearance->cluster)) {
        const struct host *host = cluster_host(scaling->runtime->cluster, member.node->meta->name);
        struct pointers in_cluster = {0}, at_machines = {0};

        pointers_add(&in_cluster, right_to_mark(member.node->meta->name));
        VEC_EACH (pod, host->pods) {
            if (scale_must_move(&scaling->options->scale, *pod))
                add_rights_to_move(&in_cluster, scaling, *pod);
        }
        pointers_add(&at_machines, right_to_patch(member.machine->meta, NULL));
        pointers_add(&at_machines, right_to_patch(group->source->meta, "scale"));
        start(clearance, scaling, &in_cluster, &at_machines);
    }

    enum progress progress = clearance_step(&clearance->cluster, err);
    return progress == PROGRESS_DONE ? clearance_step(&clearance->machines, err) : progress;
}

static void start_survey(struct scaling_clearance *clearance, const struct scaling *scaling)
{
    AUTO(node_groups) groups = scaling_find_groups(scaling);
    struct pointers in_cluster = {0}, at_machines = {0};

    VEC_EACH (group, groups)
        pointers_add(&at_machines, right_to_patch(group->source->meta, "scale"));
    if (scaling->options->scale.scale_down) {
        pointers_add(&in_cluster, right_to_mark(NULL));
        pointers_add(&in_cluster, right_to("create", api_resource_of(KIND_POD), "eviction", NULL, NULL));
    }
    if (scaling->options->scale.scale_down && scaling->options->scale.surge) {
        pointers_add(&in_cluster, right_to("patch", api_resource_of(KIND_DEPLOYMENT), NULL, NULL, NULL));
        pointers_add(&in_cluster, right_to("list", api_resource_of(KIND_POD_AUTOSCALER), NULL, NULL, NULL));
        pointers_add(&in_cluster, right_to("patch", api_resource_of(KIND_POD_AUTOSCALER), NULL, NULL, NULL));
    }
    start(clearance, scaling, &in_cluster, &at_machines);
}

bool survey_rights(struct scaling_clearance *clearance, const struct scaling *scaling)
{
    struct error of_cluster, of_machines;

    if (!clearance_has_started(&clearance->cluster))
        start_survey(clearance, scaling);

    enum progress cluster = clearance_step(&clearance->cluster, &of_cluster);
    enum progress machines = clearance_step(&clearance->machines, &of_machines);
    if (cluster == PROGRESS_WAITING || machines == PROGRESS_WAITING)
        return false;
    if (cluster == PROGRESS_FAILED)
        log_warning("Nodes are removed only where narrower rights allow it", "err", of_cluster.text);
    if (machines == PROGRESS_FAILED)
        log_warning("Some groups cannot be resized", "err", of_machines.text);
    return true;
}

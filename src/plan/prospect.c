#include "plan/prospect.h"

#include "engine/gang/gang.h"
#include "plan/workloads/workloads.h"

struct prospect prospect_of(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                            struct random random)
{
    struct prospect prospect = {0};

    if (gang_is_forming(cluster, pod)) {
        AUTO(whatif) whatif = whatif_begin(cluster);
        cluster_put(cluster, pod);

        AUTO(gang_plan) plan =
            gang_decide(cluster, profile, pod, (struct decision_options){0}, false, &random);
        prospect.fits = plan.result == GANG_FITS;
        VEC_EACH (placement, plan.placements)
            prospect.host = placement->pod->meta == pod->meta ? placement->host : prospect.host;
        if (!gang_plan_goes_alone(&plan))
            return prospect;
    }
    prospect.host = cluster_decide(cluster, profile, pod, (struct decision_options){0}, &random).host;
    prospect.fits = prospect.host != NULL;
    return prospect;
}

void add_nodes_like(struct setting *setting, const struct node *model, size_t count)
{
    struct cluster *cluster = setting->cluster;
    struct random random = setting->random;

    for (size_t serial = 1; count > 0; serial++) {
        atom name = atom_format("%s-new-%05zu", model->meta->name, serial);
        AUTO(pointers) daemons = {0};
        if (nodes_find(&cluster->nodes, name))
            continue;
        expand_daemons(cluster, expand_node_like(cluster, model, name), &daemons, &setting->warnings);
        VEC_EACH (daemon, daemons)
            cluster_schedule(cluster, setting_profile(setting, *daemon), *daemon,
                             (struct decision_options){0}, &random);
        count--;
    }
}

static bool fits_with(struct setting *setting, const struct node *model, const struct pod *pod, size_t count)
{
    AUTO(whatif) whatif = whatif_begin(setting->cluster);

    add_nodes_like(setting, model, count);
    return prospect_of(setting->cluster, setting_profile(setting, pod), pod, setting->random).fits;
}

size_t count_nodes_needed(struct setting *setting, const struct node *model, const struct pod *pod,
                          size_t most)
{
    struct gang gang = gang_of(setting->cluster, pod);
    size_t pods = gang.key ? (size_t)MAX(gang_lacking(setting->cluster, &gang), 1) : 1;
    size_t too_few = 0, enough = MIN(most, pods);

    if (enough == 0 || !fits_with(setting, model, pod, enough))
        return 0;
    while (too_few + 1 < enough) {
        size_t middle = too_few + (enough - too_few) / 2;
        *(fits_with(setting, model, pod, middle) ? &enough : &too_few) = middle;
    }
    return enough;
}

void warn_of_idle_fields(struct setting *setting, const struct gang *gang)
{
    AUTO(buffer) names = {0};

    EACH (name, gang->group ? gang->group->idle_fields : NULL) {
        buffer_separate(&names, ", ");
        buffer_add(&names, name);
    }
    if (names.data)
        warnings_add(&setting->warnings, "%s %s sets %s, which berth does not act on",
                     kind_title(gang->group->meta->kind), object_name(gang->group), names.data);
}

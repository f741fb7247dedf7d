#include "plan/scale/pricing.h"

#include "model/prices.h"
#include "plan/scale/devices.h"
#include "plan/workloads/workloads.h"

void scale_note_gpu_devices(struct node_groups *groups, const struct cluster *cluster)
{
    VEC_EACH (group, *groups) {
        group->gpu_devices = slices_count_gpus(group->described_slices);
        VEC_EACH (member, group->members) {
            int64_t count =
                member->node ? slices_count_gpus(slices_of_node(cluster, member->node->meta->name)) : 0;
            group->gpu_devices = MAX(group->gpu_devices, count);
        }
    }
}

static bool prices_matter(const struct scale_options *options, const struct scale_plan *plan)
{
    VEC_EACH (group, plan->groups) {
        if (labels_find(group->group->source->meta->annotations, ANNOTATION_PRICE))
            return true;
    }
    return plan->bill.known || prices_are_given(options->prices) || options->consolidate ||
           scale_uses_expander(options, EXPANDER_PRICE);
}

static atom warning_for(const struct prices *prices, const struct group_plan *plan)
{
    const struct node_group *group = plan->group;
    const struct node *first = NULL;
    size_t count = 0;

    VEC_EACH (member, group->members) {
        if (member->node && price_of(prices, group, member->node) == 0 && count++ == 0)
            first = member->node;
    }
    if (plan->price == 0 && plan->template)
        return atom_format("group %s has no price: %s", group->name,
                           price_why_missing(prices, group, first ? first : plan->template->node));
    if (!first)
        return NULL;
    return atom_format("group %s has %zu node%s without a price, such as %s: %s", group->name, count,
                       plural(count), first->meta->name, price_why_missing(prices, group, first));
}

void scale_warn_of_unpriced(const struct scale_options *options, struct scale_plan *plan)
{
    if (!prices_matter(options, plan))
        return;
    VEC_EACH (group, plan->groups) {
        atom warning = warning_for(options->prices, group);
        if (warning)
            pointers_add(&plan->warnings, warning);
    }
}

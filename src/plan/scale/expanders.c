#include "plan/scale/expanders.h"

#include "plan/scale/supply.h"
#include "plan/scale/survey.h"

/* The share of the resource that the nodes from `first` on leave unused by the pods that they are bought for.
 */
static double waste_of(const struct scale_planner *planner, size_t first, atom resource)
{
    double capacity = 0, used = 0;

    for (size_t i = first; i < planner->imagined.count; i++) {
        const struct imagined *node = &planner->imagined.items[i];
        capacity += (double)scale_capacity(node->host->node, resource);
        used += (double)(host_requested(node->host, resource) - host_allocatable(node->host, resource) +
                         resources_get(node->supply->room, resource));
    }
    return capacity > 0 ? 1 - used / capacity : 0;
}

double expanders_waste(const struct scale_planner *planner, size_t first)
{
    return waste_of(planner, first, RESOURCE_CPU) + waste_of(planner, first, RESOURCE_MEMORY);
}

int expanders_compare(const struct scale_options *options, const struct appraisal *a,
                      const struct appraisal *b)
{
    int order = COMPARE(a->last_resort, b->last_resort);

    for (size_t i = 0; i < options->expander_count && !order; i++) {
        switch (options->expanders[i]) {
        case EXPANDER_LEAST_WASTE:
            order = COMPARE(a->waste, b->waste);
            break;
        case EXPANDER_MOST_PODS:
            order = COMPARE(b->pods, a->pods);
            break;
        case EXPANDER_LEAST_NODES:
            order = COMPARE(a->nodes, b->nodes);
            break;
        case EXPANDER_PRIORITY:
            order = COMPARE(b->priority, a->priority);
            break;
        default:
            return 0;
        }
    }
    return order;
}

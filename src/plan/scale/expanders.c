#include "plan/scale/expanders.h"

#include "plan/scale/supply.h"
#include "plan/scale/survey.h"

#include <math.h>

/* By the pods that the node is bought for. */
static int64_t used_on(const struct imagined *node, atom resource)
{
    return host_requested(node->host, resource) - host_allocatable(node->host, resource) +
           resources_get(node->supply->room, resource);
}

static double waste_of(const struct scale_planner *planner, size_t first, atom resource)
{
    double capacity = 0, used = 0;

    for (size_t i = first; i < planner->imagined.count; i++) {
        const struct imagined *node = &planner->imagined.items[i];
        capacity += (double)scale_capacity(node->host->node, resource);
        used += (double)used_on(node, resource);
    }
    return capacity > 0 ? 1 - used / capacity : 0;
}

double expanders_waste(const struct scale_planner *planner, size_t first)
{
    return waste_of(planner, first, RESOURCE_CPU) + waste_of(planner, first, RESOURCE_MEMORY);
}

double expanders_price(const struct scale_planner *planner, size_t first)
{
    double price = 0, bulk = 0;

    for (size_t i = first; i < planner->imagined.count; i++) {
        const struct imagined *node = &planner->imagined.items[i];
        price += node->supply->plan->price > 0 ? node->supply->plan->price : INFINITY;
        bulk += scale_bulk(used_on(node, RESOURCE_CPU) + used_on(node, RESOURCE_PODS),
                           used_on(node, RESOURCE_MEMORY));
    }
    return bulk > 0 ? price / bulk : INFINITY;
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
        case EXPANDER_PRICE:
            order = COMPARE(a->price, b->price);
            break;
        default:
            return 0;
        }
    }
    return order;
}

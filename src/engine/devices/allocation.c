#include "engine/devices/allocation.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A UUID that differs for each share and each version of the claim, so that no randomness is needed. */
static atom share_id_of(const struct device_claim *claim, const struct device_result *result)
{
    atom text =
        atom_format("%s %s %s %s %s", object_name(claim), atom_text(claim->meta->uid),
                    atom_text(claim->resource_version), result->request, device_id_text(result->device));
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));

    return atom_format("%08x-%04x-4%03x-8%03x-%012llx", (unsigned)(hash.high64 >> 32),
                       (unsigned)(hash.high64 >> 16 & 0xffff), (unsigned)(hash.high64 & 0xfff),
                       (unsigned)(hash.low64 >> 52), (unsigned long long)(hash.low64 & 0xffffffffffff));
}

static const struct device_result *result_of(const struct problem *problem, const struct goal *goal,
                                             const struct unit *unit)
{
    const struct device_alternative *alternative = goal->chosen->alternative;
    const struct device *device = unit->offer->device;
    struct pointers consumed = {0};
    struct device_result result = {
        .request = alternative->name,
        .device = device->id,
        .tolerations = alternative->tolerations,
        .binding_conditions = device->binding_conditions,
        .binding_failure_conditions = device->binding_failure_conditions,
        .admin_access = alternative->admin_access,
    };

    if (!unit->shareable)
        return device_result_intern(&result);
    EACH (capacity, device->traits->capacities)
        pointers_add(&consumed, device_capacity_intern(&(struct device_capacity){
                                    .name = capacity->name, .amount = option_share(goal->chosen, capacity)}));
    result.consumed = pointers_to_list(&consumed);
    result.share_id = share_id_of(problem->claims[goal->claim], &result);
    return device_result_intern(&result);
}

/* Each class's, once, for the requests that used it. */
static void add_class_configs(const struct goal *first, const struct goal *end, struct pointers *configs)
{
    AUTO(pointers) classes = {0};

    for (const struct goal *goal = first; goal < end; goal++) {
        const struct device_class *class = goal->chosen->class;
        atom_list users = NULL;
        if (!class->configs || pointers_has(&classes, class))
            continue;
        pointers_add(&classes, class);
        for (const struct goal *user = goal; user < end; user++)
            users = user->chosen->class == class ? list_with(users, user->chosen->alternative->name) : users;
        EACH (config, class->configs) {
            struct device_config copy = *config;
            copy.requests = users;
            pointers_add(configs, device_config_intern(&copy));
        }
    }
}

static void add_claim_configs(const struct device_claim *claim, const struct goal *first,
                              const struct goal *end, struct pointers *configs)
{
    EACH (config, claim->spec->configs) {
        bool applies = !config->requests;
        for (const struct goal *goal = first; goal < end; goal++)
            applies |= device_requests_cover(config->requests, goal->request, goal->chosen->alternative);
        if (applies)
            pointers_add(configs, config);
    }
}

static LIST(requirement) united(LIST(requirement) known, LIST(requirement) more)
{
    EACH (requirement, more)
        known = list_has(known, requirement) ? known : list_with(known, requirement);
    return known;
}

static const struct node_selector *nodes_reaching(const struct pointers *devices, const struct host *host)
{
    struct node_term term = {0};

    VEC_EACH (item, *devices) {
        const struct device *device = *item;
        if (device->reach->node_name || device->binds_to_node) {
            term = (struct node_term){
                .names = list_with(NULL, requirement_of(ATOM("metadata.name"), MATCH_IN, host->name))};
            break;
        }
        EACH (its, device->reach->selector ? device->reach->selector->any_of : NULL) {
            term.labels = united(term.labels, its->labels);
            term.names = united(term.names, its->names);
        }
    }
    if (!term.labels && !term.names)
        return NULL;
    return node_selector_intern(&(struct node_selector){.any_of = list_with(NULL, node_term_intern(&term))});
}

const struct device_allocation *problem_allocation(const struct problem *problem, size_t claim,
                                                   const struct host *host)
{
    const struct goal *first = problem->goals, *last = problem->goals + problem->goal_count;
    struct pointers results = {0}, configs = {0};
    AUTO(pointers) devices = {0};

    while (first < last && first->claim < claim)
        first++;

    const struct goal *end = first + list_count(problem->claims[claim]->spec->requests);
    for (const struct goal *goal = first; goal < end; goal++) {
        for (int64_t i = 0; i < goal->chosen->needed; i++) {
            pointers_add(&results, result_of(problem, goal, goal->taken[i]->unit));
            pointers_add(&devices, goal->taken[i]->unit->offer->device);
        }
    }
    add_class_configs(first, end, &configs);
    add_claim_configs(problem->claims[claim], first, end, &configs);
    return device_allocation_intern(&(struct device_allocation){.results = pointers_to_list(&results),
                                                                .configs = pointers_to_list(&configs),
                                                                .nodes = nodes_reaching(&devices, host)});
}

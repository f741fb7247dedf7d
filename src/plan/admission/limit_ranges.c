#include "plan/admission/limit_ranges.h"

#include "model/policy.h"

static void list_rules(const struct cluster *cluster, atom namespace, enum limited limited,
                       struct pointers *rules)
{
    AUTO(pointers) ranges = {0};

    admission_index_policies(&cluster->admission, namespace, KIND_LIMIT_RANGE, &ranges);
    VEC_EACH (range, ranges) {
        EACH (rule, ((const struct limit_range *)*range)->rules) {
            if (rule->limited == limited)
                pointers_add(rules, rule);
        }
    }
}

void apply_limit_ranges(const struct cluster *cluster, struct draft *draft)
{
    AUTO(pointers) rules = {0};
    struct pointers containers = {0};

    list_rules(cluster, draft->meta->namespace, LIMITED_CONTAINER, &rules);
    if (rules.count == 0)
        return;
    EACH (container, draft->spec.containers) {
        struct container completed = *container;
        VEC_EACH (item, rules) {
            const struct limit_rule *rule = *item;
            completed.requests = resources_or(completed.requests, rule->default_requests);
            completed.limits = resources_or(completed.limits, rule->default_limits);
        }
        pointers_add(&containers, container_intern(&completed));
    }
    draft->spec.containers = pointers_to_list(&containers);
}

/* `bound` is "minimum" or "maximum", and `what` is "request" or "limit". `found` may be NULL. */
static atom out_of_bounds(const struct limit_rule *rule, const char *bound, const struct resource *enforced,
                          const char *what, const struct resource *found)
{
    atom opening =
        atom_format("%s %s usage per %s is %s", bound, atom_text(enforced->name),
                    limited_names[rule->limited], amount_text(enforced->name, enforced->amount).text);

    return found
               ? atom_format("%s, but %s is %s", opening, what, amount_text(found->name, found->amount).text)
               : atom_format("%s, but no %s is specified", opening, what);
}

static atom check_bounds(const struct limit_rule *rule, LIST(resource) requests, LIST(resource) limits)
{
    EACH (min, rule->min) {
        const struct resource *request = resources_find(requests, min->name),
                              *limit = resources_find(limits, min->name);
        if (!request || request->amount < min->amount)
            return out_of_bounds(rule, "minimum", min, "request", request);
        if (limit && limit->amount < min->amount)
            return out_of_bounds(rule, "minimum", min, "limit", limit);
    }
    EACH (max, rule->max) {
        const struct resource *request = resources_find(requests, max->name),
                              *limit = resources_find(limits, max->name);
        if (rule->limited != LIMITED_CLAIM && (!limit || limit->amount > max->amount))
            return out_of_bounds(rule, "maximum", max, "limit", limit);
        if (request && request->amount > max->amount)
            return out_of_bounds(rule, "maximum", max, "request", request);
    }
    return NULL;
}

static atom check_ratios(const struct limit_rule *rule, LIST(resource) requests, LIST(resource) limits)
{
    EACH (ratio, rule->max_ratios) {
        int64_t request = resources_get(requests, ratio->name), limit = resources_get(limits, ratio->name);
        if (request > 0 && limit > 0 && (nanos)limit * 1000 <= (nanos)request * ratio->amount)
            continue;
        return atom_format("%s max limit to request ratio per %s is %g, but %s", atom_text(ratio->name),
                           limited_names[rule->limited], (double)ratio->amount / 1000,
                           request > 0 && limit > 0
                               ? atom_format("provided ratio is %g", (double)limit / (double)request)
                               : atom_format("no %s is specified", request > 0 ? "limit" : "request"));
    }
    return NULL;
}

static atom check_all(const struct pointers *rules, LIST(resource) requests, LIST(resource) limits)
{
    atom why = NULL;

    VEC_EACH (item, *rules) {
        const struct limit_rule *rule = *item;
        why = why ? why : check_bounds(rule, requests, limits);
        if (!why && rule->limited != LIMITED_CLAIM)
            why = check_ratios(rule, requests, limits);
    }
    return why;
}

/* Overhead does not count, and what no container names is not specified. */
static atom check_whole_pod(const struct pointers *rules, struct pod_spec spec)
{
    LIST(resource) requests = resources_or(spec.requests, spec.limits);
    LIST(resource) limits = spec.limits;

    EACH (container, spec.containers) {
        requests = resources_or(requests, container->requests);
        limits = resources_or(limits, container->limits);
    }
    spec.overhead = NULL;
    EACH (total, pod_spec_total(&spec)) {
        if (resources_find(requests, total->resource))
            requests = resources_with(requests, total->resource, total->amount);
        if (resources_find(limits, total->resource))
            limits = resources_with(limits, total->resource, total->limit);
    }
    return check_all(rules, requests, limits);
}

atom limit_ranges_refuse(const struct cluster *cluster, const struct pod *pod)
{
    AUTO(pointers) for_containers = {0};
    AUTO(pointers) for_pods = {0};

    list_rules(cluster, pod->meta->namespace, LIMITED_CONTAINER, &for_containers);
    EACH (container, pod->shape->spec->containers) {
        atom why = check_all(&for_containers, container->requests, container->limits);
        if (why)
            return why;
    }
    list_rules(cluster, pod->meta->namespace, LIMITED_POD, &for_pods);
    return for_pods.count > 0 ? check_whole_pod(&for_pods, *pod->shape->spec) : NULL;
}

atom limit_ranges_refuse_claim(const struct cluster *cluster, const struct claim *claim)
{
    AUTO(pointers) rules = {0};

    list_rules(cluster, claim->meta->namespace, LIMITED_CLAIM, &rules);
    return check_all(&rules, resources_with(NULL, RESOURCE_STORAGE, claim->bytes), NULL);
}

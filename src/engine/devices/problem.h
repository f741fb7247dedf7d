/* problem.h: some claims and one node's devices, reduced to numbers for the search. It lives in an arena.
 *
 * Each request is a goal, and each of its alternatives an option, which needs some of its picks. Counters and
 * the capacities of shared devices are both meters. */
#pragma once
#include "engine/devices/catalog.h"

/* What keeps a device from an option, whatever else is chosen. */
enum bar {
    BAR_NONE,
    BAR_CLASS,
    BAR_SELECTOR,
    BAR_FAILED_SELECTOR,
    BAR_CAPACITY, /* it has too little, or allows no such share */
    BAR_IN_USE,
    BAR_SHARED_OUT,
    BAR_COUNTERS,
    BAR_TAINT,
    BAR_ATTRIBUTE, /* it lacks one that a constraint names */
};

struct device_meter {
    stored_nanos left;
    size_t kind; /* the same for meters of one name */
};

struct charge {
    struct device_meter *meter;
    stored_nanos amount;
};

struct charges {
    struct charge *items;
    size_t count;
};

/* An offer, and what has become of it. */
struct unit {
    const struct offer *offer;
    enum device_use use; /* by the cluster's claims */
    bool shareable;
    bool is_metered;                 /* `draws` and `capacities` are set */
    struct charges draws;            /* made by whoever takes it first */
    struct device_meter *capacities; /* of a shareable one, in its own order */
    struct unit *twin;               /* the nearest earlier one that can stand in for it; or NULL */

    /* The search's. */
    size_t takers;
    size_t last_claim; /* the position of the last to take it */
};

struct pick {
    struct unit *unit;
    enum bar bar; /* BAR_NONE, unless a selector failed or the option wants all devices */
    struct charges shares;
};

struct rule {
    const struct device_constraint *constraint;
    LIST(attribute_value) *values; /* by unit */

    /* The search's, for each device taken: its values if they must differ, else those common so far. */
    LIST(attribute_value) taken[CLAIM_DEVICE_LIMIT + 1];
    size_t taken_count;
};

struct option {
    const struct device_alternative *alternative;
    const struct device_class *class;
    struct pick *picks;
    size_t pick_count;
    int64_t needed;
    struct rule **rules;
    size_t rule_count;
};

struct goal {
    size_t claim; /* its position */
    const struct device_request *request;
    struct option *options;
    size_t option_count;

    /* The search's. */
    const struct option *chosen;
    const struct pick *taken[CLAIM_DEVICE_LIMIT];
};

struct problem {
    struct catalog *catalog;
    struct arena *arena;
    LIST(device_claim) claims;
    const struct device_inventory *inventory;
    int64_t work; /* that is left */

    struct unit *units;
    size_t unit_count;
    struct goal *goals;
    size_t goal_count;
    struct rule *rules;
    size_t rule_count;
    struct map meters; /* by pool_counter */
    struct map kinds;  /* by name: its number plus one */

    bool may_fail;  /* the search may meet an error, so it must not skip what kube-scheduler would try */
    bool is_wide;   /* a wide pool has a device that it might use */
    bool wants_all; /* in some option */
    atom error;
};

/* Sets `error` for what is wrong before any search, and stops early if `work` runs out. Each claim's classes
 * must exist. */
struct problem problem_of(struct catalog *catalog, struct arena *arena, LIST(device_claim) claims,
                          const struct host *host, int64_t work);
void problem_free(struct problem *problem);

enum bar problem_bar(struct problem *problem, const struct option *option, struct unit *unit);
void problem_fail_selector(struct problem *problem, const struct goal *goal, const struct option *option,
                           const struct unit *unit); /* sets `error` */

/* What a request takes of one capacity of a device that it is not barred from. */
const struct device_quantity *option_share(const struct option *option,
                                           const struct device_capacity *capacity);

static inline LIST(attribute_value) rule_values(const struct problem *problem, const struct rule *rule,
                                                const struct unit *unit)
{
    return rule->values[unit - problem->units];
}

static inline bool option_wants_all(const struct option *option)
{
    return option->alternative->count == 0;
}

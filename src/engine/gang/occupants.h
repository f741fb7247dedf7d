/* occupants.h: the pods that could make way for a gang, what each would cost, and an estimate, from requests
 * alone, of the cheapest to go in a domain. clearing.h verifies it. */
#pragma once
#include "engine/gang/domains.h"
#include "engine/gang/outlines.h"

enum purpose { TO_PREEMPT, TO_OUTWAIT };

/* The estimate adds costs up node by node, though gangs and budgets reach across nodes. So it is made in
 * several ways, and the results are compared by their true cost. */
enum pricing { PRICE_GANGS_WHOLE, PRICE_GANGS_SHARED, PRICE_BUDGETS_HIGH, PRICING_COUNT };

struct occupant {
    const struct pod *pod;
    double costs[PRICING_COUNT];
    double cost; /* by the pricing that it was last sorted by */
    bool is_leaving;
    bool is_gone; /* in a what-if */
    double size;  /* its largest share of its node */
};

struct node_occupants {
    uint64_t pods_changed; /* the host's, when `is_gone` was set */
    struct occupant *items;
    size_t count;
    bool is_known; /* a plain node's are found only once they matter */
};

struct occupants {
    struct fitting *fitting;
    enum purpose purpose;
    int64_t stuck_by_s; /* pods that are stuck by then stay; 0 if none do */

    struct map rivals;              /* by gang */
    struct outlines outlines;       /* only to preempt */
    struct node_occupants *by_slot; /* in the fitting's memory */
    bool pricings[PRICING_COUNT];   /* those that differ from the first, which is always used */
};

/* Set the first three fields. It also sets each class's `room` to what it would be without them all. */
void occupants_find(struct occupants *occupants);
void occupants_free(struct occupants *occupants);

/* Adds the victims, and sets each member's `wish`. False if requests alone rule the domain out. */
bool occupants_estimate(struct occupants *occupants, const struct gang_domain *domain, enum pricing pricing,
                        struct pointers *victims);

/* Adds the pods that must go with the victims, and returns the harm of all. INFINITY if it is forbidden. */
double occupants_harm(struct occupants *occupants, struct pointers *victims);

/* In the order in which to spare them. The first call for a node must see the cluster as occupants_find did.
 */
struct node_occupants occupants_on(struct occupants *occupants, size_t slot, enum pricing pricing);

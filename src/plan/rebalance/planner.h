/* planner.h: the books of a rebalance while it is planned. */
#pragma once
#include "plan/rebalance/plan.h"
#include "plan/setting.h"

struct rebalancing {
    struct setting *setting;
    struct cluster *cluster;
    const struct rebalance_options *options;
    struct rebalance plan;

    struct arena arena;
    struct bitset open;       /* the nodes that pods may leave and go to */
    struct map spent;         /* moves: by (node, NULL), by (NULL, namespace), and in all */
    struct map moved;         /* how often, by namespace and name */
    struct map newcomers;     /* likewise: pods that are on a node only in this plan */
    struct map pins, spare;   /* for pins.c */
    struct outline *outlines; /* for clear.c, by slot */
    struct map standards;     /* for budget_measure */
    struct map reported;      /* by (object, reason) */
    struct warnings guesses;  /* about replacements. They can be many, so they come last */
    int64_t work_left;
};

struct rebalancing rebalancing_begin(struct setting *setting, const struct rebalance_options *options);
void rebalancing_free(struct rebalancing *planner); /* but for its plan */

atom why_node_is_closed(const struct rebalancing *planner, const struct node *node); /* or NULL */
bool mandate_covers(const struct rebalancing *planner, const struct mandate *mandate, const struct pod *pod);
const struct mandate *rebalancing_mandate(const struct rebalancing *planner, enum rebalance_goal goal,
                                          const struct pod *pod); /* the first that covers it, or NULL */

/* Whether a hold would decide where this pod goes. */
bool rebalancing_steers(const struct rebalancing *planner, const struct pod *pod);

/* Counts work, and returns whether there was any left. */
bool rebalancing_works(struct rebalancing *planner, size_t amount);
bool rebalancing_has_enough(const struct rebalancing *planner);
#define SEARCH_STOPPED ATOM("the search stopped at its limit")

void rebalancing_record(struct rebalancing *planner, struct rebalance_move move);
void rebalancing_forget(struct rebalancing *planner, size_t kept); /* later moves, whose what-if is undone */
bool rebalancing_has_moved(const struct rebalancing *planner, const struct pod *pod);
bool rebalancing_is_at_limit(const struct rebalancing *planner); /* on moves in all */
atom rebalancing_limit_on(const struct rebalancing *planner,
                          const struct pod *pod); /* that it is at, or NULL */

/* Once for each workload and reason. */
void rebalancing_give_up(struct rebalancing *planner, const struct pod *pod, enum rebalance_goal goal,
                         atom detail);

bool terms_select(LIST(pod_term) terms, const struct pod *pod); /* any of them, by its labels alone */

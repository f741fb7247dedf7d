/* states.h: a cluster's nodes and pods as a page holds them: as they are, and what a plan makes different. */
#pragma once
#include "codec/format/format.h"
#include "engine/cluster.h"

/* Values that many nodes or pods share, each written once and then known by its position. */
struct dictionary {
    struct map numbers; /* from 1, by values that it retains */
    struct buffer entries;
};

struct state {
    struct buffer nodes;   /* of an outcome, only those that differ */
    struct buffer waiting; /* pods without a node */
};

/* A zeroed one is empty. */
struct states {
    struct state present, outcome;
    bool has_outcome;
    struct buffer gone; /* names of nodes */
    struct map
        present_nodes; /* where each starts in `present.nodes`, plus one, by its name, which is retained */
    struct dictionary labels, owners, requests;
};

void states_take_present(struct states *states, const struct cluster *cluster);
void states_take_outcome(struct states *states, const struct cluster *cluster);
void states_write(const struct states *states, struct json *json); /* as members */
void states_free(struct states *states);

/* cargo.h: the pods that a search by price is to find places for, and the places that it may choose from. */
#pragma once
#include "plan/packer/packer.h"
#include "plan/scale/supply.h"

/* A node, or a group's next nodes. */
struct place {
    enum tenure tenure;
    struct supply *supply;   /* NULL for a node whose group does not matter */
    const struct host *host; /* of one for sale: a sample, while the engine is being asked */
    double price;
};

struct cargo {
    const struct pod *pod; /* pending, or on its home */
    int32_t home;          /* a place, or PACK_NONE */
    void *tag;             /* the caller's */

    const struct pod *arrival; /* the pod that would be scheduled: itself, or its replacement */
    const void *kind;          /* a value that is the same for pods that can change places */
    struct bitset places;      /* that could take it */
    int32_t load;              /* where it is to go; PACK_NONE if it stays as it is */
};

struct places {
    struct place *items;
    size_t count, capacity;
};

struct cargoes {
    struct cargo *items;
    size_t count, capacity;
};

/* random_objects.h: random objects of every kind that the engine indexes. Names come from small sets, so that
 * objects replace, select and refer to one another, and often to one that is absent. */
#pragma once
#include "base/random.h"
#include "model/profile.h"

#define GENERATED_NOW_S 1700000000 /* some terminating pods are stuck by then, and some are not */

struct generator {
    struct random random;
    unsigned node_names, pod_names; /* how many there are to draw from */
    unsigned salt;                  /* goes into each name and label, and changes nothing else */
};

/* In a template, <a|b|c> is one of the choices, which nest; $ is the salt; and ^ is some node's name. */
const void *random_from_template(struct generator *generator, const char *template);

/* How many seeds a test tries. BERTH_TEST_SEEDS=500 searches for longer. */
unsigned seed_count(unsigned usual);

const void *random_object(struct generator *generator);
const void *random_node(struct generator *generator);

/* A pending pod, which has a name that no other random object has. */
const struct pod *random_incoming_pod(struct generator *generator);

/* The default profile or one with other strategies, hard default spreading and strict budgets. */
void random_profile(struct generator *generator, struct profile *profile);

/* node_tests.h: the tests of a node that plugins share. Those with an input find their nodes from the domains
 * of a label or the bearers of a taint, so a pod with rules of its own does not visit every node. */
#pragma once
#include "engine/node_views.h"

extern const struct node_test is_cordoned;      /* takes no input */
extern const struct node_test matches_selector; /* a node_selector */
extern const struct node_test matches_term;     /* a node_term */
extern const struct node_test matches_labels;   /* a selector */
extern const struct node_test is_tolerated_by;  /* a list of tolerations */

/* selectors.h: label and node selectors, which a scheduler configuration shares with objects. All take NULL.
 */
#pragma once
#include "codec/format/format.h"
#include "model/pod.h"

const struct selector *decode_selector(struct doc *selector);
const struct node_selector *decode_required_node_affinity(struct doc *node_affinity,
                                                          LIST(requirement) all_of);
LIST(node_term) decode_node_terms(struct doc *node_selector);
LIST(node_term) decode_node_preferences(struct doc *node_affinity);
LIST(spread) decode_spreads(struct doc *constraints);  /* a list from field_objects */
LIST(toleration) decode_tolerations(struct doc *list); /* likewise */

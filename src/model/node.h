/* node.h: nodes, their taints, and the rules by which pods choose among them. */
#pragma once
#include "model/hold.h"
#include "model/marks.h"
#include "model/object.h"
#include "model/quantity.h"

enum effect { EFFECT_ANY, EFFECT_NO_SCHEDULE, EFFECT_PREFER_NO_SCHEDULE, EFFECT_NO_EXECUTE };

/* The API's names for them, then NULL. */
extern const char *const effect_names[];

VALUES_BEGIN
struct taint {
    atom key, value;
    enum effect effect;
    char padding[4];
};

struct toleration {
    atom key, value;
    enum effect effect;
    bool any_value;
    bool has_time_limit; /* tolerationSeconds */
    int8_t order;        /* of a taint's value to this one, as numbers: 1 for Gt, -1 for Lt; or 0 */
    char padding[1];
};

/* A term without requirements matches no node. */
struct node_term {
    LIST(requirement) labels;
    LIST(requirement) names; /* matchFields on metadata.name */
    int64_t weight;          /* as a preference */
};

/* A pod's nodeSelector and required node affinity, or a volume's. NULL matches every node. */
struct node_selector {
    LIST(requirement) all_of;
    LIST(node_term) any_of; /* if there are any */
};

struct image {
    atom name;
    int64_t bytes;
};

struct node {
    const struct meta *meta;
    LIST(taint) taints;
    LIST(resource) allocatable;
    LIST(resource) capacity;
    LIST(image) images; /* one for each name */
    atom_list declared_features;
    struct marks marks;
    const struct hold_list *holds; /* for the pods that are to leave it; or NULL */
    atom unreadable;               /* why this is only a stand-in, which takes no pods; or NULL */
    atom provider_id, boot_id;
    int64_t ready_changed_s;
    bool cordoned;
    bool ready; /* a manifest without conditions is taken to be */
    bool disk_pressure, network_unavailable;
    char padding[4];
};
VALUES_END
VALUE_TYPE(taint, value);
VALUE_TYPE(toleration, value);
VALUE_TYPE(node_term, names);
VALUE_TYPE(node_selector, any_of);
VALUE_TYPE(image, name);
VALUE_TYPE(node, boot_id);

atom image_name(const char *reference); /* as nodes list it; takes NULL */

bool node_has_taint(const struct node *node, atom key);
bool tolerates(LIST(toleration) tolerations, const struct taint *taint);
bool tolerates_for_ever(LIST(toleration) tolerations,
                        const struct taint *taint); /* the first match decides */
bool tolerates_cordon(LIST(toleration) tolerations);

/* The first NoSchedule or NoExecute taint that is not tolerated, or NULL. */
const struct taint *untolerated_taint(LIST(toleration) tolerations, const struct node *node);
void taint_describe(const struct taint *taint, struct buffer *out); /* key=value:Effect */
bool taint_is_transient(const struct taint *taint); /* it tells of one node's state, not of its pool */

bool node_term_matches(const struct node_term *term, const struct node *node);
bool node_selector_matches(const struct node_selector *selector, const struct node *node);

/* Says what a node that does not match lacks: "needs pool=gpu, has pool=web". */
void node_selector_describe_miss(const struct node_selector *selector, const struct node *node,
                                 struct buffer *out);

LIST(hold) node_listed_holds(const struct node *node); /* takes NULL */
const struct node *node_with_holds(const struct node *node, const struct hold_list *holds);

atom node_zone(const struct node *node); /* or NULL */

/* policy.h: the objects by which the API server completes or refuses pods. */
#pragma once
#include "model/node.h"

enum limited { LIMITED_CONTAINER, LIMITED_POD, LIMITED_CLAIM, LIMITED_OTHER };

extern const char *const limited_names[]; /* the API's names for them, then NULL */

VALUES_BEGIN
/* A Namespace. */
struct namespace_policy {
    const struct meta *meta;
    LIST(label) node_labels; /* that its pods must select */
    LIST(toleration) default_tolerations;
    LIST(toleration) allowed_tolerations; /* NULL allows any */
    atom malformed;                       /* one of the annotations that set these, if it cannot be read */
    bool absent;                          /* manifests name it, and the cluster is known to lack it */
    char padding[7];
};

struct limit_rule {
    LIST(resource) min;
    LIST(resource) max;
    LIST(resource) default_requests;
    LIST(resource) default_limits;
    LIST(resource) max_ratios; /* of limit to request, in thousandths */
    enum limited limited;
    char padding[4];
};

struct limit_range {
    const struct meta *meta;
    LIST(limit_rule) rules;
};

struct quota_limit {
    atom name; /* such as requests.cpu or count/jobs.batch */
    int64_t hard;
    int64_t used;   /* by its status, or 0 */
    int64_t unseen; /* how much of that is used by objects that were not read */
};

/* A ResourceQuota. */
struct quota {
    const struct meta *meta;
    LIST(quota_limit) limits; /* sorted by name */
    LIST(requirement) scopes; /* each key is the name of a scope, and all must match */
};

struct runtime_class {
    const struct meta *meta;
    atom handler;
    LIST(resource) overhead;
    LIST(label) node_labels;
    LIST(toleration) tolerations;
};
VALUES_END
VALUE_TYPE(namespace_policy, malformed);
VALUE_TYPE(limit_rule, max_ratios);
VALUE_TYPE(limit_range, rules);
VALUE_TYPE(quota_limit, name);
VALUE_TYPE(quota, scopes);
VALUE_TYPE(runtime_class, tolerations);

/* The resource in whose unit a quota's limit is kept: cpu for requests.cpu. */
atom quota_resource(atom limit_name);

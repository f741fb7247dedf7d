/* group_priorities.h: the priority expander's ranking of groups, by patterns on their names. */
#pragma once
#include "model/group.h"

#define PRIORITIES_CONFIG_MAP "cluster-autoscaler-priority-expander"
#define NO_PRIORITY INT64_MIN

VALUES_BEGIN
struct group_priority {
    atom pattern; /* well-formed, as pattern.h takes it */
    int64_t priority;
};
VALUES_END
VALUE_TYPE(group_priority, pattern);

/* From a pattern in Go's syntax. NULL if it is malformed. */
const struct group_priority *group_priority_of(const char *pattern, int64_t priority, struct error *err);

/* The highest whose pattern is found in the group's name or id, or NO_PRIORITY. */
int64_t group_priorities_rank(LIST(group_priority) priorities, const struct node_group *group);

/* group_annotations.h: what a group's annotations say, and which groups to look for. On failure, the error
 * names the annotation. */
#pragma once
#include "base/error.h"
#include "model/node_group.h"

bool group_has_bounds(const struct scalable *source);

/* `max_size` stays 0 for an object that is not to be scaled. */
bool group_read_bounds(struct node_group *group, struct error *err);

/* One that cannot be read keeps its value, and the others still apply. */
bool group_read_options(struct node_group *group, struct error *err);

/* Fails for a taint without an effect, which the description leaves out. */
bool group_check_taint_effects(const struct node_group *group, struct error *err);

/* Sets `described`, if cpu and memory are known, and `described_slices`. `template` may be NULL. */
bool group_read_description(struct node_group *group, const struct machine_template *template,
                            atom default_architecture, struct error *err);

/* One --node-group-auto-discovery. What is NULL matches anything. */
struct group_filter {
    atom api_group, namespace, cluster_name;
    LIST(label) labels;
};
VALUE_TYPE(group_filter, labels);

const struct group_filter *group_filter_parse(const char *text, struct error *err); /* NULL on failure */

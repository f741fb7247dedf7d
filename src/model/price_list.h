/* price_list.h: prices by a node's name, provider ID, label or instance type, as an OpenCost CSV file has
 * them. Values and regions match in any case. A zeroed list is empty. */
#pragma once
#include "base/kept_map.h"
#include "model/node.h"

#define PRICE_LIMIT 1e12 /* for an hour, in any currency; sums of such stay finite */

#define PRICE_BY_NAME ATOM("metadata.name")
#define PRICE_BY_PROVIDER_ID ATOM("spec.providerID")

struct price_row {
    bool is_gpu;  /* the price of each GPU, on top of its node's */
    atom key, id; /* a label and its value, or one of the two above and the node's; `id` may be NULL */
    atom region, instance_type; /* or NULL */
    double hourly;
};

struct price_list {
    struct kept_map nodes, gpus;         /* prices, by the row's key and ID, and its region */
    struct kept_map types;               /* sums of prices, by instance type and region */
    struct kept_map node_keys, gpu_keys; /* sets, in the order of the rows */
};

void price_list_add(struct price_list *list,
                    const struct price_row *row);        /* of two for one ID, the last counts */
bool price_list_is_empty(const struct price_list *list); /* of nodes' prices */
void price_list_free(struct price_list *list);

/* By its own row, or else the mean of those for its instance type. A row without a region is for any. */
bool price_list_find_node(const struct price_list *list, const struct node *node, double *hourly);

/* The label that says which GPUs the node has. NULL if no row goes by any of its labels, so that its own
 * price covers them. */
const struct label *price_list_gpu_label(const struct price_list *list, const struct node *node);
bool price_list_find_gpu(const struct price_list *list, const struct node *node, const struct label *model,
                         double *hourly);

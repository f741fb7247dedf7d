/* node_choice.h: the nodes that a command's operands or its --selector name. */
#pragma once
#include "cli/flags.h"
#include "engine/cluster.h"

/* Nodes are given by name, or else by a selector. */
bool check_node_choice(const struct arguments *arguments, const char *selector, struct error *err);

/* `names` holds the sorted list. It is an error if a name is unknown, or the selector matches nothing. */
bool choose_nodes(const struct cluster *cluster, const struct arguments *arguments, const char *selector,
                  struct retained *names, struct error *err);

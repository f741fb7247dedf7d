/* wide_rules.h: a pod's hard rules about other pods, by how far they reach. */
#pragma once
#include "plan/scale/options.h"

/* The topology keys of those that look beyond one node, as a spread over zones does. */
atom_list wide_keys_of(const struct scale_options *options, const struct pod *pod);

bool share_domain(atom_list keys, const struct node *a, const struct node *b);

LIST(spread) spreads_of(const struct scale_options *options, const struct pod *pod); /* or its profile's */

/* Adds to `keys` those by which placed pods must be near this one. */
atom_list wide_keys_with_followers(const struct cluster *cluster, const struct pod *pod, atom_list keys);

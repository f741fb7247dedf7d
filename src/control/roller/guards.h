/* guards.h: the guard pods (model/pod.h) of a wave. A node is not whole again until its guards are Ready. */
#pragma once
#include "control/progress.h"
#include "engine/cluster.h"

LIST(pod) guards_ready_on(const struct cluster *cluster, atom_list nodes);

/* DONE once each has a Ready successor, or a node that is cordoned or gone and so gets none. */
enum progress guards_await(const struct cluster *cluster, LIST(pod) guards, struct error *err);

/* inquiry.h: tries one pod on every node, and groups the nodes by how they fail. The cluster is left as it
 * was. */
#pragma once
#include "plan/explain/explanation.h"
#include "plan/setting.h"

/* A brief one has no verdicts, and takes little longer than placing the pod. */
enum depth { DEPTH_BRIEF, DEPTH_FULL };

struct explanation explain_pod(struct setting *setting, const struct pod *pod, enum depth depth);

/* Removes a bound pod, and returns it as it would wait, with claims that it could be given devices for. */
const struct pod *take_off_node(struct cluster *cluster, const struct pod *pod);

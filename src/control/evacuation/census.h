/* census.h: the pods of some workloads, counted. Nothing ties a new pod to the one that it replaces, so a
 * workload is whole again when it has as many placed and Ready pods as before. Nothing here is retained. */
#pragma once
#include "base/kept_map.h"
#include "engine/cluster.h"

/* A workload's name, which is the same in every process: an awaited without counts. */
const struct awaited *workload_key(const struct cluster *cluster, const struct pod *pod); /* or NULL */
const struct awaited *awaited_key(const struct awaited *awaited);
const struct workload *awaited_workload(const struct cluster *cluster,
                                        const struct awaited *awaited); /* or NULL */
enum kind awaited_kind(const struct awaited *awaited); /* KIND_COUNT for a custom controller */
atom awaited_title(const struct awaited *awaited);     /* "Deployment shop/web" */

/* A zeroed one wants nothing. */
struct census {
    struct map wanted, namespaces;
    struct multimap pods;
};

void census_want(struct census *census, const struct awaited *awaited);
void census_take(struct census *census, const struct cluster *cluster); /* from all of its pods */
void census_offer(struct census *census, const struct cluster *cluster, const struct pod *pod);
const struct map *census_pods(const struct census *census, const struct awaited *awaited); /* as values */
/* Whether any of the workload's pods with these UIDs has yet to begin leaving. */
bool census_still_has(const struct census *census, const struct awaited *awaited, atom_list uids);
void census_free(struct census *census);

struct head_count {
    int32_t placed, ready, pending, leaving;
    const struct pod *newest_pending, *newest_unready, *newest_leaving;
};

/* Victims of preemption and the pods in `departing`, by UID, count as leaving although they may not show it
 * yet. */
struct head_count census_count(const struct census *census, const struct awaited *awaited,
                               const struct kept_map *departing);

/* The most pods that a workload, which may be NULL, will make. */
int32_t workload_scale(const struct workload *workload);
/* Whether the counts are back, as far as a workload that has been scaled down can have them. */
bool head_count_regains(const struct head_count *heads, const struct awaited *awaited,
                        const struct workload *workload);

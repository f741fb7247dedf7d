/* awaited_replacements.h: the workloads that an evacuation has taken pods from, until they are whole again.
 */
#pragma once
#include "control/evacuation/census.h"
#include "control/evacuation/scope.h"

/* Its values are retained. */
struct shortfall {
    const struct awaited *awaited;
    const struct awaited *earlier; /* before the wave under way raised it; NULL if that began it */
    atom node;                     /* whose pods it comes from */
    atom_list pods;                /* the UIDs of those in the last wave */
    atom preempted_on;             /* a victim's node, until it is clear that a replacement took its place */
    bool surged;                   /* it lasts until the extra replica has gone again */
    bool waived;                   /* its replacements may stay pending */
    int64_t doubt_until_ms;        /* an eviction without an answer may take effect until then */
    int64_t hopeless_ms;           /* since when nothing has seemed to be coming; 0 if something is */
    int64_t scaled_back_ms;        /* when its surge was first seen to be undone; or 0 */
};

/* A zeroed one is empty. */
struct shortfalls {
    VEC(struct shortfall) list;

    /* By the last review. */
    bool all_placed;      /* every replacement that is waited for has its node */
    bool keeps_a_pod_out; /* the scheduler has turned one away */
};

void shortfalls_free(struct shortfalls *shortfalls);
struct shortfall *shortfalls_find(const struct shortfalls *shortfalls, const struct cluster *cluster,
                                  const struct pod *pod); /* that of its workload, or NULL */

/* From the record of an earlier run. */
void shortfalls_restore(struct shortfalls *shortfalls, const struct awaited *awaited, atom node);
/* Before a wave: each pod's workload must get back to what it has now, and `extra` more, but for the
 * `forfeited`. */
void shortfalls_expect(struct shortfalls *shortfalls, const struct scope *scope, LIST(pod) pods,
                       int32_t extra, const struct pointers *forfeited);
void shortfalls_spare(struct shortfalls *shortfalls, const struct scope *scope,
                      const struct pod *pod); /* it stays after all */
void shortfalls_note_victim(struct shortfalls *shortfalls, const struct scope *scope,
                            const struct pod *victim);
void shortfalls_insist(struct shortfalls *shortfalls); /* waives none any longer */

/* Drops those that are over. DONE if none of the rest holds the evacuation up. */
enum progress shortfalls_review(struct shortfalls *shortfalls, struct scope *scope, struct error *err);

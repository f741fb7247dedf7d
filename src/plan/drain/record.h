/* record.h: writes a drain's moves, warnings and unknowns, and takes them back. */
#pragma once
#include "plan/drain/plan.h"

/* Adds a move, or redirects the one that brought its pod. */
void drain_record(struct drain *drain, struct move move);

/* If the pod, which has a node, is a replacement that was left pending, redirects its move. */
void drain_note_placed(struct drain *drain, const struct pod *pod);

/* The pod that this one replaces, if the drain made it; or else itself. */
const struct pod *drain_original(const struct drain *drain, const struct pod *pod);

PRINTF(2) void drain_warn(struct drain *drain, const char *format, ...);

void drain_rests_on(struct drain *drain, enum kind kind); /* notes it, if it is unknown */

void drain_lacks(struct drain *drain, atom name, atom phrase); /* something else that is not known */

void drain_lacks_search(struct drain *drain); /* one stopped at its limit */
void drain_lacks_disk_rule(struct drain *drain);
void drain_doubt_exempt_disks(struct drain *drain, const struct pod *pod,
                              LIST(mount) exempt); /* see disks.h */
void drain_doubt_gang_disk(struct drain *drain, const struct pod *pod);

uint64_t drain_unknown_kinds(const struct drain *drain);

/* Notes the unknown kinds that moving this pod rests on. */
void drain_note_unknown(struct drain *drain, const struct pod *pod);

/* Forgets all but the blockers since `before` was copied. Only its counts are read. */
void drain_roll_back(struct drain *drain, const struct drain *before);

/* roller.h: carries a roll out, a wave at a time: drain, run the command, wait for the node, uncordon.
 *
 * Each step is on the node's record before it is taken, so running the roll again carries on from there. The
 * records keep rolls of different revisions apart, and a Lease keeps two runs of one revision apart. */
#pragma once
#include "control/drainer.h"
#include "plan/roll/roll.h"

struct roller_options {
    struct drainer_options drain;
    struct portion max_unavailable;
    const char *command; /* for /bin/sh */
    bool reboot;
    int64_t update_timeout_ms; /* for the command and the node's return together; 0 for none */
    const char *lease_namespace;
};

/* Where a pool stands with respect to one revision. Nothing is retained. */
struct roll_survey {
    atom revision;
    atom_list outdated, begun; /* as in roll_options */
    bool resumes;
};

/* Without `revision`, it takes that of an unfinished roll of the same command, or else makes one up. With no
 * command either, any unfinished roll will do. Fails if another roll is under way on some node. */
bool roll_survey(const struct cluster *cluster, atom_list pool, const char *revision, const char *command,
                 struct roll_survey *survey, struct error *err);

/* `pool` and `revision` must be retained. */
bool roller_run(struct link *link, const struct roller_options *options, atom_list pool, atom revision,
                struct error *err);

/* Takes an unfinished roll's marks off the nodes. It lifts only the cordons that the roll set. */
bool roller_abandon(struct link *link, atom_list pool, struct error *err);

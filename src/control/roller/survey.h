/* survey.h: where a pool stands with respect to one revision. Nothing is retained. */
#pragma once
#include "control/roller/options.h"
#include "plan/roll/roll.h"

struct roll_survey {
    atom revision;
    atom_list present;         /* the nodes of the pool that exist */
    atom_list outdated, begun; /* as in roll_options */
    bool resumes;
};

/* Without a revision or a command, any unfinished roll will do. Fails if another roll is under way on some
 * node. */
bool roll_survey(const struct cluster *cluster, atom_list pool, const struct roller_options *options,
                 int64_t now_s, struct roll_survey *survey, struct error *err);

/* Whether an earlier run has seen to the node's command, so that only its return is left. */
bool roll_only_awaits_return(const struct node *node, const struct roller_options *options);

/* The `most` nodes that have finished the revision last, by name. */
atom_list roll_latest_updated(const struct cluster *cluster, const struct roll_survey *survey, size_t most);

/* With what a roll implies: daemons stay, and a pod without room waits for its node. */
struct evacuation_policy roll_policy(const struct roller_options *options);

/* For planning the rest of the roll. */
struct roll_options roll_survey_options(const struct roll_survey *survey,
                                        const struct roller_options *options, int64_t now_s);

bool roll_refuse_collision(atom node, const struct roll_record *record, struct error *err);
atom roll_digest(const char *text); /* eight hexadecimal digits */

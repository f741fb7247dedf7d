/* moves.h: taking one device for a goal, and giving it back. */
#pragma once
#include "engine/devices/problem.h"

/* Whether an earlier goal's choice leaves the device itself open to this one. */
bool unit_is_open(const struct unit *unit, const struct goal *goal, const struct option *option);
bool pick_fits_meters(const struct pick *pick);
bool pick_keeps_rules(const struct problem *problem, const struct option *option, const struct pick *pick);

/* All three, and that it is not barred. It counts as work. */
bool pick_is_viable(struct problem *problem, const struct goal *goal, const struct option *option,
                    const struct pick *pick);

/* Picks are given back in reverse order, each with what taking it returned. */
size_t pick_take(struct problem *problem, const struct goal *goal, const struct option *option,
                 const struct pick *pick);
void pick_give_back(const struct option *option, const struct pick *pick, size_t taken);

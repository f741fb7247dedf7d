/* rights.h: what the scheduler must be allowed, and a standing check that it could bind. */
#pragma once
#include "control/runtime.h"
#include "kube/rights.h"

/* Without those of either list it binds nothing. */
LIST(right) rights_to_bind(const struct config *config, uint64_t essential_kinds);
LIST(right) rights_to_lead(const struct election_config *election, bool lease_exists);

LIST(right) rights_to_follow(enum kind kind, const char *loss);
LIST(right) rights_to_serve_groups(enum kind kind);
LIST(right) rights_to_report_and_preempt(void);
LIST(right) rights_to_allocate(int release); /* none before devices were on by default */

struct bind_check;

/* The right to bind may be held in a single namespace. */
struct bind_check *bind_check_new(struct runtime *runtime, LIST(right) rights_to_bind);
void bind_check_free(struct bind_check *check);
struct fitness bind_check_fitness(const struct bind_check *check);

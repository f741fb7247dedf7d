/* scale_forecast.h: the autoscaler's one decision about a setting, with no history or timers, once its
 * workloads have all their pods. Those pods stay in the cluster. A forecast lasts until the next sweep. */
#pragma once
#include "plan/scale/scale.h"
#include "plan/setting.h"

struct scale_forecast_request {
    const struct inventory *inventory;
    const struct group_search *search;
    const struct scale_options *options; /* the setting's configuration is used in place of theirs */
    const struct provisioning *provisioning;
    LIST(group_priority) priorities;
    bool is_quiet;    /* the present is in quiet hours, which only a warning tells of */
    bool carries_out; /* the cluster is left as the plan would leave it */
};

/* A zeroed one is empty. */
struct scale_forecast {
    struct node_groups groups;
    struct scale_plan plan; /* its warnings have been added to the setting's */
};

/* Fails only past the limit on new pods. */
bool scale_forecast_make(struct setting *setting, const struct scale_forecast_request *request,
                         struct scale_forecast *forecast, struct error *err);
void scale_forecast_free(struct scale_forecast *forecast);

bool scale_plan_is_inferred(const struct scale_plan *plan); /* its groups are, from like nodes */
size_t scale_plan_unhelped(const struct scale_plan *plan);  /* how many pending pods no group can take */

/* Whether there is none, and no ProvisioningRequest or CapacityBuffer goes without room. */
bool scale_plan_helps_all(const struct scale_plan *plan);

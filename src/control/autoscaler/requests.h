/* requests.h: follows ProvisioningRequests and PodTemplates, and writes each verdict as conditions. The
 * conditions are all the state there is, so a new leader carries on from them. */
#pragma once
#include "control/autoscaler/scaling.h"

/* Zero it, and set `scaling`. Until it is started, the other functions do nothing. */
struct requests {
    struct scaling *scaling;
    struct provisioning known; /* with the conditions that are being written */
    struct informer *request_informer, *template_informer;
    VEC(struct answer_write *) writes;
};

extern const struct collection request_collection, template_collection;

void requests_start(struct requests *requests);
void requests_follow_templates(struct requests *requests); /* starts that part alone, unless it has been */
void requests_catch_up(struct requests *requests);
bool requests_are_known(const struct requests *requests);
void requests_answer(struct requests *requests, const struct scale_plan *plan);
void requests_free(struct requests *requests);

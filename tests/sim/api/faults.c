#include "api/faults.h"

/* No lease can fence off a write that lands later than its duration less its renew deadline. */
#define LATEST_REQUEST_MS (4 * SECOND_MS)
#define LATEST_REPLY_MS (40 * SECOND_MS)

const char *const fault_names[FAULT_COUNT] = {
    "none",     "no connection",         "lost request", "late request", "server error", "throttled",
    "conflict", "error after the write", "broken reply", "lost reply",   "late reply"};

static bool applies(const struct fault_rule *rule, const struct api_request *request)
{
    return rule->fault && (!rule->actor || strcmp(rule->actor, request->actor) == 0) &&
           (!rule->method || strcmp(rule->method, request->method) == 0) &&
           (!rule->path || strstr(request->path, rule->path));
}

struct fault_rule faults_choose(struct faults *faults, struct loop *loop, const struct api_request *request)
{
    struct fault_rule chosen = {0};

    if (faults->outage) {
        chosen.fault = FAULT_NO_CONNECTION;
    } else if (applies(&faults->rule, request)) {
        chosen = faults->rule;
        if (faults->rule.times > 0 && --faults->rule.times == 0)
            faults->rule.fault = FAULT_NONE;
    } else if (loop_jitter(loop, 0, 999) < faults->per_mille) {
        chosen.fault = (enum request_fault)loop_jitter(loop, FAULT_NONE + 1, FAULT_COUNT - 1);
    }
    if (chosen.fault && chosen.delay_ms == 0) { /* short delays are the likelier */
        int64_t most_ms = chosen.fault == FAULT_LATE_REQUEST ? LATEST_REQUEST_MS : LATEST_REPLY_MS;
        chosen.delay_ms = loop_jitter(loop, 1, loop_jitter(loop, 100, most_ms));
    }
    return chosen;
}

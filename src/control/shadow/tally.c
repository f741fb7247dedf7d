#include "control/shadow/tally.h"

#include "base/log.h"
#include "io/metrics.h"

static struct metric binds_total = {.name = "berth_shadow_binds_total",
                                    .help = "Binds by another scheduler, by whether berth agreed.",
                                    .type = METRIC_COUNTER,
                                    .labels = {"result"}};
static struct metric differences_total = {.name = "berth_shadow_differences_total",
                                          .help =
                                              "Decisions that berth would have made otherwise, by reason.",
                                          .type = METRIC_COUNTER,
                                          .labels = {"reason"}};

void shadow_tally_init(struct shadow_tally *tally)
{
    static const char *const results[] = {"agreed", "differed", "unjudged"};

    *tally = (struct shadow_tally){0};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        metric_series(&binds_total, LABELS(results[i]));
    for (enum difference_reason reason = 0; reason < DIFFERENCE_REASON_COUNT; reason++)
        metric_series(&differences_total, LABELS(difference_reason_name(reason)));
}

void shadow_tally_free(struct shadow_tally *tally)
{
    for (enum difference_reason reason = 0; reason < DIFFERENCE_REASON_COUNT; reason++) {
        VEC_EACH (sighting, tally->kept[reason])
            value_release(sighting->difference);
        VEC_FREE(tally->kept[reason]);
    }
    warnings_free(&tally->warnings);
}

static void count_bind(struct shadow_tally *tally, const char *result)
{
    tally->binds++;
    series_add(metric_series(&binds_total, LABELS(result)), 1);
}

void tally_agreed_bind(struct shadow_tally *tally)
{
    tally->agreed++;
    count_bind(tally, "agreed");
}

void tally_unjudged_bind(struct shadow_tally *tally)
{
    tally->unjudged++;
    count_bind(tally, "unjudged");
}

void tally_difference(struct shadow_tally *tally, struct sighting sighting)
{
    const struct difference *difference = sighting.difference;
    const char *reason = difference_reason_name(difference->reason);

    if (difference->reason != DIFFERENCE_WOULD_PLACE)
        count_bind(tally, "differed");
    series_add(metric_series(&differences_total, LABELS(reason)), 1);
    log_verbose(difference->reason == DIFFERENCE_OUTSCORED ? 2 : 0, "berth would differ", "reason", reason,
                "pod", difference->pod, "node", difference->node, "detail", difference->detail);
    if (tally->counts[difference->reason]++ < DIFFERENCES_KEPT) {
        value_retain(difference);
        VEC_PUSH(tally->kept[difference->reason], sighting);
    }
}

bool tally_has_real_differences(const struct shadow_tally *tally)
{
    return tally->counts[DIFFERENCE_WOULD_REFUSE] + tally->counts[DIFFERENCE_WOULD_PLACE] > 0;
}

bool tally_is_reassuring(const struct shadow_tally *tally)
{
    bool saw_nothing = tally->binds == tally->unjudged && (tally->was_blind || tally->unjudged > 0);

    return !tally_has_real_differences(tally) && !saw_nothing;
}

#include "control/clearance.h"

#include "base/log.h"

enum { RETRY_MS = 500, MOST_MISSING = 7 };

static void on_reviewed(void *context, const struct verdicts *verdicts)
{
    struct clearance *clearance = context;

    clearance->review = NULL;
    clearance->answered = verdicts->missing || !verdicts->passing;
    clearance->retry_ms = loop_now_ms(clearance->runtime->loop) + RETRY_MS;
    VALUE_ASSIGN(clearance->verdicts.missing, verdicts->missing);
    VALUE_ASSIGN(clearance->verdicts.doubt, verdicts->doubt);
    if (verdicts->doubt && !verdicts->passing)
        log_warning("Going on without a check of rights", "err", verdicts->doubt);
    runtime_wake(clearance->runtime);
}

void clearance_start(struct clearance *clearance, struct runtime *runtime, struct client *client,
                     LIST(right) rights)
{
    clearance_free(clearance);
    *clearance = (struct clearance){.runtime = runtime, .client = client, .rights = value_retain(rights)};
}

void clearance_free(struct clearance *clearance)
{
    review_cancel(clearance->review);
    value_release(clearance->rights);
    value_release(clearance->verdicts.missing);
    value_release(clearance->verdicts.doubt);
    *clearance = (struct clearance){0};
}

enum progress clearance_step(struct clearance *clearance, struct error *err)
{
    if (clearance->verdicts.missing)
        return progress_fail(err, "missing rights: %s", rights_describe(clearance->verdicts.missing));
    if (clearance->answered)
        return PROGRESS_DONE;
    if (!clearance->review && loop_now_ms(clearance->runtime->loop) >= clearance->retry_ms)
        clearance->review =
            review_start(clearance->client,
                         &(struct review_options){clearance->rights, MOST_MISSING, on_reviewed, clearance});
    return progress_wait(err, "the API server to confirm the rights%s%s",
                         clearance->verdicts.doubt ? ": " : "", atom_text(clearance->verdicts.doubt));
}

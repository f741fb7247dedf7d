/* Asks each interested extender in turn about one pod, over several turns of the loop. The decision is then
 * made afresh on the cluster as it has become, with their advice. */
#include "base/log.h"
#include "control/scheduler/advice.h"
#include "control/scheduler/state.h"

enum stage { FILTERING, PRIORITIZING, PREEMPTING };

struct consultation {
    struct cycle cycle;
    const struct pod *pod; /* retained, as are `candidates` and `message` */
    enum stage stage;
    size_t next; /* extender */
    struct extender_call *call;
    uint64_t changes_before;

    struct advice advice;
    LIST(candidate) candidates;
    atom message;
    unsigned rejectors;
};

static void consultation_free(struct consultation *consultation)
{
    extender_cancel(consultation->call);
    advice_free(&consultation->advice);
    value_release(consultation->pod);
    value_release(consultation->candidates);
    value_release(consultation->message);
    free(consultation);
}

void consultation_abandon(struct scheduler *scheduler)
{
    if (scheduler->consultation)
        consultation_free(scheduler->consultation);
    scheduler->consultation = NULL;
}

static atom verb_of(const struct extender *settings, enum stage stage)
{
    const atom verbs[] = {[FILTERING] = settings->filter_verb,
                          [PRIORITIZING] = settings->prioritize_verb,
                          [PREEMPTING] = settings->preempt_verb};

    return verbs[stage];
}

/* The position of the first extender from `from` on that has a say at this stage, or the number of them. */
static size_t find_extender(const struct scheduler *scheduler, const struct pod *pod, enum stage stage,
                            size_t from)
{
    for (; from < scheduler->extenders->links.count; from++) {
        const struct extender *settings = scheduler->extenders->links.items[from].settings;
        if (verb_of(settings, stage) && extender_manages(settings, pod))
            break;
    }
    return from;
}

static bool any_has_a_say(const struct scheduler *scheduler, const struct pod *pod, enum stage stage)
{
    return find_extender(scheduler, pod, stage, 0) < scheduler->extenders->links.count;
}

static void conclude_about_nodes(const struct consultation *consultation, struct queued *entry)
{
    const struct cycle *cycle = &consultation->cycle;
    AUTO(attempt) attempt = attempt_begin(cycle->scheduler->cluster, cycle->profile, entry->pod);

    attempt_filter(&attempt);
    if (advice_apply(&consultation->advice, &attempt))
        decide_on_node(cycle, entry, &attempt);
    else if (consultation->advice.approved > 0) /* the nodes that they approved have filled up meanwhile */
        queue_activate(&cycle->scheduler->queue, entry);
    else
        decide_without_node(cycle, entry, &attempt);
}

static void conclude(struct consultation *consultation, const char *failure)
{
    const struct cycle *cycle = &consultation->cycle;
    struct scheduler *scheduler = cycle->scheduler;
    struct queued *entry = queue_find(&scheduler->queue, consultation->pod);
    bool disturbed = scheduler->changes != consultation->changes_before;

    scheduler->consultation = NULL;
    if (!entry || entry->state != QUEUE_TAKEN)
        entry = NULL;
    else if (!leadership_may_act(scheduler->leadership))
        queue_activate(&scheduler->queue, entry);
    else if (failure)
        decide_error(cycle, entry, failure);
    else if (consultation->stage == PREEMPTING)
        decide_on_victims(cycle, entry, candidates_refresh(consultation->candidates, scheduler->cluster),
                          consultation->message, consultation->rejectors);
    else
        conclude_about_nodes(consultation, entry);
    if (entry && disturbed) /* it was not parked when the change that could help it came */
        queue_unpark(&scheduler->queue, entry, "ScheduleAttemptFailure");
    consultation_free(consultation);
}

static void ask_next(struct consultation *consultation);

static void on_answered(void *context, struct doc *answer, const char *failure)
{
    struct consultation *consultation = context;
    const struct cycle *cycle = &consultation->cycle;
    const struct extender *settings = cycle->scheduler->extenders->links.items[consultation->next++].settings;

    consultation->call = NULL;
    if (failure && !settings->ignorable && consultation->stage != PRIORITIZING) {
        conclude(consultation, failure);
        return;
    }
    if (failure)
        log_warning("Going on without an extender", "err", failure);
    else if (consultation->stage == FILTERING)
        advice_take_filter(&consultation->advice, settings, answer);
    else if (consultation->stage == PRIORITIZING)
        advice_take_priorities(&consultation->advice, settings, answer);
    else
        VALUE_ASSIGN(consultation->candidates,
                     advice_take_victims(consultation->candidates, cycle->scheduler->cluster, answer,
                                         cycle->profile->strict_budgets));
    ask_next(consultation);
}

static bool has_open_question(const struct consultation *consultation)
{
    if (!queue_find(&consultation->cycle.scheduler->queue, consultation->pod))
        return false;
    if (consultation->stage == PREEMPTING)
        return consultation->candidates != NULL;
    return consultation->advice.approved > (consultation->stage == PRIORITIZING ? 1 : 0);
}

static void ask_next(struct consultation *consultation)
{
    const struct scheduler *scheduler = consultation->cycle.scheduler;
    size_t count = scheduler->extenders->links.count;
    AUTO(buffer) body = {0};

    consultation->next = find_extender(scheduler, consultation->pod, consultation->stage, consultation->next);
    if (consultation->next == count && consultation->stage == FILTERING) {
        consultation->stage = PRIORITIZING;
        consultation->next = find_extender(scheduler, consultation->pod, PRIORITIZING, 0);
    }
    if (consultation->next == count || !has_open_question(consultation)) {
        conclude(consultation, NULL);
        return;
    }
    struct extender_link *link = &scheduler->extenders->links.items[consultation->next];
    if (consultation->stage == PREEMPTING)
        advice_ask_about_victims(consultation->candidates, scheduler->mirror, link->settings,
                                 consultation->pod, &body);
    else
        advice_ask_about_nodes(&consultation->advice, scheduler->mirror, link->settings, consultation->pod,
                               &body);
    consultation->call = extender_post(link, verb_of(link->settings, consultation->stage), &body,
                                       (struct extender_reply){.done = on_answered, .context = consultation});
}

static struct consultation *begin(const struct cycle *cycle, const struct pod *pod, enum stage stage)
{
    struct consultation *consultation = NEW(consultation);

    ASSERT(!cycle->scheduler->consultation);
    *consultation = (struct consultation){.cycle = *cycle,
                                          .pod = value_retain(pod),
                                          .stage = stage,
                                          .changes_before = cycle->scheduler->changes};
    return cycle->scheduler->consultation = consultation;
}

bool consult_about_nodes(const struct cycle *cycle, struct queued *entry, const struct attempt *attempt)
{
    if (!any_has_a_say(cycle->scheduler, entry->pod, FILTERING) &&
        !any_has_a_say(cycle->scheduler, entry->pod, PRIORITIZING))
        return false;
    struct consultation *consultation = begin(cycle, entry->pod, FILTERING);
    advice_init(&consultation->advice, attempt);
    ask_next(consultation);
    return true;
}

bool consult_about_victims(const struct cycle *cycle, struct queued *entry, LIST(candidate) candidates,
                           atom message, unsigned rejectors)
{
    if (!any_has_a_say(cycle->scheduler, entry->pod, PREEMPTING))
        return false;
    struct consultation *consultation = begin(cycle, entry->pod, PREEMPTING);
    consultation->candidates = value_retain(candidates);
    consultation->message = value_retain(message);
    consultation->rejectors = rejectors;
    ask_next(consultation);
    return true;
}

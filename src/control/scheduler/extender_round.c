#include "control/scheduler/extender_round.h"

#include "base/log.h"

enum stage { FILTERING, PRIORITIZING, PREEMPTING };

struct extender_round {
    struct extender_rounds *rounds;
    struct cycle cycle;
    const struct pod *pod; /* retained, as are `candidates` and `message` */
    enum stage stage;
    size_t next; /* extender */
    struct extender_call *call;

    struct advice advice;
    LIST(candidate) candidates;
    atom message;
    unsigned rejectors;
};

static void round_free(struct extender_round *round)
{
    extender_cancel(round->call);
    advice_free(&round->advice);
    value_release(round->pod);
    value_release(round->candidates);
    value_release(round->message);
    free(round);
}

void extender_round_abandon(struct extender_rounds *rounds)
{
    if (rounds->current)
        round_free(rounds->current);
    rounds->current = NULL;
}

static atom verb_of(const struct extender *settings, enum stage stage)
{
    const atom verbs[] = {[FILTERING] = settings->filter_verb,
                          [PRIORITIZING] = settings->prioritize_verb,
                          [PREEMPTING] = settings->preempt_verb};

    return verbs[stage];
}

/* The position of the first extender from `from` on that has a say at this stage, or the number of them. */
static size_t find_extender(const struct extenders *extenders, const struct pod *pod, enum stage stage,
                            size_t from)
{
    for (; from < extenders->links.count; from++) {
        const struct extender *settings = extenders->links.items[from].settings;
        if (verb_of(settings, stage) && extender_manages(settings, pod))
            break;
    }
    return from;
}

static bool any_has_a_say(const struct extenders *extenders, const struct pod *pod, enum stage stage)
{
    return find_extender(extenders, pod, stage, 0) < extenders->links.count;
}

static void conclude(struct extender_round *round, const char *failure)
{
    const struct cycle *cycle = &round->cycle;
    struct extender_rounds *rounds = round->rounds;
    struct pending *pending = cycle->pending;
    struct queued *entry = queue_find(&pending->queue, round->pod);
    bool disturbed = rounds->disturbed;

    rounds->current = NULL;
    if (!entry || entry->state != QUEUE_TAKEN)
        entry = NULL;
    else if (!runtime_may_act(pending->runtime))
        queue_activate(&pending->queue, entry);
    else if (failure)
        cycle_fail(cycle, entry, failure);
    else if (round->stage == PREEMPTING)
        rounds->advised_on_victims(
            rounds->context, cycle, entry, candidates_refresh(round->candidates, pending->runtime->cluster),
            (struct setback){.message = round->message, .rejectors = round->rejectors});
    else
        rounds->advised_on_nodes(rounds->context, cycle, entry, &round->advice);
    if (entry && disturbed) /* it was not parked when the change that could help it came */
        queue_unpark(&pending->queue, entry, "ScheduleAttemptFailure");
    round_free(round);
}

static void ask_next(struct extender_round *round);

static void on_answered(void *context, struct doc *answer, const char *failure)
{
    struct extender_round *round = context;
    const struct cycle *cycle = &round->cycle;
    const struct extender *settings = round->rounds->extenders->links.items[round->next++].settings;

    round->call = NULL;
    if (failure && !settings->ignorable && round->stage != PRIORITIZING) {
        conclude(round, failure);
        return;
    }
    if (failure)
        log_warning("Going on without an extender", "err", failure);
    else if (round->stage == FILTERING)
        advice_take_filter(&round->advice, settings, answer);
    else if (round->stage == PRIORITIZING)
        advice_take_priorities(&round->advice, settings, answer);
    else
        VALUE_ASSIGN(round->candidates,
                     advice_take_victims(round->candidates, cycle->pending->runtime->cluster, answer,
                                         cycle->profile->strict_budgets));
    ask_next(round);
}

static bool has_open_question(const struct extender_round *round)
{
    if (!queue_find(&round->cycle.pending->queue, round->pod))
        return false;
    if (round->stage == PREEMPTING)
        return round->candidates != NULL;
    return round->advice.approved > (round->stage == PRIORITIZING ? 1 : 0);
}

static void ask_next(struct extender_round *round)
{
    const struct extenders *extenders = round->rounds->extenders;
    const struct mirror *mirror = round->cycle.pending->runtime->mirror;
    size_t count = extenders->links.count;
    AUTO(buffer) body = {0};

    round->next = find_extender(extenders, round->pod, round->stage, round->next);
    if (round->next == count && round->stage == FILTERING) {
        round->stage = PRIORITIZING;
        round->next = find_extender(extenders, round->pod, PRIORITIZING, 0);
    }
    if (round->next == count || !has_open_question(round)) {
        conclude(round, NULL);
        return;
    }
    struct extender_link *link = &extenders->links.items[round->next];
    if (round->stage == PREEMPTING)
        advice_ask_about_victims(round->candidates, mirror, link->settings, round->pod, &body);
    else
        advice_ask_about_nodes(&round->advice, mirror, link->settings, round->pod, &body);
    round->call = extender_post(link, verb_of(link->settings, round->stage), &body,
                                (struct extender_reply){.done = on_answered, .context = round});
}

static struct extender_round *begin(struct extender_rounds *rounds, const struct cycle *cycle,
                                    const struct pod *pod, enum stage stage)
{
    struct extender_round *round = NEW(extender_round);

    ASSERT(!rounds->current);
    *round =
        (struct extender_round){.rounds = rounds, .cycle = *cycle, .pod = value_retain(pod), .stage = stage};
    rounds->disturbed = false;
    return rounds->current = round;
}

bool extender_round_on_nodes(struct extender_rounds *rounds, const struct cycle *cycle, struct queued *entry,
                             const struct attempt *attempt)
{
    if (!any_has_a_say(rounds->extenders, entry->pod, FILTERING) &&
        !any_has_a_say(rounds->extenders, entry->pod, PRIORITIZING))
        return false;
    struct extender_round *round = begin(rounds, cycle, entry->pod, FILTERING);
    advice_init(&round->advice, attempt);
    ask_next(round);
    return true;
}

bool extender_round_on_victims(struct extender_rounds *rounds, const struct cycle *cycle,
                               struct queued *entry, LIST(candidate) candidates, struct setback setback)
{
    if (!any_has_a_say(rounds->extenders, entry->pod, PREEMPTING))
        return false;
    struct extender_round *round = begin(rounds, cycle, entry->pod, PREEMPTING);
    round->candidates = value_retain(candidates);
    round->message = value_retain(setback.message);
    round->rejectors = setback.rejectors;
    ask_next(round);
    return true;
}

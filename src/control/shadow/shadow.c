#include "control/shadow/shadow.h"

#include "base/kept_map.h"
#include "base/log.h"
#include "base/work.h"
#include "control/scheduler/scheduler.h"

enum {
    PAUSE_MS = 250, /* each step rewinds the cluster, so decisions are judged in batches */
    BATCH_MS = 100,
    HISTORY_MS = 10 * 60 * 1000, /* as long as kube-scheduler lets a bind wait for volumes */
    TIMELINE_LIMIT = 100 * 1000,
    SURVEY_GAP_MS = 1000,
    SURVEY_REST = 10, /* times as long as the last survey took */
};

struct shadow {
    struct controller controller;
    struct runtime *runtime;
    struct shadow_options options;
    struct shadow_tally tally;

    struct timeline timeline;
    size_t judged; /* how many of its entries */
    int64_t began_ms, stopped_ms;
    int64_t blind_until_ms; /* what was seen before then may be late or out of order */

    /* Refused pods, by UID. */
    struct kept_map reported;
    struct map fitting_since_ms; /* it retains its keys */
    int64_t next_survey_ms;
};

static bool has_begun(struct shadow *shadow, int64_t now_ms)
{
    if (!shadow->began_ms && mirror_has_synced(shadow->runtime->mirror)) {
        shadow->began_ms = now_ms;
        shadow->next_survey_ms = now_ms + shadow->options.lag_ms;
        log_info("Shadowing", "nodes", number_text((int64_t)shadow->runtime->cluster->nodes.count).text);
    }
    return shadow->began_ms != 0;
}

static void note_blindness(struct shadow *shadow, int64_t now_ms)
{
    if (mirror_keeps_up(shadow->runtime->mirror))
        return;
    shadow->blind_until_ms = now_ms + shadow->options.lag_ms;
    shadow->tally.was_blind = true;
}

static void on_changed(void *context, const void *before, const void *after)
{
    struct shadow *shadow = context;
    int64_t now_ms = loop_now_ms(shadow->runtime->loop);

    if (!has_begun(shadow, now_ms))
        return;
    note_blindness(shadow, now_ms);
    timeline_add(&shadow->timeline, before, after, now_ms);
}

static bool is_watched(struct shadow *shadow, const struct pod *pod)
{
    atom name = pod->shape->scheduler_name;

    if (shadow->options.scheduler_names && !list_has(shadow->options.scheduler_names, name))
        return false;
    atom guess = config_profile_warning(shadow->options.config, name);
    if (guess)
        warnings_add(&shadow->tally.warnings, "%s", guess);
    return true;
}

/* Extenders are not asked, and may be the reason. */
static bool is_up_to_an_extender(const struct config *config, const struct pod *pod)
{
    VEC_EACH (extender, config->extenders) {
        if (extender->filter_verb && extender_manages(extender, pod))
            return true;
    }
    return false;
}

static bool knows_enough(struct shadow *shadow, const struct pod *pod)
{
    const struct profile *profile =
        config_profile_or_first(shadow->options.config, pod->shape->scheduler_name);
    enum kind lacking = blind_spot(shadow->runtime->cluster, profile, pod);

    if (lacking != KIND_COUNT)
        warnings_add(&shadow->tally.warnings,
                     "pods that depend on %s were not judged, since those cannot be listed",
                     kinds[lacking].plural);
    return lacking == KIND_COUNT;
}

static bool awaits_verdict(struct shadow *shadow, const struct pod *refused)
{
    return !kept_map_has(&shadow->reported, refused->meta->uid) && is_watched(shadow, refused) &&
           !is_up_to_an_extender(shadow->options.config, refused) && knows_enough(shadow, refused);
}

static void record(struct shadow *shadow, const struct moment *moment, const struct difference *difference)
{
    const struct loop *loop = shadow->runtime->loop;
    int64_t age_s = (loop_now_ms(loop) - moment->at_ms) / SECOND_MS;

    tally_difference(&shadow->tally, (struct sighting){difference, loop_unix_s(loop) - age_s});
}

static void record_refusal(struct shadow *shadow, const struct moment *moment, const struct pod *pod,
                           const struct difference *difference)
{
    if (difference && kept_map_add(&shadow->reported, pod->meta->uid))
        record(shadow, moment, difference);
}

static void judge(struct shadow *shadow, const struct moment *moment, bool blind)
{
    const struct timeline_entry *entry = &shadow->timeline.items[moment->position];
    const struct pod *pod = entry->after;

    if (!entry_is_of_pod(entry))
        return;
    if (!pod) {
        kept_map_put(&shadow->reported, meta_of(entry->before)->uid, NULL, NULL);
        return;
    }
    if (!blind && entry_is_refusal(entry) && awaits_verdict(shadow, pod))
        record_refusal(shadow, moment, pod, shadow_judge_refusal(moment));
    if (!entry_is_bind(entry) || !is_watched(shadow, pod))
        return;
    if (blind || !knows_enough(shadow, pod)) {
        tally_unjudged_bind(&shadow->tally);
        return;
    }

    const struct difference *difference = shadow_judge_bind(moment);
    if (difference)
        record(shadow, moment, difference);
    else
        tally_agreed_bind(&shadow->tally);
}

static void forget_fitting(struct shadow *shadow)
{
    MAP_EACH (entry, shadow->fitting_since_ms)
        value_release(entry->first);
    map_free(&shadow->fitting_since_ms);
}

/* A scheduler writes nothing when it refuses a pod again in the same words, and may have refused it before
 * the shadow began. Such a pod is reported once it has fitted for longer than any backoff. */
static void survey_waiting_pods(struct shadow *shadow, const struct moment *moment)
{
    int64_t patience_ms = shadow->options.config->max_backoff_ms + 2 * moment->lag_ms;
    AUTO(pointers) waiting = {0};
    struct map fitting = {0};

    MAP_EACH (entry, moment->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod_is_unschedulable(pod) && awaits_verdict(shadow, pod))
            pointers_add(&waiting, pod);
    }
    VEC_EACH (item, waiting) {
        const struct pod *pod = *item;
        const struct difference *difference = shadow_judge_waiting(moment, pod);
        int64_t since_ms = map_count_of(&shadow->fitting_since_ms, pod->meta->uid, NULL);

        if (difference && since_ms && moment->at_ms - since_ms >= patience_ms)
            record_refusal(shadow, moment, pod, difference);
        else if (difference)
            map_add(&fitting, value_retain(pod->meta->uid), NULL, since_ms ? since_ms : moment->at_ms);
    }
    forget_fitting(shadow);
    shadow->fitting_since_ms = fitting;
}

static void survey(struct shadow *shadow, const struct moment *moment)
{
    const struct loop *loop = shadow->runtime->loop;
    int64_t began_ms = loop_now_ms(loop);

    if (moment->at_ms <= shadow->blind_until_ms)
        forget_fitting(shadow);
    else
        survey_waiting_pods(shadow, moment);
    shadow->next_survey_ms = began_ms + MAX(SURVEY_GAP_MS, SURVEY_REST * (loop_now_ms(loop) - began_ms));
}

static bool has_entry_by(const struct shadow *shadow, int64_t until_ms)
{
    return shadow->judged < shadow->timeline.count &&
           shadow->timeline.items[shadow->judged].at_ms <= until_ms;
}

/* Rewinds the cluster to the first entry that awaits judgement, and plays it forward from there. */
static void judge_until(struct shadow *shadow, int64_t until_ms, bool surveys)
{
    const struct loop *loop = shadow->runtime->loop;
    const struct timeline *timeline = &shadow->timeline;
    struct moment moment = {shadow->runtime->cluster, shadow->options.config, timeline,
                            .lag_ms = shadow->options.lag_ms};
    AUTO(work) work = work_begin("judging decisions");
    AUTO(whatif) whatif = whatif_begin(moment.cluster);
    int64_t began_ms = loop_now_ms(loop);

    for (size_t i = timeline->count; i-- > shadow->judged;) {
        struct timeline_entry undone = entry_reversed(&timeline->items[i]);
        entry_apply(&undone, moment.cluster);
    }

    int64_t rewound_ms = loop_now_ms(loop), deadline_ms = rewound_ms + MAX(BATCH_MS, rewound_ms - began_ms);
    for (; has_entry_by(shadow, until_ms) && loop_now_ms(loop) < deadline_ms; shadow->judged++) {
        moment.position = shadow->judged;
        moment.at_ms = timeline->items[shadow->judged].at_ms;
        judge(shadow, &moment, moment.at_ms <= shadow->blind_until_ms);
        entry_apply(&timeline->items[shadow->judged], moment.cluster);
    }
    moment.position = shadow->judged;
    moment.at_ms = until_ms;
    if (surveys && !has_entry_by(shadow, until_ms))
        survey(shadow, &moment);
}

/* Half of the timeline is kept for history, so a shadow that falls further behind skips ahead. */
static void trim_timeline(struct shadow *shadow, int64_t now_ms)
{
    struct timeline *timeline = &shadow->timeline;
    size_t old = 0;

    for (; timeline->count - shadow->judged > TIMELINE_LIMIT / 2; shadow->judged++) {
        if (timeline->items[shadow->judged].at_ms <= shadow->stopped_ms)
            judge(shadow, &(struct moment){.position = shadow->judged}, true);
    }
    while (old < shadow->judged &&
           (timeline->count - old > TIMELINE_LIMIT || timeline->items[old].at_ms < now_ms - HISTORY_MS))
        old++;
    timeline_drop_oldest(timeline, old);
    shadow->judged -= old;
}

static void finish(struct shadow *shadow)
{
    struct shadow_tally *tally = &shadow->tally;

    MAP_EACH (entry, shadow->fitting_since_ms)
        tally->unsettled += !kept_map_has(&shadow->reported, entry->first);
    tally->finished = true;
}

/* It also runs while the mirror is stale, so that the timeline stays bounded and a stop is prompt. */
static int64_t step(void *context, int64_t now_ms)
{
    struct shadow *shadow = context;
    int64_t until_ms = MIN(now_ms - shadow->options.lag_ms, shadow->stopped_ms);

    if (has_begun(shadow, now_ms))
        note_blindness(shadow, now_ms);
    trim_timeline(shadow, now_ms);

    bool surveys = shadow->began_ms && !shadow->tally.finished && now_ms >= shadow->next_survey_ms;
    if (surveys || has_entry_by(shadow, until_ms))
        judge_until(shadow, until_ms, surveys);
    if (has_entry_by(shadow, until_ms))
        return now_ms;
    if (until_ms == shadow->stopped_ms && !shadow->tally.finished)
        finish(shadow);
    return now_ms + PAUSE_MS;
}

struct shadow *shadow_new(struct runtime *runtime, const struct shadow_options *options)
{
    struct shadow *shadow = NEW(shadow);

    *shadow = (struct shadow){.controller = {.needs = scheduler_placement_needs(),
                                             .pause_ms = PAUSE_MS,
                                             .step = step,
                                             .wait = step,
                                             .changed = on_changed,
                                             .context = shadow},
                              .runtime = runtime,
                              .options = *options,
                              .stopped_ms = INT64_MAX};
    shadow_tally_init(&shadow->tally);
    runtime_add(runtime, &shadow->controller);
    return shadow;
}

void shadow_free(struct shadow *shadow)
{
    if (!shadow)
        return;
    runtime_remove(shadow->runtime, &shadow->controller);
    forget_fitting(shadow);
    kept_map_free(&shadow->reported);
    timeline_free(&shadow->timeline);
    shadow_tally_free(&shadow->tally);
    free(shadow);
}

void shadow_stop(struct shadow *shadow)
{
    shadow->stopped_ms = MIN(shadow->stopped_ms, loop_now_ms(shadow->runtime->loop));
    shadow->tally.watched_ms = shadow->began_ms ? MAX(0, shadow->stopped_ms - shadow->began_ms) : 0;
}

const struct shadow_tally *shadow_tally(const struct shadow *shadow)
{
    return &shadow->tally;
}

size_t shadow_timeline_length(const struct shadow *shadow)
{
    return shadow->timeline.count;
}

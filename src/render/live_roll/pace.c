#include "render/live_roll/pace.h"

#include "base/clock.h"
#include "plan/roll/roll.h"

/* Waves are planned afresh, so the first plan is matched to what is left by its sizes alone, from its end. */
static size_t waves_for(const struct pace *pace, size_t nodes)
{
    size_t waves = 0;

    for (; nodes > 0 && waves < pace->planned.count; waves++)
        nodes -= MIN(nodes, pace->planned.items[pace->planned.count - 1 - waves]);
    return waves + nodes;
}

static void count_nodes(struct pace *pace, const struct news *news)
{
    pace->total = (size_t)news->total;
    pace->done = (size_t)(news->total - news->number);
}

void pace_hear(struct pace *pace, const struct news *news, int64_t now_ms)
{
    switch (news->kind) {
    case NEWS_ROLL_PLANNED:
        VEC_EACH (wave, ((const struct roll *)news->object)->waves)
            VEC_PUSH(pace->planned, list_count(wave->nodes));
        break;
    case NEWS_ROLL_STARTED:
    case NEWS_ROLL_RESUMED:
        count_nodes(pace, news);
        pace->waves = waves_for(pace, (size_t)news->number);
        break;
    case NEWS_WAVE_BEGUN:
        count_nodes(pace, news);
        pace->wave_ms = now_ms;
        if (++pace->wave == 1)
            pace->first_wave_ms = now_ms;
        pace->waves =
            pace->wave + waves_for(pace, (size_t)news->number - list_count((atom_list)news->object));
        break;
    case NEWS_UPDATED:
        pace->done++;
        break;
    case NEWS_ROLL_FINISHED:
        pace->finished = true;
        break;
    default:
        break;
    }
}

void pace_free(struct pace *pace)
{
    VEC_FREE(pace->planned);
}

/* Rounded up, to no more digits than an estimate deserves. */
static atom rough_duration(int64_t ms)
{
    long long seconds = (ms + SECOND_MS - 1) / SECOND_MS, minutes = (seconds + 59) / 60;

    if (seconds < 60)
        return atom_format("%llds", MAX(seconds, 1));
    return minutes < 60 ? atom_format("%lldm", minutes)
                        : atom_format("%lldh%02lldm", minutes / 60, minutes % 60);
}

/* Each wave is taken to last as long as the finished ones have on average. */
static atom estimate(const struct pace *pace, int64_t now_ms)
{
    if (pace->wave < 2 || pace->finished || pace->done == pace->total)
        return NULL;

    int64_t mean_ms = (pace->wave_ms - pace->first_wave_ms) / (int64_t)(pace->wave - 1);
    int64_t left_ms =
        mean_ms * (int64_t)(pace->waves - pace->wave) + MAX(mean_ms - (now_ms - pace->wave_ms), 0);
    return left_ms > 0 ? atom_format(", about %s left", rough_duration(left_ms))
                       : ATOM(", longer than expected");
}

atom pace_text(const struct pace *pace, int64_t now_ms)
{
    return atom_format("wave %zu/%zu, %zu/%zu nodes done%s", pace->wave, pace->waves, pace->done, pace->total,
                       atom_text(estimate(pace, now_ms)));
}

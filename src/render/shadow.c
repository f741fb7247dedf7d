#include "render/shadow.h"

#include "render/terminal.h"

#include <stdio.h>

static void gather_warnings(struct warnings *warnings, const struct shadow_tally *tally)
{
    if (tally->binds == 0)
        warnings_add(warnings, "no bind was seen, so this says nothing of where berth would place pods");
    if (tally->was_blind)
        warnings_add(warnings, "berth lost sight of the cluster for a time, and may have missed decisions");
    if (tally->unjudged > 0)
        warnings_add(warnings, "%zu bind%s could not be judged", tally->unjudged, plural(tally->unjudged));
    if (tally->unsettled > 0)
        warnings_add(warnings,
                     "%zu refused pod%s fitted at the end, but not for long enough to rule out a backoff",
                     tally->unsettled, plural(tally->unsettled));
    VEC_EACH (warning, tally->warnings.texts)
        warnings_add(warnings, "%s", (atom)*warning);
}

static void print_reason(const struct shadow_tally *tally, enum difference_reason reason)
{
    static const struct {
        const char *meaning;
        enum style style;
        size_t most_shown;
    } reasons[] = {
        [DIFFERENCE_WOULD_REFUSE] = {"bound where berth would not allow", STYLE_BAD, 50},
        [DIFFERENCE_WOULD_PLACE] = {"left pending, though berth has a node", STYLE_BAD, 50},
        [DIFFERENCE_OUTSCORED] = {"bound to another node than berth's best, as sampling and timing can cause",
                                  STYLE_STRONG, 5},
    };
    size_t count = tally->counts[reason], shown = MIN(tally->kept[reason].count, reasons[reason].most_shown);

    if (count == 0)
        return;
    print_line(reasons[reason].style, "%s: %zu %s", difference_reason_name(reason), count,
               reasons[reason].meaning);
    for (size_t i = 0; i < shown; i++) {
        const struct sighting *sighting = &tally->kept[reason].items[i];
        print_text(STYLE_PLAIN, "  %s on %s", sighting->difference->pod, sighting->difference->node);
        print_line(STYLE_FAINT, "  %s", time_text(sighting->at_s).text);
        print_line(STYLE_PLAIN, "    %s", sighting->difference->detail);
    }
    if (shown < count)
        print_line(STYLE_FAINT, "  and %zu more", count - shown);
    putchar('\n');
}

static const char *conclusion_of(const struct shadow_tally *tally)
{
    if (tally_has_real_differences(tally))
        return "berth would have decided otherwise.";
    if (tally->binds == tally->unjudged)
        return "No bind was judged.";
    return "No difference that sampling or timing cannot explain.";
}

static void print_report(const struct setting *setting, const struct shadow_tally *tally)
{
    print_warnings(setting);
    for (enum difference_reason reason = 0; reason < DIFFERENCE_REASON_COUNT; reason++)
        print_reason(tally, reason);
    print_line(STYLE_STRONG, "%zu of %zu bind%s in %s went to a top-scoring node. %s", tally->agreed,
               tally->binds, plural(tally->binds),
               duration_text(tally->watched_ms / SECOND_MS * SECOND_MS).text, conclusion_of(tally));
}

static void print_json(const struct setting *setting, const struct shadow_tally *tally)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_integer(&json, "binds", (int64_t)tally->binds);
    json_integer(&json, "agreed", (int64_t)tally->agreed);
    json_integer(&json, "unjudged", (int64_t)tally->unjudged);
    json_begin_object(&json, "counts");
    for (enum difference_reason reason = 0; reason < DIFFERENCE_REASON_COUNT; reason++)
        json_integer(&json, difference_reason_name(reason), (int64_t)tally->counts[reason]);
    json_end_object(&json);
    json_begin_array(&json, "differences");
    for (enum difference_reason reason = 0; reason < DIFFERENCE_REASON_COUNT; reason++) {
        VEC_EACH (sighting, tally->kept[reason]) {
            json_begin_object(&json, NULL);
            json_string(&json, "pod", sighting->difference->pod);
            json_string(&json, "node", sighting->difference->node);
            json_string(&json, "reason", difference_reason_name(reason));
            json_string(&json, "detail", sighting->difference->detail);
            json_string(&json, "time", time_text(sighting->at_s).text);
            json_end_object(&json);
        }
    }
    json_end_array(&json);
    end_result(&json, setting);
}

void output_shadow(struct setting *setting, enum output_format format, const struct shadow_tally *tally)
{
    gather_warnings(&setting->warnings, tally);
    for (enum difference_reason reason = 0; reason < DIFFERENCE_REASON_COUNT; reason++) {
        if (format == OUTPUT_JSON && tally->kept[reason].count < tally->counts[reason])
            warnings_add(&setting->warnings, "only the first %zu of %zu %s differences are listed",
                         tally->kept[reason].count, tally->counts[reason], difference_reason_name(reason));
    }
    if (format == OUTPUT_JSON)
        print_json(setting, tally);
    else
        print_report(setting, tally);
}

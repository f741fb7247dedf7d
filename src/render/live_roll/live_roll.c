#include "render/live_roll/live_roll.h"

#include "base/kept_map.h"
#include "render/live_roll/view.h"

enum { REDRAW_MS = 250 };

struct roll_reporter {
    struct progress_printer *printer;
    const struct runtime *runtime;
    struct pace pace;
    struct kept_map said;
    struct roll_view view;
    struct timer *redraw; /* NULL without a view */
};

static void redraw(void *context)
{
    struct roll_reporter *reporter = context;

    roll_view_draw(&reporter->view, &reporter->pace, reporter->runtime);
    timer_start(reporter->redraw, REDRAW_MS);
}

struct roll_reporter *roll_reporter_new(struct progress_printer *printer, const struct runtime *runtime,
                                        bool live_view)
{
    struct roll_reporter *reporter = NEW(roll_reporter);

    *reporter = (struct roll_reporter){.printer = printer, .runtime = runtime};
    if (live_view && footer_is_possible()) {
        reporter->redraw = timer_new(runtime->loop, redraw, reporter);
        timer_soon(reporter->redraw);
    }
    return reporter;
}

void roll_reporter_free(struct roll_reporter *reporter)
{
    timer_free(reporter->redraw);
    roll_view_free(&reporter->view);
    kept_map_free(&reporter->said);
    pace_free(&reporter->pace);
    free(reporter);
}

static bool is_repeated(struct roll_reporter *reporter, const struct news *news)
{
    if (news->kind == NEWS_EVICTION_REFUSED)
        return !kept_map_add(&reporter->said, atom_format("%s: %s", object_name(news->object), news->text));
    return news->kind == NEWS_WARNING && !kept_map_add(&reporter->said, atom_from(news->text));
}

static void hear(void *context, const struct news *news)
{
    struct roll_reporter *reporter = context;
    const struct loop *loop = reporter->runtime->loop;
    struct observer lines = progress_observer(reporter->printer);
    int64_t now_ms = loop_now_ms(loop);

    if (is_repeated(reporter, news))
        return;
    pace_hear(&reporter->pace, news, now_ms);
    roll_view_hear(&reporter->view, news, now_ms);

    struct short_text now = time_text(loop_unix_s(loop));
    bool says_pace = reporter->pace.wave > 0 && reporter->view.footer.height == 0;
    reporter->printer->stamp = says_pace
                                   ? atom_format("%s [%s] ", now.text, pace_text(&reporter->pace, now_ms))
                                   : atom_format("%s ", now.text);
    observer_tell(&lines, *news);
    reporter->printer->stamp = NULL;
    if (news->kind == NEWS_ROLL_PLANNED) { /* it has printed these */
        VEC_EACH (warning, reporter->printer->setting->warnings.texts)
            kept_map_add(&reporter->said, *warning);
    }
}

struct observer roll_reporter_observer(struct roll_reporter *reporter)
{
    return (struct observer){hear, reporter};
}

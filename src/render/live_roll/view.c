#include "render/live_roll/view.h"

enum { BAR_WIDTH = 20, MOST_NODE_ROWS = 5, MOST_NAME_WIDTH = 48, OTHER_ROWS = 4 };

void roll_view_hear(struct roll_view *view, const struct news *news, int64_t now_ms)
{
    if (news->kind == NEWS_ROLL_STARTED || news->kind == NEWS_ROLL_RESUMED) {
        VALUE_ASSIGN(view->revision, news->name);
        view->started_ms = now_ms;
    }
    if (news->kind == NEWS_WAVE_BEGUN)
        VALUE_ASSIGN(view->wave, (atom_list)news->object);
    if (news->kind == NEWS_WAITING)
        view->awaited_since_ms = now_ms - news->number;
    if (news->kind != NEWS_EVICTION_REFUSED && news->kind != NEWS_WARNING)
        VALUE_ASSIGN(view->awaited, news->kind == NEWS_WAITING ? atom_from(news->text) : NULL);
}

static atom whole_seconds(int64_t ms)
{
    return atom_from(duration_text(MAX(ms, 0) / SECOND_MS * SECOND_MS).text);
}

static atom bar_of(const struct pace *pace)
{
    size_t filled = pace->total > 0 ? MIN(pace->done, pace->total) * BAR_WIDTH / pace->total : 0;
    char bar[BAR_WIDTH + 1] = {0};

    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', filled);
    return atom_from(bar);
}

static bool is_done(const struct host *host)
{
    return host->node->marks.roll && host->node->marks.roll->state == ROLL_DONE;
}

static struct footer_row node_row(const struct host *host, int name_width, int64_t now_s)
{
    const struct roll_record *record = host->node->marks.roll;
    const struct roll_record shown = record ? *record : (struct roll_record){.since_s = now_s};
    static const enum style styles[ROLL_DEGRADED + 1] = {
        [ROLL_DONE] = STYLE_GOOD, [ROLL_DEGRADED] = STYLE_BAD};

    return (struct footer_row){
        styles[shown.state],
        atom_format("  %-*s  %-9s %7s  %zu pod%s%s", name_width, host->name, roll_state_names[shown.state],
                    whole_seconds((now_s - shown.since_s) * SECOND_MS), host->pods.count,
                    plural(host->pods.count), host->node->ready ? "" : ", not Ready")};
}

/* Nodes that are done come last, so that a large wave shows those that hold it up. Returns the rows used. */
static size_t add_node_rows(const struct roll_view *view, const struct runtime *runtime,
                            struct footer_row *rows)
{
    AUTO(pointers) hosts = {0};
    size_t width = 0;

    for (int done = 0; done <= 1; done++) {
        EACH (name, view->wave) {
            const struct host *host = cluster_host(runtime->cluster, name);
            if (host && is_done(host) == done)
                pointers_add(&hosts, host);
            width = MAX(width, MIN(strlen(name), MOST_NAME_WIDTH));
        }
    }
    size_t shown = hosts.count > MOST_NODE_ROWS ? MOST_NODE_ROWS - 1 : hosts.count;
    for (size_t i = 0; i < shown; i++)
        rows[i] = node_row(hosts.items[i], (int)width, loop_unix_s(runtime->loop));
    if (shown < hosts.count)
        rows[shown] = (struct footer_row){STYLE_FAINT, atom_format("  and %zu more", hosts.count - shown)};
    return MIN(hosts.count, MOST_NODE_ROWS);
}

void roll_view_draw(struct roll_view *view, const struct pace *pace, const struct runtime *runtime)
{
    int64_t now_ms = loop_now_ms(runtime->loop);
    struct footer_row rows[OTHER_ROWS + MOST_NODE_ROWS] = {0};
    size_t count = 1; /* after a blank one */

    if (!view->revision)
        return;
    rows[count++] = (struct footer_row){STYLE_STRONG, atom_format("Roll %s, for %s", view->revision,
                                                                  whole_seconds(now_ms - view->started_ms))};
    rows[count++] =
        (struct footer_row){STYLE_STRONG, atom_format("[%s] %s", bar_of(pace), pace_text(pace, now_ms))};
    count += add_node_rows(view, runtime, rows + count);
    rows[count++] = (struct footer_row){
        STYLE_WARNING,
        view->awaited
            ? atom_format("Waiting %s for %s", whole_seconds(now_ms - view->awaited_since_ms), view->awaited)
            : NULL};
    footer_draw(&view->footer, rows, MAX(count, view->footer.height)); /* so that it does not jump about */
}

void roll_view_free(struct roll_view *view)
{
    footer_erase(&view->footer);
    value_release(view->revision);
    value_release(view->wave);
    value_release(view->awaited);
}

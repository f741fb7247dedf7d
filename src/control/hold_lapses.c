#include "control/hold_lapses.h"

#include "base/log.h"
#include "base/map.h"

struct term {
    struct hold_lapses *lapses;
    atom node_name;               /* retained */
    const struct hold_list *list; /* retained */
    struct timer *timer;
    bool lapsed;
};

struct hold_lapses {
    struct loop *loop;
    lapse_observer *lapsed;
    void *context;
    struct map terms; /* by node name */
};

struct hold_lapses *hold_lapses_new(struct loop *loop, lapse_observer *lapsed, void *context)
{
    struct hold_lapses *lapses = NEW(hold_lapses);

    *lapses = (struct hold_lapses){.loop = loop, .lapsed = lapsed, .context = context};
    return lapses;
}

static void end(struct term *term)
{
    map_remove(&term->lapses->terms, term->node_name, NULL);
    timer_free(term->timer);
    value_release(term->node_name);
    value_release(term->list);
    free(term);
}

void hold_lapses_free(struct hold_lapses *lapses)
{
    for (size_t i = lapses->terms.count; i-- > 0;)
        end(lapses->terms.items[i].value);
    free(lapses);
}

static void on_time_up(void *context)
{
    struct term *term = context;

    term->lapsed = true;
    log_verbose(2, "Holds have lapsed", "node", term->node_name, "owner", term->list->owner);
    term->lapses->lapsed(term->lapses->context, term->node_name);
}

static void begin(struct hold_lapses *lapses, atom node_name, const struct hold_list *list)
{
    struct term *term = NEW(term);
    int64_t left_ms = list->until_s * SECOND_MS - loop_unix_us(lapses->loop) / 1000;

    *term = (struct term){lapses, value_retain(node_name), value_retain(list),
                          timer_new(lapses->loop, on_time_up, term), left_ms <= 0};
    map_put(&lapses->terms, node_name, NULL, term);
    if (!term->lapsed)
        timer_start(term->timer, MIN(left_ms, HOLD_LONGEST_S * SECOND_MS));
}

void hold_lapses_note(struct hold_lapses *lapses, atom node_name, const struct hold_list *list)
{
    struct term *term = map_get(&lapses->terms, node_name, NULL);

    if (list == (term ? term->list : NULL))
        return;
    if (list && list->problem && (!term || term->list->problem != list->problem))
        log_warning("Ignoring holds that cannot be understood", "node", node_name, "err", list->problem);
    if (term)
        end(term);
    if (list)
        begin(lapses, node_name, list);
}

const struct node *hold_lapses_apply(const struct hold_lapses *lapses, const struct node *node)
{
    const struct term *term = node->holds ? map_get(&lapses->terms, node->meta->name, NULL) : NULL;

    return term && term->lapsed && term->list == node->holds ? node_with_holds(node, NULL) : node;
}

#include "control/hold_lapses.h"

#include "base/log.h"
#include "base/map.h"

struct term {
    struct hold_lapses *lapses;
    atom namespace, name;         /* retained */
    const struct hold_list *list; /* retained */
    struct timer *timer;
    bool lapsed;
};

struct hold_lapses {
    struct loop *loop;
    lapse_observer *lapsed;
    void *context;
    struct map terms; /* by (namespace, name) */
};

struct hold_lapses *hold_lapses_new(struct loop *loop, lapse_observer *lapsed, void *context)
{
    struct hold_lapses *lapses = NEW(hold_lapses);

    *lapses = (struct hold_lapses){.loop = loop, .lapsed = lapsed, .context = context};
    return lapses;
}

static void end(struct term *term)
{
    map_remove(&term->lapses->terms, term->namespace, term->name);
    timer_free(term->timer);
    value_release(term->namespace);
    value_release(term->name);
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
    log_verbose(2, "Holds have lapsed", term->namespace ? "pod" : "node", term->name, "owner",
                term->list->owner);
    term->lapses->lapsed(term->lapses->context, term->namespace, term->name);
}

static void begin(struct hold_lapses *lapses, const struct meta *meta, const struct hold_list *list)
{
    struct term *term = NEW(term);
    int64_t left_ms = list->until_s * SECOND_MS - loop_unix_us(lapses->loop) / 1000;

    *term = (struct term){lapses,
                          value_retain(meta->namespace),
                          value_retain(meta->name),
                          value_retain(list),
                          timer_new(lapses->loop, on_time_up, term),
                          left_ms <= 0};
    map_put(&lapses->terms, meta->namespace, meta->name, term);
    if (!term->lapsed)
        timer_start(term->timer, MIN(left_ms, HOLD_LONGEST_S * SECOND_MS));
}

static const struct hold_list *list_of(const void *object)
{
    if (meta_of(object)->kind == KIND_POD)
        return ((const struct pod *)object)->holds;
    return meta_of(object)->kind == KIND_NODE ? ((const struct node *)object)->holds : NULL;
}

static struct term *term_of(const struct hold_lapses *lapses, const struct meta *meta)
{
    bool may_have_one = meta->kind == KIND_POD || meta->kind == KIND_NODE;

    return may_have_one ? map_get(&lapses->terms, meta->namespace, meta->name) : NULL;
}

void hold_lapses_forget(struct hold_lapses *lapses, const void *object)
{
    struct term *term = term_of(lapses, meta_of(object));

    if (term)
        end(term);
}

void hold_lapses_note(struct hold_lapses *lapses, const void *object)
{
    const struct meta *meta = meta_of(object);
    const struct hold_list *list = list_of(object);
    const struct term *term = term_of(lapses, meta);

    if (list == (term ? term->list : NULL))
        return;
    if (list && list->problem && (!term || term->list->problem != list->problem))
        log_warning("Ignoring holds that cannot be understood", meta->namespace ? "pod" : "node",
                    object_name(object), "err", list->problem);
    hold_lapses_forget(lapses, object);
    if (list)
        begin(lapses, meta, list);
}

const void *hold_lapses_apply(const struct hold_lapses *lapses, const void *object)
{
    const struct term *term = list_of(object) ? term_of(lapses, meta_of(object)) : NULL;

    if (!term || !term->lapsed || term->list != list_of(object))
        return object;
    return term->namespace ? (const void *)pod_with_holds(object, NULL) : node_with_holds(object, NULL);
}

#include "render/explain/text.h"

#include "render/explain/suggestions.h"
#include "render/terminal.h"
#include "wording/explain.h"

enum { GROUPS_SHOWN = 5, MISSES_SHOWN = 3, RANKS_SHOWN = 5, NAMES_SHOWN = 3 };

static atom name_of(const struct verdict *verdict)
{
    return verdict->node->meta->name;
}

static atom list_nodes(const struct pointers *verdicts)
{
    AUTO(pointers) names = {0};

    for (size_t i = 0; i < MIN(verdicts->count, NAMES_SHOWN); i++)
        pointers_add(&names, name_of(verdicts->items[i]));
    return list_some(&names, verdicts->count);
}

static void print_groups(const char *title, const struct verdict_groups *groups, bool with_example)
{
    size_t rest = 0;

    if (groups->count == 0)
        return;
    print_heading("%s", title);
    for (size_t i = 0; i < groups->count; i++) {
        const struct verdict_group *group = &groups->items[i];
        if (i >= GROUPS_SHOWN) {
            rest += group->count;
            continue;
        }
        print_text(STYLE_PLAIN, "  %zu %s", group->count, group->phrase);
        print_line(STYLE_FAINT, " (%s)",
                   with_example && group->example ? group->example : list_nodes(&group->members));
    }
    if (rest > 0)
        print_line(STYLE_FAINT, "  %zu more, for other reasons", rest);
}

static void print_misses(const struct explanation *explanation)
{
    AUTO(table) table = {0};

    for (size_t i = 0; i < MIN(explanation->meant_count, MISSES_SHOWN); i++)
        TABLE_ROW(&table, name_of(explanation->misses.items[i]), verdict_text(explanation->misses.items[i]));
    print_heading("Nearest miss%s", explanation->meant_count > 1 ? "es" : "");
    table_print(&table);
}

static void print_preemption(const struct explanation *explanation)
{
    const struct candidate *preemption = explanation->preemption;
    size_t count = preemption ? list_count(preemption->victims) : 0;
    AUTO(table) table = {0};

    if (!preemption || explanation->bound_to)
        return;
    if (explanation_waits_for_gang(explanation))
        print_heading("Its gang would preempt");
    else
        print_heading("With priority %d, it would preempt on %s", explanation->pod->shape->priority,
                      preemption->node_name);
    for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
        TABLE_ROW(&table, object_name(preemption->victims[i]),
                  atom_format("priority %d", preemption->victims[i]->shape->priority));
    table_print(&table);
    if (count > NAMES_SHOWN)
        print_line(STYLE_FAINT, "  and %zu more", count - NAMES_SHOWN);
    if (preemption->violations > 0)
        print_line(STYLE_WARNING, "  That breaks a disruption budget.");
    if (explanation->waiting)
        print_line(STYLE_WARNING, "  So far it is %s.", explanation->waiting);
}

static void print_gang(const struct explanation *explanation)
{
    LIST(pod) fitted = explanation->gang.fitted;
    AUTO(map) counts = {0};
    AUTO(table) table = {0};

    if (!fitted)
        return;
    EACH (member, fitted)
        map_add(&counts, member->node_name, NULL, 1);
    for (size_t i = 0; i < MIN(counts.count, RANKS_SHOWN); i++) {
        size_t count = (size_t)counts.items[i].value;
        TABLE_ROW(&table, (atom)counts.items[i].first, atom_format("%zu pod%s", count, plural(count)));
    }
    print_heading(explanation_waits_for_gang(explanation) ? "Where its gang has room now"
                                                          : "Where its gang would go");
    table_print(&table);
    if (counts.count > RANKS_SHOWN)
        print_line(STYLE_FAINT, "  and %zu more nodes", counts.count - RANKS_SHOWN);
}

static void print_devices(const struct explanation *explanation)
{
    AUTO(table) table = {0};

    if (!explanation->claims)
        return;
    EACH (claim, explanation->claims)
        TABLE_ROW(&table, object_name(claim), claim_devices_text(claim));
    print_heading("Devices that it would get on %s", explanation->node);
    table_print(&table);
}

/* A row of the ranking, or with a NULL verdict its header. */
static void add_rank(struct table *table, const struct verdict *verdict, unsigned scorers, const char *note)
{
    const char *cells[PLUGIN_COUNT + 3];
    size_t count = 0;

    cells[count++] = verdict ? name_of(verdict) : "Node";
    cells[count++] = verdict ? atom_format("%d", verdict->total) : "Total";
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (scorers & PLUGIN_BIT(id))
            cells[count++] = verdict ? atom_format("%d", verdict->scores[id]) : plugin_infos[id].name;
    }
    cells[count++] = note;
    table_add(table, cells, count);
}

static const char *note_on(const struct explanation *explanation, const struct verdict *verdict)
{
    if (name_of(verdict) == explanation->bound_to)
        return "its node";
    if (name_of(verdict) == explanation->node)
        return name_of(verdict) == explanation->pod->nominated_node ? "nominated" : "chosen";
    return verdict->node->cordoned ? "cordoned, so a last resort" : NULL;
}

static void print_ranking(const struct explanation *explanation)
{
    const struct verdict *first = explanation->ranking.items[0];
    AUTO(table) table = {.has_header = true};
    AUTO(pointers) shown = {0};
    unsigned deciding = 0;

    VEC_EACH (item, explanation->ranking) {
        const struct verdict *verdict = *item;
        if (shown.count < RANKS_SHOWN || name_of(verdict) == explanation->bound_to ||
            name_of(verdict) == explanation->node)
            pointers_add(&shown, verdict);
        for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++)
            deciding |= verdict->scores[id] != first->scores[id] ? PLUGIN_BIT(id) : 0;
    }
    print_heading(deciding ? "Best nodes, with the scores that differ"
                           : "Best nodes, all with the same scores");
    add_rank(&table, NULL, deciding, NULL);
    VEC_EACH (verdict, shown)
        add_rank(&table, *verdict, deciding, note_on(explanation, *verdict));
    table_print(&table);
}

/* What the verdicts alone would not tell. */
static void print_notes(const struct explanation *explanation)
{
    const struct pod *pod = explanation->pod;
    const struct verdict *own = explanation_verdict(explanation, explanation->bound_to);

    if (own && own->objections.count > 0 && !explanation->refused)
        print_line(STYLE_PLAIN, "On %s: %s. %s.", name_of(own), verdict_text(own),
                   explanation->node ? atom_format("It would go to %s", explanation->node)
                                     : "It fits no other node");
    if (explanation->bound_to)
        return;
    if (pod->meta->deletion_s || pod_is_finished(pod))
        print_line(STYLE_WARNING, "It %s, so no scheduler will place it.",
                   pod->meta->deletion_s ? "is being deleted" : "has finished");
    else if (explanation->node && pod->refusal && pod->refusal->message)
        print_line(STYLE_WARNING, "Its scheduler last said: %.300s", pod->refusal->message);
    else if (explanation->node && pod->meta->created_s && !pod->refusal)
        print_line(STYLE_WARNING, "No scheduler has tried it yet. If that lasts, check that %s is running.",
                   pod->shape->scheduler_name);
}

void explanation_print(const struct explanation *explanation, const struct suggestions *suggestions)
{
    enum style style = explanation->node ? STYLE_GOOD
                       : explanation->preemption || explanation->bound_to || explanation->undecided
                           ? STYLE_WARNING
                           : STYLE_BAD;

    print_line(style, "%s %s.", object_name(explanation->pod), explanation->headline);
    if (explanation->detail)
        print_line(STYLE_PLAIN, "%s.", explanation->detail);
    print_notes(explanation);
    print_devices(explanation);
    print_gang(explanation);
    if (explanation->gang.decides && explanation->node)
        return; /* the gang chose its node, and not the scores alone */
    if (explanation->fit_count > 1)
        print_ranking(explanation);
    if (!explanation->refused && explanation->node_count > 0) {
        if (explanation->node || (explanation->rejected.count > 1 && explanation->meant_count > MISSES_SHOWN))
            print_groups(explanation->node ? "Of the other nodes" : "Of the nodes meant for it",
                         &explanation->rejected, false);
        print_groups("Set aside, as not meant for it", &explanation->set_aside, true);
        if (!explanation->node)
            print_misses(explanation);
    }
    print_preemption(explanation);
    print_suggestions(suggestions, explanation->pod);
}

#include "render/autoscale/text.h"

#include "render/autoscale/words.h"
#include "render/terminal.h"
#include "wording/scale.h"

#include <math.h>
#include <stdio.h>

/* A section shows this many rows, and counts the rest. */
enum { ROWS_SHOWN = 25 };

struct section {
    const char *heading;
    size_t rows;
};

/* Counts a row, and returns whether to print it. The heading comes before the first. */
static bool shows_row(struct section *section)
{
    if (section->rows++ == 0)
        printf("\n%s\n", section->heading);
    return section->rows <= ROWS_SHOWN;
}

static void end_section(const struct section *section)
{
    if (section->rows > ROWS_SHOWN)
        print_line(STYLE_FAINT, "  and %zu more, which -o json lists", section->rows - ROWS_SHOWN);
}

static void add_money_row(struct table *table, const char *title, double hourly, const char *note)
{
    TABLE_ROW(table, title, money_text(hourly), money_text(hourly * MONTH_HOURS), note);
}

static void print_bill(const struct bill *bill)
{
    double change = bill->after - bill->before;
    AUTO(table) table = {.has_header = true};

    if (!bill->known)
        return;
    print_heading("Cost:");
    TABLE_ROW(&table, "", "AN HOUR", "A MONTH", "");
    add_money_row(&table, "now", bill->before, NULL);
    if (fabs(change) > bill->before * 1e-9) {
        add_money_row(&table, "after", bill->after, NULL);
        add_money_row(&table, change < 0 ? "saving" : "rise", fabs(change),
                      bill->before > 0 ? atom_format("%.1f%%", 100 * fabs(change) / bill->before) : NULL);
    }
    table_print(&table);
    if (bill->unpriced > 0)
        print_line(STYLE_WARNING, "  That leaves out %s without a price.",
                   counted((size_t)bill->unpriced, "node"));
}

static void print_increases(const struct scale_plan *plan)
{
    struct section section = {.heading = "Scale up:"};

    VEC_EACH (group, plan->groups) {
        if (group->increase > 0 && shows_row(&section))
            print_line(STYLE_PLAIN, "  %s: %d -> %d, %s", group->group->name, group->group->target,
                       group->group->target + group->increase, reason_to_grow(plan, group));
    }
    end_section(&section);
}

static void print_removals(const struct scale_plan *plan)
{
    struct section section = {.heading = "Scale down:"};

    VEC_EACH (verdict, plan->verdicts) {
        if (!verdict->kept && shows_row(&section))
            print_line(STYLE_PLAIN, "  %s (%s): %s", verdict->node->meta->name, verdict->group->group->name,
                       reason_to_go(verdict));
    }
    end_section(&section);
}

static atom some_nodes(atom_list names)
{
    AUTO(pointers) first = {0};

    EACH (name, names)
        pointers_add(&first, name);
    return list_some(&first, first.count);
}

static void print_swaps(const struct scale_plan *plan)
{
    struct section section = {.heading = "Swaps, in order:"};

    VEC_EACH (swap, plan->swaps) {
        if (!shows_row(&section))
            continue;
        print_text(STYLE_PLAIN, "  %zu. moves %s", section.rows, counted(swap->pod_count, "pod"));
        if (swap->old_price > swap->new_price)
            print_text(STYLE_PLAIN, ", saves %s an hour", money_text(swap->old_price - swap->new_price));
        putchar('\n');
        if (swap->new_nodes)
            print_line(STYLE_PLAIN, "     add    %s", some_nodes(swap->new_nodes));
        print_line(STYLE_PLAIN, "     remove %s", some_nodes(swap->old_nodes));
    }
    end_section(&section);
}

static void print_moves(const struct scale_plan *plan)
{
    struct section section = {.heading = "Moves:"};

    VEC_EACH (move, plan->moves) {
        if (shows_row(&section))
            print_line(STYLE_PLAIN, "  %s: %s -> %s", object_name(move->pod), move->pod->node_name,
                       move->to ? move->to : "not replaced");
    }
    end_section(&section);
}

static void print_requests(const struct scale_plan *plan)
{
    struct section section = {.heading = "Provisioning requests:"};

    VEC_EACH (verdict, plan->requests) {
        if (shows_row(&section))
            print_line(STYLE_PLAIN, "  %s: %s", object_name(verdict->request),
                       scale_request_message(plan, verdict));
    }
    end_section(&section);
}

static void print_buffers(const struct scale_plan *plan)
{
    struct section section = {.heading = "Capacity buffers:"};

    VEC_EACH (verdict, plan->buffers) {
        if (shows_row(&section))
            print_line(STYLE_PLAIN, "  %s: %s", object_name(verdict->buffer), scale_buffer_message(verdict));
    }
    end_section(&section);
}

static void print_unhelped(const struct scale_plan *plan)
{
    struct section section = {.heading = "Cannot be helped:"};
    AUTO(multimap) by_message = {0};
    AUTO(map) worded = {0};

    VEC_EACH (need, plan->needs) {
        if (!need->group)
            multimap_put(&by_message, scale_need_message(plan, need, &worded), NULL, need->pod);
    }
    MAP_EACH (entry, by_message.sets) {
        AUTO(pointers) pods = {0};
        if (!shows_row(&section))
            continue;
        MAP_EACH (pod, *multimap_get(&by_message, entry->first, NULL))
            pointers_add(&pods, pod->value);
        print_line(STYLE_PLAIN, "  %s", name_some(&pods));
        for (const char *part = entry->first, *end; part; part = end ? end + 2 : NULL) {
            end = strstr(part, "; ");
            print_line(STYLE_PLAIN, "    %.*s", (int)(end ? (size_t)(end - part) : strlen(part)), part);
        }
    }
    end_section(&section);
}

static void print_kept_node(const struct scale_verdict *verdict)
{
    print_text(STYLE_PLAIN, "  %s (%s)", verdict->node->meta->name, verdict->group->group->name);
    if (verdict->price > 0)
        print_text(STYLE_PLAIN, ", %s of %s idle", money_text(verdict->idle_cost),
                   money_text(verdict->price));
    print_line(STYLE_PLAIN, ": %s", scale_verdict_detail(verdict));
}

/* Nodes that are counted and not named. */
struct tally {
    size_t nodes;
    double price, idle_cost;
};

static void print_tally(const struct tally *tally, enum keep_reason reason, bool after_others)
{
    static const char *const phrases[KEEP_COUNT] = {
        [KEEP_DISABLED] = "annotated to stay",
        [KEEP_UNREADY] = "unready",
        [KEEP_UTILIZED] = "above the utilization threshold",
        [KEEP_GROUP_MINIMUM] = "held by a group's minimum size",
        [KEEP_GROUP_BUSY] = "in a group that cannot shrink now",
        [KEEP_TOTAL_MINIMUM] = "held by the cluster's minimum size",
        [KEEP_BLOCKED] = "blocked by a pod",
        [KEEP_NO_ROOM] = "with pods that have nowhere to go",
        [KEEP_MAINTENANCE] = "under maintenance",
        [KEEP_NO_SAVING] = "with nothing cheaper to swap for",
        [KEEP_RECEIVING] = "taking pods that move",
    };

    print_text(STYLE_PLAIN, "  %s %s", counted(tally->nodes, after_others ? "more node" : "node"),
               phrases[reason] ? phrases[reason] : keep_reason_names[reason]);
    if (tally->price > 0)
        print_text(STYLE_PLAIN, ", %s of %s idle", money_text(tally->idle_cost), money_text(tally->price));
    putchar('\n');
}

/* Busy nodes are the normal case, so they are only counted unless money is idle on them. */
static void print_kept(const struct scale_plan *plan)
{
    struct tally rest[KEEP_COUNT] = {0};
    bool named[KEEP_COUNT] = {0};
    AUTO(pointers) kept = kept_by_idle_cost(plan);
    size_t rows = 0;

    if (kept.count > 0)
        printf("\n%s\n", plan->bill.known ? "Kept, by idle cost an hour:" : "Kept:");
    VEC_EACH (item, kept) {
        const struct scale_verdict *verdict = *item;
        if ((verdict->kept != KEEP_UTILIZED || verdict->idle_cost > 0) && rows++ < ROWS_SHOWN) {
            print_kept_node(verdict);
            named[verdict->kept] = true;
        } else {
            rest[verdict->kept].nodes++;
            rest[verdict->kept].price += verdict->price;
            rest[verdict->kept].idle_cost += verdict->idle_cost;
        }
    }
    for (enum keep_reason reason = KEEP_NONE + 1; reason < KEEP_COUNT; reason++) {
        if (rest[reason].nodes > 0)
            print_tally(&rest[reason], reason, named[reason]);
    }
}

void print_scale_plan(const struct scale_plan *plan)
{
    print_line(STYLE_PLAIN, "%s", scale_headline(plan));
    print_bill(&plan->bill);
    print_increases(plan);
    print_removals(plan);
    print_swaps(plan);
    print_moves(plan);
    print_requests(plan);
    print_buffers(plan);
    print_unhelped(plan);
    print_kept(plan);
}

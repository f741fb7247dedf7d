#include "render/simulate/text.h"

#include "render/explain/explain.h"
#include "render/simulate/headline.h"
#include "render/terminal.h"
#include "wording/rollouts.h"

enum { ROWS_SHOWN = 10, NODES_NAMED = 4 };

/* The pods of one workload, or a pod by itself. */
struct family {
    atom title;
    const struct pod *first;
    size_t count;
    struct map nodes; /* how many are on each */
};

struct families {
    struct family *items;
    size_t count, capacity;
    size_t others; /* pods beyond the rows that are shown */
};

static struct families families_of(const struct cluster *cluster, const struct placings *placings)
{
    struct families families = {0};

    VEC_EACH (placing, *placings) {
        const struct pod *pod = placing->pod;
        atom title = workload_title(cluster, pod);
        struct family *family = NULL;
        VEC_EACH (known, families)
            family = title && known->title == title ? known : family;
        if (!family && families.count == ROWS_SHOWN) {
            families.others++;
            continue;
        }
        if (!family) {
            VEC_PUSH(families, (struct family){.title = title, .first = pod});
            family = &families.items[families.count - 1];
        }
        family->count++;
        map_add(&family->nodes, pod->node_name, NULL, 1);
    }
    return families;
}

static void families_free(struct families *families)
{
    VEC_EACH (family, *families)
        map_free(&family->nodes);
    VEC_FREE(*families);
}

static atom family_title(const struct family *family)
{
    return family->title ? family->title : atom_format("Pod %s", object_name(family->first));
}

static atom describe_nodes(const struct map *nodes)
{
    AUTO(pointers) names = {0};
    AUTO(buffer) text = {0};

    if (nodes->count > NODES_NAMED)
        return atom_format("%zu nodes", nodes->count);
    MAP_EACH (entry, *nodes)
        pointers_add(&names, entry->first);
    VEC_SORT(names, atoms_compare);
    VEC_EACH (name, names) {
        intptr_t count = map_count_of(nodes, *name, NULL);
        buffer_separate(&text, ", ");
        buffer_add(&text, *name);
        if (count > 1 && nodes->count > 1)
            buffer_format(&text, " (%zu)", (size_t)count);
    }
    return atom_from(text.data);
}

static void print_others(size_t count)
{
    if (count > 0)
        print_line(STYLE_FAINT, "  and %zu more pod%s; -o json lists all", count, plural(count));
}

static void print_placed(const struct simulation *simulation, const struct cluster *cluster)
{
    AUTO(families) families = families_of(cluster, &simulation->placed);
    AUTO(table) table = {0};

    if (families.count == 0)
        return;
    print_heading("Placed");
    VEC_EACH (family, families)
        TABLE_ROW(&table, family_title(family),
                  atom_format("%zu on %s", family->count, describe_nodes(&family->nodes)));
    table_print(&table);
    print_others(families.others);
}

static void print_stuck(const struct simulation *simulation)
{
    if (simulation->stuck.count > 0)
        print_heading("Rollouts that do not finish");
    VEC_EACH (stuck, simulation->stuck) {
        print_line(STYLE_PLAIN, "  %s %s: %s", kinds[stuck->workload->meta->kind].name,
                   object_name(stuck->workload), stuck_rollout_text(stuck));
        if (stuck->remedy)
            print_line(STYLE_PLAIN, "  It finishes with %s", rollout_remedy_text(stuck->remedy));
    }
}

static void print_left_pending(const struct simulation *simulation)
{
    AUTO(table) table = {0};
    size_t count = 0;

    VEC_EACH (placing, simulation->pending) {
        if (placing->from && ++count <= ROWS_SHOWN)
            TABLE_ROW(&table, object_name(placing->pod), atom_format("was on %s", placing->from));
    }
    if (count == 0)
        return;
    print_heading("Left pending by the loss");
    table_print(&table);
    print_others(count - MIN(count, ROWS_SHOWN));
}

static void print_waiting(const struct simulation *simulation)
{
    AUTO(table) table = {0};
    size_t count = 0;

    VEC_EACH (placing, simulation->pending) {
        if (placing_waits_for_pods(placing) && ++count <= ROWS_SHOWN)
            TABLE_ROW(&table, object_name(placing->pod), placing->message);
    }
    if (count == 0)
        return;
    print_heading("Waiting for other pods");
    table_print(&table);
    print_others(count - MIN(count, ROWS_SHOWN));
}

static void print_pending(const struct simulation *simulation, struct setting *setting)
{
    AUTO(causes) causes = explain_unplaced(setting, simulation);

    print_causes(setting, &causes);
}

static void print_victims(const struct simulation *simulation)
{
    size_t count = simulation->preempted.count;
    AUTO(table) table = {0};

    if (count == 0)
        return;
    print_heading("Preempted");
    for (size_t i = 0; i < MIN(count, ROWS_SHOWN); i++) {
        const struct victim *victim = &simulation->preempted.items[i];
        TABLE_ROW(&table, object_name(victim->pod),
                  atom_format("by %s on %s", object_name(victim->by), victim->pod->node_name),
                  !victim->is_replaced || victim->is_unwanted ? "nothing replaces it"
                  : victim->moved_to ? atom_format("its replacement goes to %s", victim->moved_to)
                                     : "its replacement fits nowhere");
    }
    table_print(&table);
    print_others(count - MIN(count, ROWS_SHOWN));
}

static void print_stranded(const struct placings *stranded)
{
    AUTO(table) table = {0};

    if (stranded->count == 0)
        return;
    print_heading("Stranded while the outage lasts");
    for (size_t i = 0; i < MIN(stranded->count, ROWS_SHOWN); i++)
        TABLE_ROW(&table, object_name(stranded->items[i].pod), stranded->items[i].message);
    table_print(&table);
    print_others(stranded->count - MIN(stranded->count, ROWS_SHOWN));
}

static void print_lost(const struct pointers *pods)
{
    AUTO(table) table = {0};

    if (pods->count == 0)
        return;
    print_heading("Lost, because no controller would replace them");
    for (size_t i = 0; i < MIN(pods->count, ROWS_SHOWN); i++)
        TABLE_ROW(&table, object_name(pods->items[i]),
                  atom_format("was on %s", ((const struct pod *)pods->items[i])->node_name));
    table_print(&table);
    print_others(pods->count - MIN(pods->count, ROWS_SHOWN));
}

/* Totals need no more than three digits. */
static atom rough_amount(atom resource, int64_t amount)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    bool is_bytes = resource == RESOURCE_MEMORY || resource == RESOURCE_EPHEMERAL_STORAGE ||
                    resource_is_huge_pages(resource);
    double number = (double)amount / (resource == RESOURCE_CPU ? 1000 : 1);
    size_t unit = 0;

    for (; is_bytes && number >= 1024; unit++)
        number /= 1024;
    return atom_format(number < 100 ? "%.3g%s" : "%.0f%s", number, units[unit]);
}

static void print_utilisation(const struct cluster *cluster)
{
    AUTO(utilisations) all = cluster_utilisation(cluster);
    AUTO(table) table = {0};

    if (cluster->nodes.count == 0)
        return;
    print_heading("Requested afterwards, on %zu node%s", cluster->nodes.count, plural(cluster->nodes.count));
    VEC_EACH (each, all) {
        TABLE_ROW(&table, each->resource,
                  each->allocatable
                      ? atom_format("%3.0f%%", 100 * (double)each->requested / (double)each->allocatable)
                      : NULL,
                  atom_format("%s of %s", rough_amount(each->resource, each->requested),
                              rough_amount(each->resource, each->allocatable)));
    }
    table_print(&table);
}

static void print_untaken(const struct setting *setting)
{
    size_t refused = setting->refusals.map.count + setting->other_refusals.map.count;
    size_t unconfirmed = setting->unconfirmed.map.count;

    if (refused > 0)
        print_line(STYLE_BAD, "The API server would refuse %zu manifest%s; the warnings say why.", refused,
                   plural(refused));
    if (unconfirmed > 0)
        print_line(STYLE_BAD, "Not known: the dry run gave no verdict on %zu manifest%s.", unconfirmed,
                   plural(unconfirmed));
}

void simulation_print_verdict(const struct simulation *simulation, const struct setting *setting,
                              const struct node *model)
{
    bool costs_pods = simulation->preempted.count + simulation->lost_pods.count + simulation->stuck.count > 0;

    print_untaken(setting);
    print_line(simulation->pending.count + simulation->stranded.count > 0 ? STYLE_BAD
               : costs_pods                                               ? STYLE_WARNING
                                                                          : STYLE_GOOD,
               "%s", simulation_headline(simulation, model));
    if (model && simulation->pending.count > 0 && simulation->added_nodes.count < ADDED_NODE_LIMIT)
        print_line(STYLE_PLAIN, "Another such node would not help those that are pending.");
}

void simulation_print(const struct simulation *simulation, struct setting *setting, const struct node *model)
{
    print_warnings(setting);
    simulation_print_verdict(simulation, setting, model);
    print_left_pending(simulation);
    print_stuck(simulation);
    print_pending(simulation, setting);
    print_waiting(simulation);
    print_stranded(&simulation->stranded);
    print_victims(simulation);
    print_lost(&simulation->lost_pods);
    print_placed(simulation, setting->cluster);
    print_utilisation(setting->cluster);
}

#include "plan/rebalance/waves.h"

#include "plan/rebalance/planner.h"

/* The waves that earlier moves have. */
struct timetable {
    struct map latest; /* by workload, budget, (NULL, node that is left), (namespace, name) and beneficiary */
    struct map filled; /* how many moves a workload or a budget has in its latest wave */
    struct multimap moves; /* by namespace: the last move of each workload */
    struct map last_moves; /* by workload */
    int32_t *sizes;        /* by wave. Each wave has a move, so there are no more of them than of moves */
};

static void timetable_free(struct timetable *table)
{
    map_free(&table->latest);
    map_free(&table->filled);
    multimap_free(&table->moves);
    map_free(&table->last_moves);
    free(table->sizes);
}

static int latest(const struct timetable *table, const void *first, const void *second)
{
    return (int)map_count_of(&table->latest, first, second);
}

static void raise_latest(struct timetable *table, const void *first, const void *second, int wave)
{
    map_add(&table->latest, first, second, MAX(wave - latest(table, first, second), 0));
}

static int at_pace(const struct timetable *table, const void *key, int32_t pace)
{
    return key ? latest(table, key, NULL) + (map_count_of(&table->filled, key, NULL) >= pace) : 0;
}

static void fill(struct timetable *table, const void *key, int wave)
{
    if (!key)
        return;
    if (wave > latest(table, key, NULL))
        map_remove(&table->filled, key, NULL);
    map_add(&table->filled, key, NULL, 1);
    raise_latest(table, key, NULL, wave);
}

/* A pod that is terminating still counts for affinity. It does not for spreading, so siblings go together. */
static bool depends_on(const struct rebalance_move *move, const struct rebalance_move *earlier)
{
    const struct shape *shape = move->replacement->shape;

    EACH (spread, move->workload == earlier->workload ? NULL : shape->spreads) {
        if (spread->hard && selector_matches(spread->selector, earlier->pod->meta->labels))
            return true;
    }
    return terms_select(shape->affinity, earlier->pod) || terms_select(shape->anti_affinity, earlier->pod) ||
           terms_select(earlier->pod->shape->anti_affinity, move->replacement);
}

static int earliest_wave(const struct timetable *table, const struct rebalance_move *move)
{
    const struct meta *meta = move->pod->meta;
    int after =
        MAX(latest(table, NULL, move->replacement->node_name), latest(table, meta->namespace, meta->name));

    MAP_EACH (entry, *multimap_get(&table->moves, meta->namespace, NULL)) {
        const struct rebalance_move *earlier = entry->value;

        if (earlier->wave > after && depends_on(move, earlier))
            after = earlier->wave;
    }

    int by_workload = at_pace(table, move->workload, move->workload_pace);
    int by_budget = at_pace(table, move->budget, move->budget_pace);
    return MAX(after + 1, MAX(by_workload, by_budget));
}

static void enter(struct timetable *table, const struct rebalance_move *move)
{
    const struct meta *meta = move->pod->meta;
    const struct rebalance_move *before = map_get(&table->last_moves, move->workload, NULL);

    table->sizes[move->wave]++;
    fill(table, move->workload, move->wave);
    fill(table, move->budget, move->wave);
    raise_latest(table, NULL, move->pod->node_name, move->wave);
    raise_latest(table, meta->namespace, meta->name, move->wave);
    if (move->beneficiary)
        raise_latest(table, move->beneficiary, NULL, move->wave);
    if (before)
        multimap_remove(&table->moves, meta->namespace, NULL, before);
    multimap_put(&table->moves, meta->namespace, NULL, move);
    map_put(&table->last_moves, move->workload, NULL, move);
}

static int compare_waves(const void *a, const void *b)
{
    const struct rebalance_move *first = a, *second = b;

    return first->wave != second->wave ? COMPARE(first->wave, second->wave)
                                       : objects_compare(&first->pod, &second->pod);
}

void rebalance_arrange_waves(struct rebalance *plan, int32_t wave_size)
{
    AUTO(timetable) table = {.sizes = xcalloc(plan->moves.count + 1, sizeof *table.sizes)};

    VEC_EACH (move, plan->moves) {
        move->wave = earliest_wave(&table, move);
        while (wave_size > 0 && table.sizes[move->wave] >= wave_size)
            move->wave++;
        enter(&table, move);
        plan->wave_count = MAX(plan->wave_count, move->wave);
    }
    VEC_EACH (arrival, plan->arrivals)
        arrival->wave = latest(&table, arrival->beneficiary, NULL);
    VEC_SORT(plan->moves, compare_waves);
}

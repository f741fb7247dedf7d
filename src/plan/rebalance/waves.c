#include "plan/rebalance/waves.h"

#include "plan/rebalance/planner.h"

/* The waves that earlier moves have. */
struct timetable {
    struct map latest; /* by workload, budget, (NULL, node that is left), (namespace, name) and beneficiary */
    struct map filled; /* how many moves a workload or a budget has in its latest wave */
    /* The last move of each workload, by namespace and label. Under no label are those that any pod may
     * concern. */
    struct multimap labelled; /* by its pod's labels */
    struct multimap averse;   /* by the labels that its anti-affinity looks for */
    struct map last_moves;    /* by workload */
    int32_t *sizes;           /* by wave. Each wave has a move, so there are no more of them than of moves */
};

static void timetable_free(struct timetable *table)
{
    map_free(&table->latest);
    map_free(&table->filled);
    multimap_free(&table->labelled);
    multimap_free(&table->averse);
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

/* Adds labels of which every pod that it selects has one; or else NULL, for no label. */
static void add_anchors(const struct selector *selector, struct pointers *anchors)
{
    LIST(requirement) requirements = selector ? selector->requirements : NULL;

    EACH (requirement, requirements) {
        if (requirement->match != MATCH_IN)
            continue;
        EACH (value, requirement->values)
            pointers_add(anchors, label_intern(&(struct label){requirement->key, value}));
        return;
    }
    pointers_add(anchors, NULL);
}

static void add_term_anchors(LIST(pod_term) terms, struct pointers *anchors)
{
    EACH (term, terms)
        add_anchors(term->selector, anchors);
}

static void add_labels(const struct pod *pod, struct pointers *labels)
{
    pointers_add(labels, NULL);
    EACH (label, pod->meta->labels)
        pointers_add(labels, label);
}

/* The latest wave among the moves under these labels that it depends on, or `after` if that is later. */
static int latest_needed(const struct multimap *moves, const struct pointers *labels,
                         const struct rebalance_move *move, int after)
{
    VEC_EACH (label, *labels) {
        MAP_EACH (entry, *multimap_get(moves, move->pod->meta->namespace, *label)) {
            const struct rebalance_move *earlier = entry->value;

            if (earlier->wave > after && depends_on(move, earlier))
                after = earlier->wave;
        }
    }
    return after;
}

static void file_move(struct timetable *table, const struct rebalance_move *move, int sign)
{
    AUTO(pointers) labels = {0};
    AUTO(pointers) shunned = {0};

    add_labels(move->pod, &labels);
    add_term_anchors(move->pod->shape->anti_affinity, &shunned);
    VEC_EACH (label, labels)
        multimap_change(&table->labelled, move->pod->meta->namespace, *label, move, sign);
    VEC_EACH (label, shunned)
        multimap_change(&table->averse, move->pod->meta->namespace, *label, move, sign);
}

static int earliest_wave(const struct timetable *table, const struct rebalance_move *move)
{
    const struct meta *meta = move->pod->meta;
    int after =
        MAX(latest(table, NULL, move->replacement->node_name), latest(table, meta->namespace, meta->name));
    const struct shape *shape = move->replacement->shape;
    AUTO(pointers) sought = {0};
    AUTO(pointers) labels = {0};

    EACH (spread, shape->spreads) {
        if (spread->hard)
            add_anchors(spread->selector, &sought);
    }
    add_term_anchors(shape->affinity, &sought);
    add_term_anchors(shape->anti_affinity, &sought);
    add_labels(move->replacement, &labels);
    after = latest_needed(&table->labelled, &sought, move, after);
    after = latest_needed(&table->averse, &labels, move, after);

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
        file_move(table, before, -1);
    file_move(table, move, 1);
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

#include "control/rebalancer/history.h"

#define REST_MS (30 * MINUTE_MS)
#define HINDRANCE_PATIENCE_MS (3 * MINUTE_MS / 2) /* longer than a killed evacuation's turn lasts */

static void put_number(struct kept_map *numbers, atom workload, int64_t number)
{
    kept_map_put(numbers, workload, NULL, value_intern(&number, sizeof number, 0));
}

static int64_t number_of(const struct kept_map *numbers, atom workload, int64_t fallback)
{
    const int64_t *number = kept_map_get(numbers, workload, NULL);

    return number ? *number : fallback;
}

static void rest(struct rebalance_history *history, atom workload, atom why, int64_t now_ms)
{
    kept_map_put(&history->resting, workload, NULL, why);
    put_number(&history->rests_until, workload, now_ms + REST_MS);
}

static void forget_run(struct rebalance_history *history)
{
    pointers_release(&history->evicted);
    kept_map_free(&history->hindered_since);
    kept_map_free(&history->planned);
    kept_map_free(&history->just_moved);
}

void history_begin_run(struct rebalance_history *history, int64_t now_ms)
{
    forget_run(history);
    for (size_t i = history->resting.map.count; i-- > 0;) {
        atom workload = history->resting.map.items[i].first;

        if (number_of(&history->rests_until, workload, 0) > now_ms)
            continue;
        kept_map_put(&history->rests_until, workload, NULL, NULL);
        kept_map_put(&history->resting, workload, NULL, NULL);
    }
}

void history_free(struct rebalance_history *history)
{
    forget_run(history);
    kept_map_free(&history->resting);
    kept_map_free(&history->rests_until);
}

static void note_hindrance(struct rebalance_history *history, const struct round *round, atom workload)
{
    int64_t now_ms = loop_now_ms(round->runtime->loop);
    int64_t since_ms = number_of(&history->hindered_since, workload, now_ms);

    put_number(&history->hindered_since, workload, since_ms);
    if (now_ms - since_ms >= HINDRANCE_PATIENCE_MS)
        rest(history, workload,
             atom_format("the rebalance has waited in vain for %s",
                         round->hindrance ? round->hindrance : "its turn"),
             now_ms);
}

bool history_note_round(struct rebalance_history *history, const struct round *round, const char *failure)
{
    int64_t now_ms = loop_now_ms(round->runtime->loop);

    kept_map_free(&history->just_moved);
    VEC_EACH (entry, round->moves) {
        const struct rebalance_move *move = &entry->move;
        bool evicted = round_has_evicted(round, entry);

        if (evicted) {
            pointers_add(&history->evicted, value_retain(move->pod));
            kept_map_add(&history->just_moved, move->workload);
            kept_map_put(&history->hindered_since, move->workload, NULL, NULL);
        }
        if (failure)
            rest(history, move->workload, atom_format("the last wave with its workload failed: %s", failure),
                 now_ms);
        else if (evicted && round_has_brought_back(round, entry))
            rest(history, move->workload,
                 atom_format("the replacement of %s came back to %s", object_name(move->pod),
                             move->pod->node_name),
                 now_ms);
    }
    VEC_EACH (entry, round->moves) {
        if (!kept_map_has(&history->just_moved, entry->move.workload))
            note_hindrance(history, round, entry->move.workload);
    }
    return history->just_moved.map.count > 0;
}

bool history_note_plan(struct rebalance_history *history, const struct rebalance *plan, int64_t now_ms)
{
    AUTO(map) counts = {0};
    bool holds_good = true;

    VEC_EACH (move, plan->moves) {
        if (!move->beneficiary) /* new pods may have come to need room */
            map_add(&counts, move->workload, NULL, 1);
    }
    MAP_EACH (entry, counts) {
        if (!kept_map_has(&history->just_moved, entry->first) ||
            (intptr_t)entry->value < number_of(&history->planned, entry->first, INT64_MAX))
            continue;
        rest(history, entry->first, ATOM("the last move in its workload mended nothing"), now_ms);
        holds_good = false;
    }
    kept_map_free(&history->just_moved);
    kept_map_free(&history->planned);
    for (size_t i = 0; !plan->stopped && i < counts.count; i++)
        put_number(&history->planned, counts.items[i].first, (intptr_t)counts.items[i].value);
    return holds_good;
}

#include "control/evacuation/notices.h"

#include "base/clock.h"
#include "control/evacuation/pacing.h"
#include "plan/scale/scale.h"

/* An eviction is sent within GOOD_MS of a renewal, and times out before that renewal lapses. What is left
 * over allows for clocks that differ. */
enum { LIFE_S = 45, RENEW_MS = 10 * 1000, GOOD_MS = 20 * 1000 };

VALUES_BEGIN
/* Without the time at which it lapses. */
struct notice {
    LIST(disturbance) turns;
    LIST(hold) holds;
};
VALUES_END
VALUE_TYPE(notice, holds);

/* One node. Its values are retained. */
struct board {
    const struct notices *notices;
    struct errand errand;
    const struct notice *shown, *sent; /* NULL for an empty one */
    int64_t shown_ms, sent_ms;         /* when each was written */
    bool writing;
};

void notices_free(struct notices *notices)
{
    MAP_EACH (entry, notices->boards) {
        struct board *board = entry->value;

        errand_free(&board->errand);
        value_release(board->shown);
        value_release(board->sent);
        value_release(entry->first);
        free(board);
    }
    map_free(&notices->boards);
    kept_map_free(&notices->holds);
}

void notices_set_holds(struct notices *notices, const struct map *holds)
{
    kept_map_free(&notices->holds);
    MAP_EACH (entry, *holds)
        kept_map_put(&notices->holds, entry->first, NULL, entry->value);
}

/* The turns of a node that has been deleted go on another. */
static bool belongs_on(const struct scope *scope, const struct shortfall *shortfall, atom node)
{
    return !shortfall->preempted_on &&
           (shortfall->node == node || (node == scope->nodes[0] && !list_has(scope->nodes, shortfall->node)));
}

static const struct notice *wanted_on(const struct notices *notices, atom node)
{
    const struct scope *scope = notices->scope;
    struct pointers turns = {0};

    VEC_EACH (shortfall, notices->shortfalls->list) {
        if (belongs_on(scope, shortfall, node))
            pointers_add(&turns, disturbance_intern(&(struct disturbance){.awaited = shortfall->awaited,
                                                                          .pods = shortfall->pods,
                                                                          .evacuation = scope->id,
                                                                          .holder = scope->policy->holder,
                                                                          .stranded = shortfall->waived}));
    }
    struct notice notice = {pointers_to_list(&turns), kept_map_get(&notices->holds, node, NULL)};
    return notice.turns || notice.holds ? notice_intern(&notice) : NULL;
}

enum progress notices_check_node(const struct scope *scope, const struct node *node, struct error *err)
{
    enum holder taker = marks_holder(&node->marks, node->cordoned);

    if (scope->policy->holder == HOLDER_REBALANCE && taker)
        error_set_code(err, ERROR_NODE_TAKEN, "a %s has taken node %s", holder_names[taker],
                       node->meta->name);
    if (scope->policy->holder == HOLDER_REBALANCE)
        return taker ? PROGRESS_FAILED : PROGRESS_DONE;
    if (scope->policy->holder != HOLDER_SCALE_DOWN)
        return node->cordoned ? PROGRESS_DONE
                              : progress_fail(err, "node %s has been uncordoned", node->meta->name);
    return node_has_taint(node, TAINT_TO_BE_DELETED)
               ? PROGRESS_DONE
               : progress_fail(err, "someone has removed the node's taint");
}

static bool is_anothers(void *id, const struct disturbance *turn)
{
    return turn->evacuation != id;
}

static enum progress post(void *context, struct marking *marking, struct error *err)
{
    struct board *board = context;
    const struct scope *scope = board->notices->scope;
    const struct notice *wanted = wanted_on(board->notices, marking->node->meta->name);
    struct notice notice = wanted ? *wanted : (struct notice){0};
    enum holder holder = scope->policy->holder;
    AUTO(pointers) awaits = {0};
    struct pointers turns = {0};

    if (marks_problem(&marking->marks))
        return progress_fail(err, "node %s: %s", marking->node->meta->name, marks_problem(&marking->marks));
    if (!board->notices->drained && notices_check_node(scope, marking->node, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    EACH (undated, notice.turns) {
        struct disturbance turn = *undated;
        turn.until_s = marking->now_s + LIFE_S;
        pointers_add(&turns, disturbance_intern(&turn));
        pointers_add(&awaits, turn.awaited);
    }
    marking_set_disturbances(marking, is_anothers, (void *)scope->id, pointers_to_list(&turns));
    if (!board->notices->drained) {
        struct hold_list holds = {.owner = atom_from(holder_names[holder]),
                                  .holds = notice.holds,
                                  .until_s = marking->now_s + LIFE_S};
        marking->holds = notice.holds ? hold_list_intern(&holds) : NULL;
    }
    /* A drain that is killed still waits for them when it is run again. */
    if (!board->notices->drained && holder_is_maintainer(holder))
        marking->marks.drain =
            drain_record_intern(&(struct drain_record){.awaits = list_from(awaits.items, awaits.count)});
    VALUE_ASSIGN(board->sent, wanted);
    board->sent_ms = scope_now_ms(scope);
    return PROGRESS_DONE;
}

static struct board *board_of(struct notices *notices, atom node)
{
    struct board *board = map_get(&notices->boards, node, NULL);

    if (!board) {
        board = NEW(board);
        *board = (struct board){.notices = notices, .errand = {.runtime = notices->scope->runtime}};
        map_put(&notices->boards, value_retain(node), NULL, board);
    }
    return board;
}

static enum progress keep_up(struct board *board, atom node, struct error *err)
{
    const struct notice *wanted = wanted_on(board->notices, node);
    int64_t now_ms = scope_now_ms(board->notices->scope);
    enum progress progress = PROGRESS_DONE;

    board->writing |= wanted != board->shown || (wanted && now_ms - board->shown_ms >= RENEW_MS);
    if (board->writing)
        progress = node_mark(&board->errand, node, post, board, err);
    if (board->writing && progress == PROGRESS_DONE) {
        board->writing = false;
        VALUE_ASSIGN(board->shown, board->sent);
        board->shown_ms = board->sent_ms;
    }
    /* A write that is under way may be about to show something else. */
    bool good =
        board->shown == wanted && board->sent == wanted && (!wanted || now_ms - board->shown_ms < GOOD_MS);
    if (progress == PROGRESS_FAILED || progress == PROGRESS_MADE)
        return progress;
    return good ? PROGRESS_DONE : progress == PROGRESS_DONE ? PROGRESS_BUSY : progress;
}

enum progress notices_step(struct notices *notices, struct error *err)
{
    enum progress result = PROGRESS_DONE;

    EACH (node, notices->scope->nodes) {
        struct error why;
        enum progress progress = keep_up(board_of(notices, node), node, &why);

        if (progress == PROGRESS_FAILED)
            scope_blame(notices->scope, DELAY_SERVER, NULL, node);
        if (progress > result && progress >= PROGRESS_WAITING)
            *err = why;
        result = MAX(result, progress);
    }
    return result;
}

struct taking_down {
    const struct notices *notices;
    struct census census;
};

static bool must_stay(void *context, const struct disturbance *turn)
{
    const struct taking_down *taking_down = context;
    const struct scope *scope = taking_down->notices->scope;

    if (turn->evacuation != scope->id)
        return pacing_turn_lasts(scope->runtime->cluster, &taking_down->census, turn);
    VEC_EACH (shortfall, taking_down->notices->shortfalls->list) {
        if (awaited_key(shortfall->awaited) == awaited_key(turn->awaited))
            return shortfall->doubt_until_ms || (shortfall->waived && scope->policy->holder == HOLDER_ROLL);
    }
    return false;
}

void notices_take_down(const struct notices *notices, struct marking *marking)
{
    struct taking_down taking_down = {.notices = notices};

    EACH (turn, marking->marks.disturbing ? marking->marks.disturbing->items : NULL)
        census_want(&taking_down.census, turn->awaited);
    census_take(&taking_down.census, notices->scope->runtime->cluster);
    marking_set_disturbances(marking, must_stay, &taking_down, NULL);
    if (notices->scope->policy->holder != HOLDER_REBALANCE ||
        (marking->holds && marking->holds->owner == HOLD_FOR_REBALANCE))
        marking->holds = NULL;
    census_free(&taking_down.census);
}

LIST(awaited) notices_stranded_on(const struct notices *notices, atom node)
{
    struct pointers awaits = {0};

    VEC_EACH (shortfall, notices->shortfalls->list) {
        if (notices->scope->policy->holder == HOLDER_ROLL && shortfall->waived &&
            belongs_on(notices->scope, shortfall, node))
            pointers_add(&awaits, shortfall->awaited);
    }
    return pointers_to_list(&awaits);
}

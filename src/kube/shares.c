#include "kube/shares.h"

#include "base/map.h"

#include <math.h>

#define PATIENCE_US (SHARES_PATIENCE_MS * INT64_C(1000))

enum {
    ALLOWANCE_STEP = 3, /* for each answer: 1, 4, 16, 64 */
    MOST_ALLOWANCE = 256,
    FEW_OVERDUE = 4,        /* so few may be chance */
    LAGGING_US = 50 * 1000, /* of a flow's best answer */
    NEARBY_US = 50 * 1000,  /* a quicker best may be all queueing, which more slots would only add to */
    BEST_LASTS_US = 10 * 1000 * 1000,
    LONGEST_QUEUEING_US = 2 * 1000 * 1000, /* an answer that takes longer has waited for something else */
    IDLE_FLOW_US = 2 * 1000 * 1000,
    CAUTION_US = 30 * 1000 * 1000, /* after a refusal, a pool grows by one slot in each PATIENCE_US */
    REST_US = 100 * 1000,          /* after a refusal of the only request in flight */
};

/* The least that a request has taken lately, which is taken to be its time without queueing. */
struct best {
    int64_t us, next_us, since_us;
};

struct flow {
    atom namespace, kind; /* retained */
    struct heap waiting;
    TAILQ_ENTRY(flow) idle_link;
    size_t tickets, in_flight, overdue, allowance;
    uint64_t id, turn;
    struct best best[POOL_COUNT];
    int64_t paused_until_us, idle_since_us, answered_us;
    bool is_slow, is_throttled;
    bool can_be_prompt; /* so if it is slow, the likely cause is a crowded server and not a webhook */
};

struct pool {
    size_t in_flight;
    double limit, first, most;
    double queue;      /* how many should be queueing at the server, so that it never waits for the client */
    double efficiency; /* the part of their time that the last round's requests did not spend queueing */
    int64_t cut_us, grown_us, rests_until_us;
    bool was_cut;

    struct round {
        size_t answers;
        int64_t best_us, took_us;
        bool was_full;
    } round;
};

struct shares {
    struct map flows;   /* by namespace and kind */
    struct map waiting; /* a set of the flows in which some wait */
    TAILQ_HEAD(, flow) idle;
    TAILQ_HEAD(, ticket) young; /* in flight in the prompt pool, oldest first */
    struct pool pools[POOL_COUNT];
    size_t slots;
    uint64_t numbers, turns;
    int64_t now_us;      /* as it was last told */
    uint64_t refused_id; /* of the flow that had the last answer, if that was a refusal; or 0 */
};

struct shares *shares_new(size_t slots)
{
    struct shares *shares = NEW(shares);
    double start = (double)slots;

    shares->slots = slots;
    shares->pools[POOL_PROMPT] =
        (struct pool){.limit = start, .first = start, .most = 3 * start, .queue = start * 3 / 4};
    shares->pools[POOL_SLOW] =
        (struct pool){.limit = start, .first = start, .most = 2 * start, .queue = start / 4};
    TAILQ_INIT(&shares->idle);
    TAILQ_INIT(&shares->young);
    return shares;
}

static void flow_free(struct flow *flow)
{
    heap_free(&flow->waiting);
    value_release(flow->namespace);
    value_release(flow->kind);
    free(flow);
}

void shares_free(struct shares *shares)
{
    if (!shares)
        return;
    MAP_EACH (entry, shares->flows)
        flow_free(entry->value);
    map_free(&shares->flows);
    map_free(&shares->waiting);
    free(shares);
}

static struct ticket *ticket_of(const struct heap_link *link)
{
    return (struct ticket *)link;
}

static bool leaves_sooner(const struct heap_link *a, const struct heap_link *b)
{
    const struct ticket *first = ticket_of(a), *second = ticket_of(b);

    return first->rank != second->rank ? first->rank < second->rank : first->number < second->number;
}

void shares_join(struct shares *shares, struct ticket *ticket, atom namespace, atom kind)
{
    struct flow *flow = map_get(&shares->flows, namespace, kind);

    if (!flow) {
        flow = NEW(flow);
        *flow = (struct flow){.namespace = value_retain(namespace),
                              .kind = value_retain(kind),
                              .waiting.before = leaves_sooner,
                              .allowance = 1,
                              .turn = ++shares->turns};
        flow->id = flow->turn;
        map_put(&shares->flows, namespace, kind, flow);
    } else if (flow->tickets == 0) {
        TAILQ_REMOVE(&shares->idle, flow, idle_link);
    }
    flow->tickets++;
    *ticket = (struct ticket){.flow = flow, .rank = ticket->rank, .number = shares->numbers++};
}

void shares_queue(struct shares *shares, struct ticket *ticket)
{
    ticket->state = TICKET_WAITING;
    heap_push(&ticket->flow->waiting, &ticket->link);
    map_put(&shares->waiting, ticket->flow, NULL, ticket->flow);
}

static void set_aside(struct shares *shares, struct ticket *ticket)
{
    struct flow *flow = ticket->flow;

    if (ticket->state == TICKET_WAITING) {
        heap_remove(&flow->waiting, &ticket->link);
        if (flow->waiting.links.count == 0)
            map_remove(&shares->waiting, flow, NULL);
    } else if (ticket->state == TICKET_SENT) {
        shares->pools[ticket->pool].in_flight--;
        flow->in_flight--;
        if (ticket->pool == POOL_PROMPT)
            TAILQ_REMOVE(&shares->young, ticket, young_link);
        else
            flow->overdue--;
    }
    ticket->state = TICKET_ASIDE;
}

static void let_idle(struct shares *shares, struct flow *flow, int64_t now_us)
{
    flow->idle_since_us = now_us;
    TAILQ_INSERT_TAIL(&shares->idle, flow, idle_link);
}

void shares_leave(struct shares *shares, struct ticket *ticket, int64_t now_us)
{
    set_aside(shares, ticket);
    if (--ticket->flow->tickets == 0)
        let_idle(shares, ticket->flow, now_us);
    ticket->flow = NULL;
}

void shares_pass_time(struct shares *shares, int64_t now_us)
{
    shares->now_us = now_us;
    for (struct ticket *ticket;
         (ticket = TAILQ_FIRST(&shares->young)) && now_us - ticket->sent_us >= PATIENCE_US;) {
        TAILQ_REMOVE(&shares->young, ticket, young_link);
        shares->pools[POOL_PROMPT].in_flight--;
        shares->pools[POOL_SLOW].in_flight++;
        ticket->pool = POOL_SLOW;
        ticket->flow->overdue++;
        ticket->flow->is_slow = true;
        if (!ticket->flow->is_throttled) /* its pool bounds it now */
            ticket->flow->allowance = MOST_ALLOWANCE;
    }
    for (struct flow *flow = TAILQ_FIRST(&shares->idle), *next;
         flow && now_us - flow->idle_since_us >= IDLE_FLOW_US; flow = next) {
        next = TAILQ_NEXT(flow, idle_link);
        TAILQ_REMOVE(&shares->idle, flow, idle_link);
        if (flow->paused_until_us > now_us)
            let_idle(shares, flow, now_us);
        else
            flow_free(map_remove(&shares->flows, flow->namespace, flow->kind));
    }
}

size_t shares_limit(const struct shares *shares, enum slot_pool pool)
{
    return (size_t)shares->pools[pool].limit;
}

static enum slot_pool pool_of(const struct flow *flow)
{
    return flow->is_slow ? POOL_SLOW : POOL_PROMPT;
}

static bool may_send(const struct shares *shares, const struct flow *flow, int64_t now_us)
{
    const struct pool *pool = &shares->pools[pool_of(flow)];
    size_t slow = shares->pools[POOL_SLOW].in_flight, limit = shares_limit(shares, pool_of(flow));

    if (flow->in_flight >= flow->allowance || now_us < MAX(flow->paused_until_us, pool->rests_until_us))
        return false;
    if (!flow->is_slow)
        return pool->in_flight < limit && pool->in_flight + slow < 4 * shares->slots;

    /* One that has recovered needs a slot to show it. */
    return slow < limit || (flow->in_flight == 0 && !flow->is_throttled && slow < shares->slots * 5 / 2);
}

static struct ticket *head_of(const struct flow *flow)
{
    return ticket_of(heap_top(&flow->waiting));
}

static bool goes_before(const struct flow *a, const struct flow *b)
{
    if ((head_of(a)->rank < 0) != (head_of(b)->rank < 0))
        return head_of(a)->rank < 0;
    return a->in_flight != b->in_flight ? a->in_flight < b->in_flight : a->turn < b->turn;
}

struct ticket *shares_next(const struct shares *shares, int64_t now_us)
{
    const struct flow *first = NULL;

    MAP_EACH (entry, shares->waiting) {
        if (may_send(shares, entry->value, now_us) && (!first || goes_before(entry->value, first)))
            first = entry->value;
    }
    return first ? head_of(first) : NULL;
}

void shares_send(struct shares *shares, struct ticket *ticket, int64_t now_us)
{
    struct flow *flow = ticket->flow;
    struct pool *pool = &shares->pools[pool_of(flow)];

    set_aside(shares, ticket);
    ticket->state = TICKET_SENT;
    ticket->pool = pool_of(flow);
    ticket->sent_us = now_us;
    ticket->is_probe = flow->allowance == 1;
    flow->in_flight++;
    flow->turn = ++shares->turns;
    pool->round.was_full |= ++pool->in_flight >= shares_limit(shares, ticket->pool);
    if (flow->is_slow)
        flow->overdue++;
    else
        TAILQ_INSERT_TAIL(&shares->young, ticket, young_link);
}

int64_t shares_next_due_us(const struct shares *shares, int64_t now_us)
{
    const struct ticket *oldest = TAILQ_FIRST(&shares->young);
    int64_t due_us = oldest ? oldest->sent_us + PATIENCE_US : INT64_MAX;

    MAP_EACH (entry, shares->waiting) {
        const struct flow *flow = entry->value;
        int64_t resumes_us = MAX(flow->paused_until_us, shares->pools[pool_of(flow)].rests_until_us);
        if (resumes_us > now_us)
            due_us = MIN(due_us, resumes_us);
        if (flow->is_slow && flow->answered_us + LONGEST_QUEUEING_US > now_us) /* it may stall then */
            due_us = MIN(due_us, flow->answered_us + LONGEST_QUEUEING_US);
    }
    return due_us;
}

/* By Little's law, `limit * efficiency` requests were being served, and the others only queued. */
static void resize(struct pool *pool, int64_t now_us)
{
    pool->efficiency = (double)pool->round.best_us / (double)pool->round.took_us;

    double change = (pool->limit * pool->efficiency + pool->queue - pool->limit) / 2;
    if (change > 0 && !pool->round.was_full)
        change = 0;
    if (change > 0 && pool->was_cut && now_us - pool->cut_us < CAUTION_US)
        change = now_us - pool->grown_us >= PATIENCE_US ? fmin(change, 1) : 0;
    if (change > 0)
        pool->grown_us = now_us;

    bool is_nearby = pool->round.best_us < NEARBY_US * (int64_t)pool->round.answers;
    pool->limit = fmin(fmax(pool->limit + change, 1), is_nearby ? pool->first : pool->most);
    pool->round = (struct round){0};
}

static void measure(struct pool *pool, struct best *best, int64_t took_us, int64_t now_us)
{
    if (best->us == 0) { /* there is nothing to compare it with */
        *best = (struct best){took_us, took_us, now_us};
        return;
    }
    if (now_us - best->since_us >= BEST_LASTS_US)
        *best = (struct best){best->next_us, took_us, now_us};
    best->us = MIN(best->us, took_us);
    best->next_us = MIN(best->next_us, took_us);
    pool->round.best_us += best->us;
    pool->round.took_us += took_us;
    if ((double)++pool->round.answers >= pool->limit)
        resize(pool, now_us);
}

void shares_answered(struct shares *shares, struct ticket *ticket, bool succeeded, int64_t now_us)
{
    struct flow *flow = ticket->flow;
    int64_t took_us = MAX(now_us - ticket->sent_us, 1);
    enum slot_pool pool = took_us < PATIENCE_US ? POOL_PROMPT : POOL_SLOW;

    set_aside(shares, ticket);
    shares->refused_id = 0;
    flow->answered_us = now_us;
    flow->is_throttled = false;
    flow->is_slow = pool == POOL_SLOW || flow->overdue >= FEW_OVERDUE;
    flow->allowance = MIN(flow->allowance + ALLOWANCE_STEP, MOST_ALLOWANCE);
    if (succeeded && (pool == POOL_PROMPT || !flow->can_be_prompt)) /* a crowded server must not get more */
        measure(&shares->pools[pool], &flow->best[pool], took_us, now_us);

    const struct best *prompt = &flow->best[POOL_PROMPT];
    flow->can_be_prompt =
        prompt->us > 0 && now_us - prompt->since_us < 3 * BEST_LASTS_US && took_us < LONGEST_QUEUEING_US;
}

/* Requests that left before the last cut say nothing of the new limit. */
static void cut(struct pool *pool, const struct ticket *refused, int64_t now_us)
{
    if (pool->limit < 2)
        pool->rests_until_us = now_us + REST_US;
    if (pool->was_cut && refused->sent_us < pool->cut_us)
        return;
    pool->limit = fmax(pool->limit / 2, 1);
    pool->cut_us = pool->grown_us = now_us;
    pool->was_cut = true;
    pool->round = (struct round){0};
}

/* The server has queues for each namespace, so one flow's lone request may be refused while it has room. */
void shares_throttled(struct shares *shares, struct ticket *ticket, int64_t retry_after_us, int64_t now_us)
{
    struct flow *flow = ticket->flow;
    bool is_load = retry_after_us >= 0; /* the server always names a time, and a webhook hardly ever */

    if (is_load && (!ticket->is_probe || (shares->refused_id && shares->refused_id != flow->id)))
        cut(&shares->pools[ticket->pool], ticket, now_us);
    if (ticket->is_probe || !is_load)
        flow->paused_until_us = now_us + MAX(retry_after_us, REST_US);
    set_aside(shares, ticket);
    shares->refused_id = is_load ? flow->id : 0;
    flow->is_throttled = true;
    flow->allowance = 1;
}

static bool is_held_up(const struct flow *flow)
{
    bool awaits_answers = flow->in_flight >= flow->allowance && flow->tickets > flow->in_flight;
    bool has_backlog = flow->tickets > MOST_ALLOWANCE;

    return flow->is_slow || flow->is_throttled || awaits_answers || has_backlog ||
           flow->best[POOL_PROMPT].us >= LAGGING_US;
}

static bool is_stalled(const struct flow *flow, int64_t now_us)
{
    bool only_queues = flow->can_be_prompt && now_us - flow->answered_us < LONGEST_QUEUEING_US;

    return flow->is_throttled || (flow->is_slow && !only_queues);
}

struct flow_state shares_flow(const struct shares *shares, atom namespace, atom kind, int64_t now_us)
{
    const struct flow *flow = map_get(&shares->flows, namespace, kind);

    if (!flow || flow->tickets == 0)
        return (struct flow_state){0};
    return (struct flow_state){flow->tickets - flow->in_flight, is_held_up(flow), is_stalled(flow, now_us)};
}

size_t shares_waiting_in_line(const struct shares *shares)
{
    size_t count = 0;

    MAP_EACH (entry, shares->waiting) {
        const struct flow *flow = entry->value;
        count += is_stalled(flow, shares->now_us) ? 0 : flow->waiting.links.count;
    }
    return count;
}

bool shares_keep_server_busy(const struct shares *shares)
{
    const struct pool *pool = &shares->pools[POOL_PROMPT];
    double queueing = (double)pool->in_flight * (1 - pool->efficiency);

    MAP_EACH (entry, shares->waiting) {
        const struct flow *flow = entry->value;
        queueing += flow->can_be_prompt ? (double)flow->overdue : 0;
    }
    return queueing > (double)shares->slots / 4;
}

#include "engine/queue.h"

#include "base/work.h"
#include "engine/plugins/plugins.h"

static struct queued *entry_of(const struct heap_link *link)
{
    return (struct queued *)link;
}

static struct queued *early_entry_of(const struct heap_link *early_link)
{
    return early_link ? entry_of(early_link - 1) : NULL;
}

static bool more_important(const struct heap_link *a, const struct heap_link *b)
{
    int32_t first = entry_of(a)->pod->shape->priority, second = entry_of(b)->pod->shape->priority;

    if (entry_of(a)->goes_first != entry_of(b)->goes_first)
        return entry_of(a)->goes_first;
    return first != second ? first > second : entry_of(a)->turn < entry_of(b)->turn;
}

static bool due_sooner(const struct heap_link *a, const struct heap_link *b)
{
    return entry_of(a)->due_ms < entry_of(b)->due_ms;
}

static bool early_sooner(const struct heap_link *a, const struct heap_link *b)
{
    return early_entry_of(a)->early_ms < early_entry_of(b)->early_ms;
}

void queue_init(struct queue *queue, struct queue_options options)
{
    *queue = (struct queue){.options = options, .early.before = early_sooner};
    queue->heaps[QUEUE_ACTIVE].before = queue->heaps[QUEUE_DEFERRED].before = more_important;
    queue->heaps[QUEUE_BACKOFF].before = queue->heaps[QUEUE_PARKED].before = due_sooner;
}

void queue_free(struct queue *queue)
{
    while (queue->entries.count > 0)
        queue_remove(queue, ((struct queued *)queue->entries.items[0].value)->pod);
    for (enum queue_state state = 0; state < QUEUE_STATE_COUNT; state++)
        heap_free(&queue->heaps[state]);
    heap_free(&queue->early);
    map_free(&queue->contenders);
}

static void count_contender(struct queue *queue, const struct queued *entry, int change)
{
    if (entry->state == QUEUE_ACTIVE || entry->state == QUEUE_BACKOFF)
        map_add(&queue->contenders, entry->pod->meta->namespace, NULL, change);
}

static void leave(struct queue *queue, struct queued *entry)
{
    count_contender(queue, entry, -1);
    if (queue->heaps[entry->state].before)
        heap_remove(&queue->heaps[entry->state], &entry->link);
    if (entry->state == QUEUE_BACKOFF)
        heap_remove(&queue->early, &entry->early_link);
    if (--queue->counts[entry->state] == 0 && entry->state == QUEUE_PARKED)
        queue->awaited = 0;
}

static void enter(struct queue *queue, struct queued *entry, enum queue_state state, const char *cause)
{
    entry->state = state;
    queue->counts[state]++;
    count_contender(queue, entry, 1);
    if (queue->heaps[state].before)
        heap_push(&queue->heaps[state], &entry->link);
    if (state == QUEUE_BACKOFF)
        heap_push(&queue->early, &entry->early_link);
    if (state == QUEUE_PARKED && entry->rejectors)
        queue->awaited |= changes_awaited(entry->rejectors);
    if (cause && queue->options.moved)
        queue->options.moved(state, cause);
}

static struct queued *move(struct queue *queue, struct queued *entry, enum queue_state state,
                           const char *cause)
{
    work_step();
    if (entry) {
        leave(queue, entry);
        enter(queue, entry, state, cause);
    }
    return entry;
}

static struct queued *top(const struct queue *queue, enum queue_state state)
{
    return entry_of(heap_top(&queue->heaps[state]));
}

struct queued *queue_find(const struct queue *queue, const struct pod *pod)
{
    struct queued *entry = map_get(&queue->entries, pod->meta->namespace, pod->meta->name);

    return entry && entry->pod->meta->uid == pod->meta->uid ? entry : NULL;
}

void queue_remove(struct queue *queue, const struct pod *pod)
{
    struct queued *entry = map_remove(&queue->entries, pod->meta->namespace, pod->meta->name);

    if (!entry)
        return;
    leave(queue, entry);
    value_release(entry->pod);
    free(entry);
}

static void add(struct queue *queue, const struct pod *pod, bool gated, int64_t now_ms)
{
    struct queued *entry = NEW(queued);

    *entry = (struct queued){.pod = value_retain(pod), .turn = queue->turns++, .added_ms = now_ms};
    map_put(&queue->entries, pod->meta->namespace, pod->meta->name, entry);
    enter(queue, entry, gated ? QUEUE_GATED : QUEUE_ACTIVE, "UnschedulablePodAdd");
}

void queue_put(struct queue *queue, const struct pod *pod, bool gated, int64_t now_ms)
{
    struct queued *entry = queue_find(queue, pod);

    if (!entry || gated != (entry->state == QUEUE_GATED) ||
        entry->pod->shape->priority != pod->shape->priority) {
        queue_remove(queue, pod);
        add(queue, pod, gated, now_ms);
        return;
    }
    bool asks_otherwise = entry->pod->shape != pod->shape || entry->pod->unreadable != pod->unreadable ||
                          entry->pod->meta->labels != pod->meta->labels ||
                          entry->pod->made_claims != pod->made_claims;
    VALUE_ASSIGN(entry->pod, pod);
    if (asks_otherwise)
        queue_unpark(queue, entry, "UnschedulablePodUpdate");
}

static void start_backoff(struct queue *queue, struct queued *entry, const char *cause)
{
    int64_t backoff_ms = queue->options.initial_backoff_ms;

    work_step(); /* all that are parked may wake at once */
    for (int i = entry->errors ? entry->errors : entry->failures;
         i > 1 && backoff_ms < queue->options.max_backoff_ms; i--)
        backoff_ms *= 2;
    backoff_ms = MIN(backoff_ms, queue->options.max_backoff_ms);
    leave(queue, entry);
    entry->due_ms = entry->failed_ms + backoff_ms;
    entry->early_ms = entry->errors ? entry->due_ms : entry->failed_ms + backoff_ms / 10;
    if (entry->pod->nominated_node && !entry->errors) /* its room is being kept empty meanwhile */
        entry->due_ms = entry->early_ms = entry->failed_ms;
    enter(queue, entry, QUEUE_BACKOFF, cause);
}

void queue_unpark(struct queue *queue, struct queued *entry, const char *cause)
{
    if (entry->state == QUEUE_PARKED)
        start_backoff(queue, entry, cause);
}

struct queued *queue_peek(struct queue *queue, int64_t now_ms)
{
    struct queued *entry;

    while ((entry = top(queue, QUEUE_PARKED)) && entry->due_ms <= now_ms)
        start_backoff(queue, entry, "UnschedulableTimeout");
    while ((entry = top(queue, QUEUE_BACKOFF)) && entry->due_ms <= now_ms)
        move(queue, entry, QUEUE_ACTIVE, "BackoffComplete");
    if (!(entry = top(queue, QUEUE_ACTIVE)) && (entry = early_entry_of(heap_top(&queue->early))) &&
        entry->early_ms > now_ms)
        return NULL;
    return entry;
}

struct queued *queue_peek_deferred(const struct queue *queue)
{
    return top(queue, QUEUE_DEFERRED);
}

void queue_claim(struct queue *queue, struct queued *entry)
{
    move(queue, entry, QUEUE_TAKEN, NULL);
}

static void note_failure(struct queue *queue, struct queued *entry, int64_t now_ms)
{
    queue_claim(queue, entry); /* out of any heap, since its order changes */
    entry->failed_ms = now_ms;
    entry->turn = queue->turns++;
}

void queue_park(struct queue *queue, struct queued *entry, unsigned rejectors, int64_t wake_ms,
                int64_t now_ms)
{
    note_failure(queue, entry, now_ms);
    entry->failures++;
    entry->errors = 0;
    entry->rejectors = rejectors;
    entry->due_ms = MIN(wake_ms, now_ms + queue->options.max_parked_ms);
    move(queue, entry, QUEUE_PARKED, "ScheduleAttemptFailure");
}

void queue_back_off(struct queue *queue, struct queued *entry, int64_t now_ms)
{
    note_failure(queue, entry, now_ms);
    entry->errors++;
    start_backoff(queue, entry, "ScheduleAttemptFailure");
}

void queue_defer(struct queue *queue, struct queued *entry)
{
    move(queue, entry, QUEUE_DEFERRED, NULL);
}

void queue_follow(struct queue *queue, struct queued *entry)
{
    move(queue, entry, QUEUE_FOLLOWING, NULL);
}

void queue_put_first(struct queue *queue, struct queued *entry, bool goes_first, int64_t now_ms)
{
    leave(queue, entry);
    entry->first_since_ms = now_ms;
    entry->goes_first = goes_first;
    enter(queue, entry, entry->state, NULL);
}

void queue_activate(struct queue *queue, struct queued *entry)
{
    if (entry->state != QUEUE_GATED && entry->state != QUEUE_ACTIVE)
        move(queue, entry, QUEUE_ACTIVE, "ForceActivate");
}

static const char *cause_of(const struct change *change)
{
    const char *verb = change->after ? "Update" : "Delete";
    enum kind kind = meta_of(change->after ? change->after : change->before)->kind;

    return atom_format("%s%s", kind == KIND_POD ? "assignedPod" : kinds[kind].name,
                       change->before ? verb : "Add");
}

void queue_notice(struct queue *queue, const struct change *change)
{
    AUTO(pointers) helped = {0};

    if (!(queue->awaited & change->types))
        return;
    VEC_EACH (link, queue->heaps[QUEUE_PARKED].links) {
        const struct queued *entry = entry_of(*link);
        unsigned for_others = entry->leads_gang ? entry->rejectors & ~PLUGIN_BIT(PLUGIN_GANG) : 0;
        work_step();
        if ((for_others && changes_awaited(for_others) & change->types) ||
            (entry->rejectors && change_may_help(change, entry->pod, entry->rejectors)))
            pointers_add(&helped, entry);
    }
    const char *cause = helped.count > 0 ? cause_of(change) : NULL;
    VEC_EACH (entry, helped)
        start_backoff(queue, (struct queued *)*entry, cause);
}

int64_t queue_next_due_ms(const struct queue *queue)
{
    const struct queued *parked = top(queue, QUEUE_PARKED),
                        *backing_off = early_entry_of(heap_top(&queue->early));

    return MIN(parked ? parked->due_ms : INT64_MAX, backing_off ? backing_off->early_ms : INT64_MAX);
}

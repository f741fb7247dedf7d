#include "engine/node_views.h"

enum { SETS_KEPT = 16384, TOPOLOGIES_KEPT = 512 };

struct view {
    struct cached cached;
    const void *input;
    uint64_t changes_seen;
    size_t capacity;
};

struct set_view {
    struct view view;
    const struct node_test *test;
    struct bitset set;
};

struct topology_view {
    struct view view;
    struct topology topology;
};

static void free_set(void *context, struct cached *item)
{
    (void)context;
    free(((struct set_view *)item)->set.words);
    free(item);
}

static void clear_topology(struct topology *topology)
{
    VEC_EACH (domain, topology->domains)
        value_release(domain->value);
    free(topology->domain_of);
    free(topology->labelled.words);
    for (size_t number = 0; number < DOMAIN_SETS; number++)
        free(topology->members[number].words);
    VEC_FREE(topology->domains);
    VEC_FREE(topology->unused);
    map_free(&topology->numbers);
    *topology = (struct topology){0};
}

static void free_topology(void *context, struct cached *item)
{
    (void)context;
    clear_topology(&((struct topology_view *)item)->topology);
    free(item);
}

void node_views_init(struct node_views *views, struct nodes *nodes)
{
    *views = (struct node_views){.nodes = nodes,
                                 .sets = {.limit = SETS_KEPT, .evict = free_set},
                                 .topologies = {.limit = TOPOLOGIES_KEPT, .evict = free_topology}};
}

static bool must_rebuild(const struct view *view, const struct nodes *nodes)
{
    return view->capacity != nodes->capacity || nodes->changes - view->changes_seen > NODE_CHANGES_KEPT;
}

static void mark_current(struct view *view, const struct nodes *nodes)
{
    view->capacity = nodes->capacity;
    view->changes_seen = nodes->changes;
}

/* Calls `update` for each slot that the view has not seen as it is now. */
static void catch_up(struct view *view, const struct nodes *nodes,
                     void (*update)(struct view *view, size_t slot, const struct node *node))
{
    if (must_rebuild(view, nodes)) {
        BITSET_EACH (slot, nodes->present)
            update(view, slot, nodes->hosts[slot]->node);
    } else {
        for (uint64_t change = view->changes_seen; change < nodes->changes; change++) {
            size_t slot = nodes->changed[change % NODE_CHANGES_KEPT];
            update(view, slot, nodes->hosts[slot] ? nodes->hosts[slot]->node : NULL);
        }
    }
    mark_current(view, nodes);
}

static struct bitset empty_set(const struct nodes *nodes)
{
    return (struct bitset){xcalloc(nodes->present.word_count, sizeof(uint64_t)), nodes->present.word_count};
}

static void update_set(struct view *view, size_t slot, const struct node *node)
{
    struct set_view *self = (struct set_view *)view;

    bitset_set(self->set, slot, node && self->test->passes(view->input, node));
}

struct bitset node_views_set(struct node_views *views, const struct node_test *test, const void *input)
{
    struct set_view *self = cache_get(&views->sets, input, test);

    if (!self) {
        self = NEW(set_view);
        self->view.input = input;
        self->test = test;
        cache_put(&views->sets, input, test, &self->view.cached);
    }
    if (must_rebuild(&self->view, views->nodes)) {
        free(self->set.words);
        self->set = empty_set(views->nodes);
        if (test->narrow) {
            bitset_assign(self->set, views->nodes->present);
            test->narrow(views, input, self->set);
            mark_current(&self->view, views->nodes);
        }
    }
    catch_up(&self->view, views->nodes, update_set);
    return self->set;
}

static uint32_t join_domain(struct topology *topology, atom value, size_t slot)
{
    uint32_t number = (uint32_t)map_count_of(&topology->numbers, value, NULL);

    if (number == 0) {
        if (topology->unused.count > 0) {
            number = topology->unused.items[--topology->unused.count];
        } else {
            number = (uint32_t)topology->domains.count;
            VEC_PUSH(topology->domains, (struct domain){0});
        }
        topology->domains.items[number].value = value_retain(value);
        map_add(&topology->numbers, value, NULL, number);
    }
    topology->shared += ++topology->domains.items[number].nodes == 2;
    topology->domains.items[number].slot_sum += slot;
    if (number < DOMAIN_SETS)
        bitset_set(topology->members[number], slot, true);
    return number;
}

static void leave_domain(struct topology *topology, size_t slot)
{
    uint32_t number = topology->domain_of[slot];
    struct domain *domain = &topology->domains.items[number];

    if (number == 0)
        return;
    domain->slot_sum -= slot;
    if (number < DOMAIN_SETS)
        bitset_set(topology->members[number], slot, false);
    topology->shared -= domain->nodes == 2;
    if (--domain->nodes > 0)
        return;
    map_remove(&topology->numbers, domain->value, NULL);
    VALUE_ASSIGN(domain->value, NULL);
    VEC_PUSH(topology->unused, number);
}

static void update_topology(struct view *view, size_t slot, const struct node *node)
{
    struct topology *topology = &((struct topology_view *)view)->topology;
    const struct label *label = node ? labels_find(node->meta->labels, view->input) : NULL;

    leave_domain(topology, slot);
    topology->domain_of[slot] = label ? join_domain(topology, label->value, slot) : 0;
    bitset_set(topology->labelled, slot, label != NULL);
}

const struct topology *node_views_topology(struct node_views *views, atom key)
{
    struct topology_view *self = cache_get(&views->topologies, key, NULL);

    if (!self) {
        self = NEW(topology_view);
        self->view.input = key;
        cache_put(&views->topologies, key, NULL, &self->view.cached);
    }
    if (must_rebuild(&self->view, views->nodes)) {
        clear_topology(&self->topology);
        self->topology.domain_of = xcalloc(views->nodes->capacity, sizeof(uint32_t));
        self->topology.labelled = empty_set(views->nodes);
        for (size_t number = 1; number < DOMAIN_SETS; number++)
            self->topology.members[number] = empty_set(views->nodes);
        VEC_PUSH(self->topology.domains, (struct domain){0});
    }
    catch_up(&self->view, views->nodes, update_topology);
    return &self->topology;
}

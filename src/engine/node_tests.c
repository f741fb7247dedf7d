#include "engine/node_tests.h"

#include "engine/columns.h"

static struct bitset empty_like(struct bitset nodes)
{
    return (struct bitset){xcalloc(nodes.word_count, sizeof *nodes.words), nodes.word_count};
}

/* Adds to `found` those of `nodes` whose value is one of `values`. */
static void find_valued(const struct topology *topology, atom_list values, struct bitset nodes,
                        struct bitset found)
{
    int32_t *wanted = NULL; /* by domain; only those with several nodes need a pass over the column */

    EACH (value, values) {
        size_t number = (size_t)map_count_of(&topology->numbers, value, NULL);
        const struct domain *domain = &topology->domains.items[number];
        if (domain->nodes == 1) {
            bitset_set(found, domain->slot_sum, true);
        } else if (domain->nodes > 1) {
            wanted = wanted ? wanted : xcalloc(topology->domains.count, sizeof *wanted);
            wanted[number] = 1;
        }
    }
    if (!wanted)
        return;
    struct bitset more = empty_like(nodes);
    bitset_assign(more, nodes);
    column_keep_by_domain(wanted, topology->domain_of, 1, more);
    bitset_unite(found, more);
    free(more.words);
    free(wanted);
}

static void narrow_by_comparison(const struct topology *topology, const struct requirement *requirement,
                                 struct bitset nodes)
{
    int32_t *wanted = xcalloc(topology->domains.count, sizeof *wanted);

    for (size_t number = 1; number < topology->domains.count; number++)
        wanted[number] = requirement_matches_value(requirement, topology->domains.items[number].value);
    column_keep_by_domain(wanted, topology->domain_of, 1, nodes);
    free(wanted);
}

static void narrow_by_label(struct node_views *views, const struct requirement *requirement,
                            struct bitset nodes)
{
    const struct topology *topology = node_views_topology(views, requirement->key);

    if (requirement->match == MATCH_IN || requirement->match == MATCH_NOT_IN) {
        struct bitset listed = empty_like(nodes);
        find_valued(topology, requirement->values, nodes, listed);
        (requirement->match == MATCH_IN ? bitset_intersect : bitset_subtract)(nodes, listed);
        free(listed.words);
    } else if (requirement->match == MATCH_EXISTS || requirement->match == MATCH_DOES_NOT_EXIST) {
        (requirement->match == MATCH_EXISTS ? bitset_intersect : bitset_subtract)(nodes, topology->labelled);
    } else {
        narrow_by_comparison(topology, requirement, nodes);
    }
}

static void narrow_by_name(const struct nodes *table, const struct requirement *requirement,
                           struct bitset nodes)
{
    if (requirement->match != MATCH_IN && requirement->match != MATCH_NOT_IN) {
        BITSET_EACH (slot, nodes)
            bitset_set(nodes, slot, requirement_matches_value(requirement, table->hosts[slot]->name));
        return;
    }
    struct bitset listed = empty_like(nodes);
    EACH (name, requirement->values) {
        const struct host *host = nodes_find(table, name);
        if (host)
            bitset_set(listed, host->slot, true);
    }
    (requirement->match == MATCH_IN ? bitset_intersect : bitset_subtract)(nodes, listed);
    free(listed.words);
}

static void narrow_by_term(struct node_views *views, const void *input, struct bitset nodes)
{
    const struct node_term *term = input;

    if (!term->labels && !term->names)
        bitset_subtract(nodes, views->nodes->present);
    EACH (requirement, term->names)
        narrow_by_name(views->nodes, requirement, nodes);
    EACH (requirement, term->labels)
        narrow_by_label(views, requirement, nodes);
}

static void narrow_by_selector(struct node_views *views, const void *input, struct bitset nodes)
{
    const struct node_selector *selector = input;

    if (!selector)
        return;
    EACH (requirement, selector->all_of)
        narrow_by_label(views, requirement, nodes);
    if (!selector->any_of)
        return;
    struct bitset any = empty_like(nodes), one = empty_like(nodes);
    EACH (term, selector->any_of) {
        bitset_assign(one, nodes);
        narrow_by_term(views, term, one);
        bitset_unite(any, one);
    }
    bitset_assign(nodes, any);
    free(any.words);
    free(one.words);
}

static void narrow_by_labels(struct node_views *views, const void *input, struct bitset nodes)
{
    const struct selector *selector = input;

    if (!selector)
        bitset_subtract(nodes, views->nodes->present);
    EACH (requirement, selector ? selector->requirements : NULL)
        narrow_by_label(views, requirement, nodes);
}

static void narrow_by_tolerations(struct node_views *views, const void *tolerations, struct bitset nodes)
{
    if (views->nodes->hard_taints.bearers.keys.count == 0)
        return;
    int32_t *untolerated = xcalloc(views->nodes->capacity, sizeof *untolerated);
    struct bitset barred = empty_like(nodes);

    if (taint_index_untolerated(&views->nodes->hard_taints, tolerations, untolerated,
                                views->nodes->capacity)) {
        bitset_assign(barred, nodes);
        column_keep_at_least(untolerated, 1, barred);
        bitset_subtract(nodes, barred);
    }
    free(barred.words);
    free(untolerated);
}

static bool test_cordoned(const void *input, const struct node *node)
{
    (void)input;
    return node->cordoned;
}

static bool test_selector(const void *selector, const struct node *node)
{
    return node_selector_matches(selector, node);
}

static bool test_term(const void *term, const struct node *node)
{
    return node_term_matches(term, node);
}

static bool test_labels(const void *selector, const struct node *node)
{
    return selector_matches(selector, node->meta->labels);
}

static bool test_tolerations(const void *tolerations, const struct node *node)
{
    return !untolerated_taint(tolerations, node);
}

const struct node_test is_cordoned = {.passes = test_cordoned};
const struct node_test matches_selector = {test_selector, narrow_by_selector};
const struct node_test matches_term = {test_term, narrow_by_term};
const struct node_test matches_labels = {test_labels, narrow_by_labels};
const struct node_test is_tolerated_by = {test_tolerations, narrow_by_tolerations};

#include "engine/gang/domains.h"

static bool selects_a_member(const struct fitting *fitting, const struct pod_term *term)
{
    VEC_EACH (member, fitting->members) {
        if (selector_matches(term->selector, member->pod->meta->labels))
            return true;
    }
    return false;
}

static void add_key(struct pointers *keys, atom_list required, atom key)
{
    if (!list_has(required, key) && !pointers_has(keys, key) && keys->count < TOPOLOGY_LEVEL_LIMIT)
        pointers_add(keys, key);
}

static size_t count_values(struct cluster *cluster, atom key)
{
    return node_views_topology(&cluster->views, key)->numbers.count;
}

/* Pods that must be near each other would follow the first into a domain that may be too small. So the keys
 * of their affinity count as preferred. */
static atom_list choose_keys(struct fitting *fitting)
{
    atom_list keys = fitting->gang->required;
    AUTO(pointers) preferred = {0};
    AUTO(map) seen = {0};

    EACH (key, fitting->gang->preferred)
        add_key(&preferred, keys, key);
    VEC_EACH (member, fitting->members) {
        EACH (term, member->pod->shape->affinity) {
            if (map_add(&seen, term, NULL, 1) == 1 && selects_a_member(fitting, term))
                add_key(&preferred, keys, term->key);
        }
    }
    while (preferred.count > 0) {
        size_t widest = 0;
        for (size_t i = 1; i < preferred.count; i++) {
            if (count_values(fitting->cluster, preferred.items[i]) <
                count_values(fitting->cluster, preferred.items[widest]))
                widest = i;
        }
        if (count_values(fitting->cluster, preferred.items[widest]) > 0)
            keys = list_with(keys, preferred.items[widest]);
        VEC_SWAP_OUT(preferred, widest);
    }
    return keys;
}

static struct level whole_cluster(struct fitting *fitting)
{
    struct gang_domain *whole = arena_zeroed(&fitting->arena, 1, sizeof *whole);
    struct level level = {arena_alloc(&fitting->arena, sizeof(struct gang_domain *)), 1};

    whole->slots = arena_alloc(&fitting->arena, fitting->cluster->nodes.capacity * sizeof *whole->slots);
    BITSET_EACH (slot, fitting->nodes)
        whole->slots[whole->node_count++] = (uint32_t)slot;
    level.domains[0] = whole;
    return level;
}

/* Nodes without the label are in none of the parts. `parts` is by value, and is left empty. */
static void divide(struct arena *arena, const struct gang_domain *parent, const uint32_t *value_of,
                   struct gang_domain **parts, struct level *level)
{
    size_t first = level->count;

    for (const uint32_t *slot = parent->slots; slot < parent->slots + parent->node_count; slot++) {
        struct gang_domain **part = &parts[value_of[*slot]];
        if (value_of[*slot] == 0)
            continue;
        if (!*part) {
            level->domains[level->count++] = *part = arena_alloc(arena, sizeof **part);
            **part = (struct gang_domain){.parent = parent, .depth = parent->depth + 1};
        }
        (*part)->node_count++;
    }
    for (size_t i = first; i < level->count; i++) {
        level->domains[i]->slots = arena_alloc(arena, level->domains[i]->node_count * sizeof(uint32_t));
        level->domains[i]->node_count = 0;
    }
    for (const uint32_t *slot = parent->slots; slot < parent->slots + parent->node_count; slot++) {
        struct gang_domain *part = parts[value_of[*slot]];
        if (part)
            part->slots[part->node_count++] = *slot;
    }
    for (size_t i = first; i < level->count; i++)
        parts[value_of[level->domains[i]->slots[0]]] = NULL;
}

struct levels levels_find(struct fitting *fitting)
{
    struct levels levels = {.keys = choose_keys(fitting), .widest = list_count(fitting->gang->required)};

    levels.by_depth[0] = whole_cluster(fitting);
    EACH (key, levels.keys) {
        const struct topology *topology = node_views_topology(&fitting->cluster->views, key);
        const struct level *above = &levels.by_depth[levels.narrowest++];
        struct level *level = &levels.by_depth[levels.narrowest];
        struct gang_domain **parts =
            arena_zeroed(&fitting->arena, topology->domains.count + 1, sizeof(struct gang_domain *));

        level->domains =
            arena_alloc(&fitting->arena, fitting->cluster->nodes.capacity * sizeof(struct gang_domain *));
        for (size_t i = 0; i < above->count; i++)
            divide(&fitting->arena, above->domains[i], topology->domain_of, parts, level);
    }
    return levels;
}

static int64_t sum_over(const struct gang_domain *domain, const int32_t *column)
{
    int64_t sum = 0;

    for (uint32_t i = 0; i < domain->node_count; i++)
        sum += column[domain->slots[i]];
    return sum;
}

static int compare_domains(const void *a, const void *b)
{
    const struct gang_domain *first = *(struct gang_domain *const *)a;
    const struct gang_domain *second = *(struct gang_domain *const *)b;

    if (first->placed != second->placed)
        return COMPARE(second->placed, first->placed);
    if (first->most != second->most)
        return COMPARE(second->most, first->most);
    for (const struct gang_domain *left = first, *right = second; left != right;
         left = left->parent, right = right->parent) {
        if (left->tightness != right->tightness)
            return COMPARE(left->tightness, right->tightness);
    }
    return COMPARE(first->slots[0], second->slots[0]);
}

void levels_rank(const struct fitting *fitting, struct levels *levels)
{
    const struct map *pods = gang_pods(fitting->cluster, fitting->gang, STANDING_PLACED);
    int32_t *placed = pods->count > 0 ? xcalloc(fitting->cluster->nodes.capacity, sizeof *placed) : NULL;

    MAP_EACH (entry, *pods)
        placed[nodes_find(&fitting->cluster->nodes, ((const struct pod *)entry->value)->node_name)->slot]++;
    for (struct level *level = levels->by_depth; level <= &levels->by_depth[levels->narrowest]; level++) {
        for (size_t i = 0; i < level->count; i++) {
            struct gang_domain *domain = level->domains[i];

            domain->placed = placed ? (int32_t)sum_over(domain, placed) : 0;
            domain->tightness = sum_over(domain, fitting->classes.items[0]->likely_room);
            domain->most = 0;
            VEC_EACH (class, fitting->classes) {
                int64_t room = sum_over(domain, (*class)->room);
                domain->most += (int32_t)MIN(room, (*class)->count);
            }
        }
        qsort(level->domains, level->count, sizeof(struct gang_domain *), compare_domains);
    }
    free(placed);
}

static void add_nodes(const struct gang_domain *domain, struct bitset nodes)
{
    for (uint32_t i = 0; i < domain->node_count; i++)
        bitset_set(nodes, domain->slots[i], true);
}

void domain_nodes(const struct gang_domain *domain, struct bitset nodes)
{
    bitset_subtract(nodes, nodes);
    add_nodes(domain, nodes);
}

bool domain_fewest_parts(const struct levels *levels, const struct gang_domain *domain, int32_t count,
                         struct bitset nodes)
{
    const struct level *parts = &levels->by_depth[MIN(domain->depth + 1, levels->narrowest)];
    const struct gang_domain *last = NULL;

    bitset_subtract(nodes, nodes);
    for (size_t i = 0; i < parts->count; i++) {
        const struct gang_domain *part = parts->domains[i];
        if (part->parent != domain)
            continue;
        if (part->most >= count) {
            last = last && (last->placed > part->placed || last->tightness <= part->tightness) ? last : part;
        } else if (!last) {
            add_nodes(part, nodes);
            count -= part->most;
        }
    }
    if (last)
        add_nodes(last, nodes);
    return last && bitset_count(nodes) < domain->node_count;
}

atom domain_shortfall(struct fitting *fitting, const struct levels *levels, const struct gang_domain *domain)
{
    const struct gang *gang = fitting->gang;

    if (!gang->min_resources || gang_pods(fitting->cluster, gang, STANDING_PLACED)->count > 0)
        return NULL;
    if (!domain->parent)
        return gang_resources_lacking(fitting->cluster, gang, fitting->room_below);

    AUTO(arena) arena = {0};
    struct bitset nodes = bitset_new(&arena, fitting->nodes.word_count);
    add_nodes(domain, nodes);
    return gang_resources_lacking_on(fitting->cluster, gang, fitting->room_below, nodes,
                                     domain_name(fitting, levels, domain));
}

atom domain_name(const struct fitting *fitting, const struct levels *levels, const struct gang_domain *domain)
{
    AUTO(buffer) name = {0};

    for (size_t i = 0; i < domain->depth; i++) {
        const struct node *node = fitting->cluster->nodes.hosts[domain->slots[0]]->node;
        buffer_separate(&name, ",");
        buffer_format(&name, "%s=%s", levels->keys[i],
                      atom_text(labels_get(node->meta->labels, levels->keys[i])));
    }
    return atom_from(name.data);
}

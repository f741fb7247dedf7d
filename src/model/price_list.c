#include "model/price_list.h"

#include "model/node_facts.h"

#include <ctype.h>

struct sum {
    double total, count;
};

static atom folded(const char *text)
{
    AUTO(buffer) lower = {0};

    for (text = atom_text(text); *text; text++)
        buffer_add_char(&lower, (char)tolower((unsigned char)*text));
    return atom_from(buffer_text(&lower));
}

static const void *identity(atom key, const char *id)
{
    return list_with(list_with(NULL, key), folded(id));
}

static void put(struct kept_map *sums, const void *what, atom region, struct sum sum)
{
    kept_map_put(sums, what, region, value_intern(&sum, sizeof sum, 0));
}

void price_list_add(struct price_list *list, const struct price_row *row)
{
    atom region = folded(row->region), type = folded(row->instance_type);

    if (row->id) {
        put(row->is_gpu ? &list->gpus : &list->nodes, identity(row->key, row->id), region,
            (struct sum){row->hourly, 1});
        kept_map_add(row->is_gpu ? &list->gpu_keys : &list->node_keys, row->key);
    }
    if (type && !row->is_gpu) {
        const struct sum *old = kept_map_get(&list->types, type, region);
        put(&list->types, type, region,
            (struct sum){row->hourly + (old ? old->total : 0), 1 + (old ? old->count : 0)});
    }
}

bool price_list_is_empty(const struct price_list *list)
{
    return list->nodes.map.count + list->types.map.count == 0;
}

void price_list_free(struct price_list *list)
{
    struct kept_map *maps[] = {&list->nodes, &list->gpus, &list->types, &list->node_keys, &list->gpu_keys};

    for (size_t i = 0; i < COUNT_OF(maps); i++)
        kept_map_free(maps[i]);
}

static bool find(const struct kept_map *sums, const void *what, atom region, double *hourly)
{
    const struct sum *sum = kept_map_get(sums, what, region);

    sum = sum ? sum : kept_map_get(sums, what, NULL);
    if (sum)
        *hourly = sum->total / sum->count;
    return sum != NULL;
}

/* As bills have it. */
static const char *short_provider_id(atom id)
{
    if (text_starts_with(id, "aws:///"))
        return strrchr(id, '/') + 1;
    return text_starts_with(id, "azure://") ? id + strlen("azure://") : id;
}

bool price_list_find_node(const struct price_list *list, const struct node *node, double *hourly)
{
    atom region = folded(node_region(node));

    if (find(&list->nodes, identity(PRICE_BY_NAME, node->meta->name), region, hourly) ||
        find(&list->nodes, identity(PRICE_BY_PROVIDER_ID, short_provider_id(node->provider_id)), region,
             hourly) ||
        find(&list->nodes, identity(PRICE_BY_PROVIDER_ID, node->provider_id), region, hourly))
        return true;
    MAP_EACH (entry, list->node_keys.map) {
        atom value = labels_get(node->meta->labels, entry->first);
        if (value && find(&list->nodes, identity(entry->first, value), region, hourly))
            return true;
    }
    return find(&list->types, folded(node_instance_type(node)), region, hourly);
}

const struct label *price_list_gpu_label(const struct price_list *list, const struct node *node)
{
    MAP_EACH (entry, list->gpu_keys.map) {
        if (labels_get(node->meta->labels, entry->first))
            return labels_find(node->meta->labels, entry->first);
    }
    return NULL;
}

bool price_list_find_gpu(const struct price_list *list, const struct node *node, const struct label *model,
                         double *hourly)
{
    return find(&list->gpus, identity(model->key, model->value), folded(node_region(node)), hourly);
}

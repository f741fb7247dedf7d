#include "cli/node_choice.h"

#include "base/nearest.h"
#include "model/selector_text.h"

bool check_node_choice(const struct arguments *arguments, const char *selector, struct error *err)
{
    if (!selector)
        return arguments->positional.count > 0 || error_set(err, "name some nodes, or select them with -l");
    if (arguments->positional.count > 0)
        return error_set(err, "give the nodes' names or -l, not both");

    const struct selector *parsed = selector_parse(selector, err);
    if (!parsed)
        return error_wrap(err, "--selector");

    /* An unset shell variable must not select the whole cluster. */
    return parsed->requirements ||
           error_set(err, "--selector is empty; -l kubernetes.io/hostname selects every node");
}

static bool add_named_node(const struct cluster *cluster, const char *operand, struct map *names,
                           struct error *err)
{
    static const char *const prefixes[] = {"node/", "nodes/", "no/"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(operand, prefixes[i], strlen(prefixes[i])) == 0)
            operand += strlen(prefixes[i]);
    }
    if (cluster_host(cluster, atom_from(operand))) {
        map_put(names, atom_from(operand), NULL, operand);
        return true;
    }

    struct nearest nearest = {.typed = operand};
    MAP_EACH (entry, cluster->objects[KIND_NODE])
        nearest_offer(&nearest, entry->second);
    if (nearest.best)
        return error_set(err, "node \"%.300s\" not found; did you mean \"%s\"?", operand, nearest.best);
    return error_set(err, "node \"%.300s\" not found", operand);
}

bool choose_nodes(const struct cluster *cluster, const struct arguments *arguments, const char *selector,
                  struct retained *names, struct error *err)
{
    const struct selector *parsed = selector ? selector_parse(selector, err) : NULL;
    AUTO(map) chosen = {0};
    struct pointers sorted = {0};

    VEC_EACH (operand, arguments->positional) {
        if (!add_named_node(cluster, *operand, &chosen, err))
            return false;
    }
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (selector_matches(parsed, meta_of(entry->value)->labels) || map_get(&chosen, entry->second, NULL))
            pointers_add(&sorted, entry->second);
    }
    VEC_SORT(sorted, atoms_compare);
    *names = retain(pointers_to_list(&sorted));
    return names->value || error_set(err, "no node matches \"%.300s\"", atom_text(selector));
}

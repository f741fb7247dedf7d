#include "cli/lookup.h"

#include "base/nearest.h"

/* The very name in another namespace is the likeliest, then a near one in this namespace, then in any. */
static const void *nearest_object(const struct cluster *cluster, enum kind kind, atom namespace, atom name)
{
    struct nearest here = {.typed = atom_text(name)}, anywhere = here;
    const void *best_here = NULL, *best = NULL;
    AUTO(pointers) objects = {0};

    cluster_list(cluster, kind, &objects);
    VEC_EACH (object, objects) {
        const struct meta *meta = meta_of(*object);
        if (meta->name == name)
            return *object;
        if (meta->namespace == namespace && nearest_offer(&here, meta->name))
            best_here = *object;
        else if (!best_here && nearest_offer(&anywhere, meta->name))
            best = *object;
    }
    return best_here ? best_here : best;
}

const void *lookup(const struct cluster *cluster, enum kind kind, atom namespace, atom name,
                   struct error *err)
{
    const void *found = cluster_get(cluster, kind, namespace, name);
    AUTO(buffer) text = {0};

    if (found)
        return found;
    buffer_format(&text, "%s \"%.253s\" was not found", kinds[kind].name, atom_text(name));
    if (namespace)
        buffer_format(&text, " in namespace %.63s", namespace);

    const void *nearest = name ? nearest_object(cluster, kind, namespace, name) : NULL;
    if (nearest)
        buffer_format(&text, "; did you mean %s?", object_name(nearest));
    error_set(err, "%s", text.data);
    return NULL;
}

#include "api/store.h"

#include "api/objects.h"
#include "base/map.h"
#include "trace.h"

#include <inttypes.h>

/* Besides those of the model. */
static const struct kind_info more_kinds[] = {
    {"ConfigMap", "", "v1", "configmaps", true},
    {"Event", "events.k8s.io", "v1", "events", true},
    {"MachineDeployment", "cluster.x-k8s.io", "v1beta2", "machinedeployments", true},
    {"MachineSet", "cluster.x-k8s.io", "v1beta2", "machinesets", true},
    {"Machine", "cluster.x-k8s.io", "v1beta2", "machines", true},
};

enum { RESOURCE_COUNT = KIND_COUNT + COUNT_OF(more_kinds) };

struct table {
    const struct kind_info *resource;
    struct map objects; /* the history retains them */
    LIST(tree) sorted;
    struct history history;
};

struct observer {
    store_observer *changed;
    void *context;
};

struct store {
    struct loop *loop;
    struct map tables; /* by kind */
    VEC(struct observer) observers;
    struct change last_change;
    int64_t version, oldest_version;
};

static const struct kind_info *resource_number(size_t number)
{
    static const struct kind_info absent[] = {{"-1", "-", "", "", false}, {"-2", "-", "", "", false}};

    if (number == KIND_POD_GROUP || number == KIND_VOLCANO_GROUP) /* here a kind goes by its name alone */
        return &absent[number == KIND_POD_GROUP];
    return number < KIND_COUNT ? &kinds[number] : &more_kinds[number - KIND_COUNT];
}

const struct kind_info *resource_at(const char *group, const char *plural)
{
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        const struct kind_info *resource = resource_number(i);
        if (strcmp(resource->plural, atom_text(plural)) == 0 &&
            strcmp(resource->group, atom_text(group)) == 0)
            return resource;
    }
    return NULL;
}

atom resource_api_version(const struct kind_info *resource)
{
    return atom_format("%s%s%s", resource->group, *resource->group ? "/" : "", resource->version);
}

struct store *store_new(struct loop *loop)
{
    struct store *store = NEW(store);

    store->loop = loop;
    store->version = 1;
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        struct table *table = NEW(table);
        table->resource = resource_number(i);
        ASSERT(!map_get(&store->tables, atom_from(table->resource->name), NULL)); /* listed twice */
        map_put(&store->tables, value_retain(atom_from(table->resource->name)), NULL, table);
    }
    return store;
}

void store_free(struct store *store)
{
    MAP_EACH (entry, store->tables) {
        struct table *table = entry->value;
        VEC_EACH (change, table->history)
            value_release(change->after);
        VEC_FREE(table->history);
        value_release(table->sorted);
        map_free(&table->objects);
        value_release(entry->first);
        free(table);
    }
    map_free(&store->tables);
    VEC_FREE(store->observers);
    free(store);
}

struct loop *store_loop(const struct store *store)
{
    return store->loop;
}

void store_observe(struct store *store, store_observer *observer, void *context)
{
    VEC_PUSH(store->observers, (struct observer){observer, context});
}

static struct table *table_of(const struct store *store, const char *kind)
{
    struct table *table = map_get(&store->tables, atom_from(kind), NULL);

    ASSERT(table);
    return table;
}

const struct tree *store_get(const struct store *store, const char *kind, const char *namespace,
                             const char *name)
{
    return map_get(&table_of(store, kind)->objects, atom_from(namespace), atom_from(name));
}

const struct tree *store_current(const struct store *store, const struct tree *object)
{
    const struct tree *current = store_get(store, kind_of(object), namespace_of(object), name_of(object));

    return uid_of(current) == uid_of(object) ? current : NULL;
}

static int compare_names(const void *a, const void *b)
{
    const struct map_entry *first = a, *second = b;
    int order = atom_compare(first->first, second->first);

    return order ? order : atom_compare(first->second, second->second);
}

LIST(tree) store_list(const struct store *store, const char *kind)
{
    struct table *table = table_of(store, kind);
    VEC(struct map_entry) entries = {0};
    struct pointers objects = {0};

    if (table->sorted)
        return table->sorted;
    MAP_EACH (entry, table->objects)
        VEC_PUSH(entries, *entry);
    VEC_SORT(entries, compare_names);
    VEC_EACH (entry, entries)
        pointers_add(&objects, entry->value);
    VEC_FREE(entries);
    return VALUE_ASSIGN(table->sorted, pointers_to_list(&objects));
}

static void trace_change(const struct change *change)
{
    const struct tree *object = change->after ? change->after : change->before;
    const char *detail = change->after ? "" : "is gone";

    if (change->before && change->after && tree_at(object, "spec.renewTime") &&
        tree_at(change->before, "spec.holderIdentity") == tree_at(object, "spec.holderIdentity"))
        return; /* renewals would drown the rest */
    if (change->after && trace_is_printed())
        detail =
            tree_json(tree_set(tree_difference(change->before, object), "metadata.resourceVersion", NULL));
    trace(change->actor, "%s %s @%" PRId64 " %s", change->kind, name_of(object), change->version, detail);
}

static void commit(struct store *store, const char *actor, const struct tree *before,
                   const struct tree *after)
{
    const struct tree *object = after ? after : before;
    struct table *table = table_of(store, kind_of(object));
    struct change change = {kind_of(object),         actor, before, value_retain(after), ++store->version,
                            loop_now_ms(store->loop)};

    if (after)
        map_put(&table->objects, namespace_of(object), name_of(object), after);
    else
        map_remove(&table->objects, namespace_of(object), name_of(object));
    VALUE_ASSIGN(table->sorted, NULL);
    VEC_PUSH(table->history, change);
    store->last_change = change;
    trace_change(&change);
    VEC_EACH (observer, store->observers)
        observer->changed(observer->context, &change);
}

/* As Go's omitempty does. */
static const struct tree *without_empty_fields(const struct tree *object)
{
    for (const char *const *path =
             CHOICES("metadata.labels", "metadata.annotations", "spec.taints", "status.disruptedPods");
         *path; path++) {
        if (!tree_items(object, *path))
            object = tree_set(object, *path, NULL);
    }
    return has_cordon(object) ? object : tree_set(object, "spec.unschedulable", NULL);
}

static const struct tree *with_identity(const struct store *store, const struct tree *object,
                                        const struct tree *old)
{
    const struct tree *uid = tree_at(old, "metadata.uid"),
                      *created = tree_at(old, "metadata.creationTimestamp");
    int64_t generation = tree_integer(old, "metadata.generation") +
                         (!old || tree_get(old, "spec") != tree_get(object, "spec"));

    object = tree_set(object, "metadata.uid",
                      old ? uid : tree_string(atom_format("uid-%" PRId64, store->version)));
    object = tree_set(object, "metadata.creationTimestamp",
                      old ? created : tree_string(store_time(store, 0).text));
    object = tree_set(object, "metadata.resourceVersion", tree_at(old, "metadata.resourceVersion"));
    if (kind_of(object) == ATOM("Node") || kind_of(object) == ATOM("Lease"))
        return object;
    return tree_set(object, "metadata.generation", tree_number(generation));
}

const struct tree *store_put(struct store *store, const char *actor, const struct tree *object)
{
    const struct kind_info *resource = table_of(store, kind_of(object))->resource;

    if (resource->namespaced && !namespace_of(object))
        object = tree_set(object, "metadata.namespace", tree_string("default"));
    object = tree_set(object, "apiVersion", tree_string(resource_api_version(resource)));

    const struct tree *old = store_get(store, kind_of(object), namespace_of(object), name_of(object));
    object = with_identity(store, without_empty_fields(object), old);
    if (object != old) {
        object =
            tree_set(object, "metadata.resourceVersion", tree_string(number_text(store->version + 1).text));
        commit(store, actor, old, object);
    }
    return object;
}

const struct tree *store_patch(struct store *store, const char *actor, const struct tree *object,
                               const struct tree *patch)
{
    const struct tree *current = store_current(store, object);

    return current ? store_put(store, actor, tree_merge(current, patch, true)) : NULL;
}

void store_remove(struct store *store, const char *actor, const struct tree *object)
{
    const struct tree *current = object ? store_current(store, object) : NULL;

    if (current)
        commit(store, actor, current, NULL);
}

const struct change *store_last_change(const struct store *store)
{
    return &store->last_change;
}

int64_t store_version(const struct store *store)
{
    return store->version;
}

const struct history *store_history(const struct store *store, const char *kind)
{
    return &table_of(store, kind)->history;
}

void store_compact(struct store *store)
{
    store->oldest_version = store->version;
}

int64_t store_oldest_version(const struct store *store)
{
    return store->oldest_version;
}

struct short_text store_time(const struct store *store, int64_t later_s)
{
    return time_text(loop_unix_s(store->loop) + later_s);
}

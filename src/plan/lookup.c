#include "plan/lookup.h"

#include "base/nearest.h"
#include "engine/owners.h"
#include "model/selector_text.h"

#include <strings.h>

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

static void find_anywhere(const struct cluster *cluster, enum kind kind, atom name, struct pointers *found)
{
    MAP_EACH (entry, cluster->objects[kind]) {
        if (meta_of(entry->value)->name == name)
            pointers_add(found, entry->value);
    }
    VEC_SORT(*found, objects_compare);
}

const void *lookup(const struct cluster *cluster, enum kind kind, atom namespace, atom name,
                   struct error *err)
{
    const void *found = cluster_get(cluster, kind, namespace, name);
    AUTO(pointers) namesakes = {0};
    AUTO(buffer) text = {0};

    if (!found && !namespace)
        find_anywhere(cluster, kind, name, &namesakes);
    if (found || namesakes.count == 1)
        return found ? found : namesakes.items[0];
    if (namesakes.count > 1) {
        error_set(err, "%zu namespaces have a %s \"%s\", such as %s and %s; name one", namesakes.count,
                  kinds[kind].name, name, meta_of(namesakes.items[0])->namespace,
                  meta_of(namesakes.items[1])->namespace);
        return NULL;
    }
    buffer_format(&text, "%s \"%.253s\" was not found", kinds[kind].name, atom_text(name));
    if (namespace)
        buffer_format(&text, " in namespace %.63s", namespace);

    const void *nearest = name ? nearest_object(cluster, kind, namespace, name) : NULL;
    if (nearest)
        buffer_format(&text, "; did you mean %s?", object_name(nearest));
    error_set(err, "%s", text.data);
    return NULL;
}

enum kind lookup_kind(const char *text)
{
    static const char *const short_names[KIND_COUNT] = {
        [KIND_POD] = "po",           [KIND_REPLICATION_CONTROLLER] = "rc", [KIND_REPLICA_SET] = "rs",
        [KIND_STATEFUL_SET] = "sts", [KIND_DEPLOYMENT] = "deploy",         [KIND_DAEMON_SET] = "ds",
        [KIND_JOB] = "job",
    };
    const char *word = atom_text(atom_from_bytes(text, strcspn(text, ".")));

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (short_names[kind] &&
            (strcasecmp(word, short_names[kind]) == 0 || strcasecmp(word, kinds[kind].name) == 0 ||
             strcasecmp(word, kinds[kind].plural) == 0))
            return kind;
    }
    return KIND_COUNT;
}

/* Whoever leaves out the kind may mean a workload. */
static const void *lookup_pod(const struct cluster *cluster, atom namespace, atom name, struct error *err)
{
    static const enum kind likely[] = {KIND_DEPLOYMENT, KIND_STATEFUL_SET, KIND_DAEMON_SET, KIND_JOB};
    const void *pod = lookup(cluster, KIND_POD, namespace, name, err);

    for (size_t i = 0; !pod && i < COUNT_OF(likely); i++) {
        if (cluster_get(cluster, likely[i], namespace, name)) {
            error_set(err, "Pod \"%s\" was not found in namespace %s; did you mean %s/%s/%s?", name,
                      namespace, namespace, kinds[likely[i]].plural, name);
            break;
        }
    }
    return pod;
}

const void *lookup_subject(const struct cluster *cluster, atom namespace, const char *text, struct error *err)
{
    const char *first = strchr(text, '/'), *last = strrchr(text, '/');

    if (!first)
        return lookup_pod(cluster, namespace, atom_from(text), err);

    atom head = atom_from_bytes(text, (size_t)(first - text)), name = atom_from(last + 1);
    if (first == last &&
        (cluster_get(cluster, KIND_POD, head, name) || lookup_kind(atom_text(head)) == KIND_COUNT))
        return lookup_pod(cluster, head, name, err);

    const char *word =
        atom_text(first == last ? head : atom_from_bytes(first + 1, (size_t)(last - first - 1)));
    if (lookup_kind(word) != KIND_COUNT)
        return lookup(cluster, lookup_kind(word), first == last ? namespace : head, name, err);
    error_set(
        err,
        "\"%.100s\" is neither a pod nor a workload; expected deploy, sts, ds, job, cronjob, rs, rc or pod",
        word);
    return NULL;
}

const struct workload *lookup_scalable(const struct cluster *cluster, const void *found, struct error *err)
{
    const struct workload *workload = meta_of(found)->kind == KIND_POD ? workload_of(cluster, found) : found;
    if (!workload)
        error_set(err, "pod %s has no workload that could make more", object_name(found));
    else if (!workload->template)
        error_set(err, "%s %s has no template", kinds[workload->meta->kind].name, object_name(workload));
    else if (workload->meta->kind == KIND_DAEMON_SET)
        error_set(err, "DaemonSet %s has one pod for each node, and cannot have more", object_name(workload));
    else
        return workload;
    return NULL;
}

static bool add_named_or_selected(const struct cluster *cluster, atom given, struct map *found,
                                  struct error *err)
{
    const struct node *named = cluster_get(cluster, KIND_NODE, NULL, given);
    size_t matches = 0;

    if (named) {
        map_put(found, named, NULL, named);
        return true;
    }

    const struct selector *selector = selector_parse(given, err);
    if (!selector)
        return false;
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (selector->requirements && selector_matches(selector, meta_of(entry->value)->labels)) {
            map_put(found, entry->value, NULL, entry->value);
            matches++;
        }
    }
    if (matches == 0 && !strpbrk(given, "=!(/ "))
        return lookup(cluster, KIND_NODE, NULL, given, err) != NULL;
    return matches > 0 || error_set(err, "no node matches %.300s", given);
}

bool lookup_nodes_named_or_selected(const struct cluster *cluster, atom_list given, struct retained *nodes,
                                    struct error *err)
{
    AUTO(map) found = {0};
    struct pointers sorted = {0};

    EACH (each, given) {
        if (!add_named_or_selected(cluster, each, &found, err))
            return false;
    }
    MAP_EACH (entry, found)
        pointers_add(&sorted, entry->value);
    VEC_SORT(sorted, objects_compare);
    *nodes = retain(pointers_to_list(&sorted));
    return true;
}

static bool add_named_node(const struct cluster *cluster, const char *typed, struct map *names,
                           struct error *err)
{
    static const char *const prefixes[] = {"node/", "nodes/", "no/"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(typed, prefixes[i], strlen(prefixes[i])) == 0)
            typed += strlen(prefixes[i]);
    }
    if (cluster_host(cluster, atom_from(typed))) {
        map_put(names, atom_from(typed), NULL, typed);
        return true;
    }

    struct nearest nearest = {.typed = typed};
    MAP_EACH (entry, cluster->objects[KIND_NODE])
        nearest_offer(&nearest, entry->second);
    if (nearest.best)
        return error_set(err, "node \"%.300s\" not found; did you mean \"%s\"?", typed, nearest.best);
    return error_set(err, "node \"%.300s\" not found", typed);
}

bool lookup_node_names(const struct cluster *cluster, const char *const *given, size_t given_count,
                       const char *selector, struct retained *names, struct error *err)
{
    const struct selector *parsed = selector ? selector_parse(selector, err) : NULL;
    AUTO(map) chosen = {0};
    struct pointers sorted = {0};

    for (size_t i = 0; i < given_count; i++) {
        if (!add_named_node(cluster, given[i], &chosen, err))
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

bool lookup_pods(const struct cluster *cluster, atom namespace, const struct selector *selector,
                 struct pointers *pods, struct error *err)
{
    AUTO(buffer) text = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct meta *meta = meta_of(entry->value);
        if ((!namespace || meta->namespace == namespace) &&
            (!selector || selector_matches(selector, meta->labels)))
            pointers_add(pods, entry->value);
    }
    if (!selector || pods->count > 0)
        return true;
    selector_describe(selector, &text);
    return error_set(err, "no pod matches %.300s%s%.63s", buffer_text(&text),
                     namespace ? " in namespace " : "", atom_text(namespace));
}
